//! Which files count as sessions, and what is said of those that are left out.

use std::{fs, path::Path};

use super::{fixtures, outline, write};
use crate::harness::{Harness, Places, Stamp, expand};

/// Those of `files` that `--all` finds for the tool.
fn found(harness: Harness, variable: &'static str, files: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|name| write(&folder.path().join(name), ""));
    let variables = [(variable, folder.path().into())].into();
    let sources = Places { home: folder.path().join("home"), variables, ..Places::default() }
        .sources(harness);
    let name = |path: &Path| path.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned();
    sources.iter().map(|path| name(path)).collect()
}

#[test]
fn each_form_of_a_session_is_found_once() {
    let files = [
        "sessions/rollout-2026-03-01T10-00-00-a.jsonl",
        "sessions/rollout-2026-03-01T10-00-00-b.jsonl.zst",
        "sessions/rollout-2026-03-01T10-00-00-a.jsonl.zst",
    ];
    assert_eq!(found(Harness::Codex, "CODEX_HOME", &files), files[..2]);
    let files = [
        "projects/shop/agent-transcripts/a.txt",
        "projects/shop/agent-transcripts/b/b.jsonl",
        "projects/shop/agent-transcripts/b.txt",
        "projects/shop/terminals/1.txt",
    ];
    for variable in ["CURSOR_DATA_DIR", "CURSOR_CONFIG_DIR"] {
        assert_eq!(found(Harness::Cursor, variable, &files), files[..2]);
    }
    let files = [
        "opencode/opencode-dev.db",
        "opencode/opencode.db",
        "opencode/opencode.db-wal",
        "opencode/other.db",
    ];
    assert_eq!(found(Harness::Opencode, "XDG_DATA_HOME", &files), files[..2]);
}

#[test]
fn clines_compaction_is_a_part_of_its_session() {
    let folder = tempfile::tempdir().unwrap();
    let [messages, compaction] =
        ["cli-2.messages.json", "cli-2.compaction.json"].map(|name| folder.path().join(name));
    fs::copy(fixtures().join("cline/cli-2.messages.json"), &messages).unwrap();
    let before = Stamp::of(&messages).unwrap();
    write(&compaction, r#"{"source_message_count": 12, "messages": []}"#);
    assert_ne!(Stamp::of(&messages).unwrap(), before);
    assert_eq!([expand(folder.path()), expand(&compaction)], [[messages.as_path()]; 2]);
    let warning = "cli-2.compaction.json was left out: it stands for 12 of 11 messages";
    assert!(outline(&messages).unwrap().contains(warning));
}

#[test]
fn an_asset_of_copilots_that_reaches_no_item_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let log = fs::read_to_string(fixtures().join("copilot-cli/shells.jsonl")).unwrap();
    write(&folder.path().join("events.jsonl"), log.replace("image/png", "application/pdf"));
    let read = outline(&folder.path().join("events.jsonl")).unwrap();
    assert!(
        read.contains("line 2: a `session.binary_asset` was left out: it is no image"),
        "{read}"
    );
    assert!(read.contains(r#"["Match this hat", "[/srv/hat.png]"]"#), "{read}");
}
