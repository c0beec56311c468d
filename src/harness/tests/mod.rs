//! Each fixture holds the traps of one format. Its snapshot says what must come of them.

mod codex;
mod damage;
mod opencode;
mod outline;
mod places;

use std::path::{Path, PathBuf};

use self::outline::outline;
use super::{Places, expand, transcripts_of};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sessions")
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

#[test]
fn every_fixture_reads_as_its_snapshot() {
    let root = fixtures().canonicalize().unwrap();
    // Aider's ids hash the folder, which differs between checkouts.
    let folder_hash = regex::Regex::new("(?m)(:00)-[0-9a-f]{8}$").unwrap();
    let sources = expand(&root);
    assert!(sources.len() >= 18, "{sources:?}");
    for path in sources {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('/', "-");
        let text = outline(&path).unwrap().replace(root.to_str().unwrap(), "");
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, folder_hash.replace_all(&text, "$1"));
        });
    }
}

#[test]
fn a_folders_transcripts_come_newest_first_and_without_sub_agents() {
    let home = tempfile::tempdir().unwrap();
    let copy = |fixture: &str, to: &str, age: u64, edit: (&str, &str)| {
        let path = home.path().join(to);
        write(
            &path,
            std::fs::read_to_string(fixtures().join(fixture)).unwrap().replace(edit.0, edit.1),
        );
        let time = std::time::SystemTime::now() - std::time::Duration::from_secs(age);
        std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
        path
    };
    let old = copy("pi/tree.jsonl", ".pi/agent/sessions/a/old.jsonl", 90, ("", ""));
    let new = copy("codex/envelope.jsonl", ".codex/sessions/new.jsonl", 60, ("", ""));
    copy("pi/tree.jsonl", ".pi/agent/sessions/b/other.jsonl", 30, ("/srv/shop", "/srv/bank"));
    copy(
        "claude-code/branches.jsonl",
        ".claude/projects/a/agent-1.jsonl",
        0,
        ("\"isSidechain\":false", "\"isSidechain\":true"),
    );

    let places = Places { home: home.path().into(), cwd: "/srv/shop".into(), ..Places::default() };
    assert_eq!(transcripts_of(&places).collect::<Vec<_>>(), [new, old]);
}
