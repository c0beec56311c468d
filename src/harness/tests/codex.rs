//! Codex's threads that span several rollouts.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{outline, write};
use crate::harness::{Stamp, expand};

/// Writes `sessions/…/rollout-…-<ids>.jsonl`, with a turn of four lines for each prompt.
fn rollout(home: &Path, minute: u32, ids: &str, header: Value, prompts: &[&str]) -> PathBuf {
    let timestamp = format!("2026-03-01T10:{minute:02}:00Z");
    let mut meta = json!({"id": ids.split('_').next(), "timestamp": timestamp, "cwd": "/srv/shop"});
    meta.as_object_mut().unwrap().extend(header.as_object().cloned().unwrap_or_default());
    let first = meta["history_base"]["end_ordinal_exclusive"].as_u64().unwrap_or(0);
    let records =
        [("session_meta", meta)].into_iter().chain(prompts.iter().flat_map(|it| turn(it)));
    let line = |(ordinal, (kind, payload))| {
        format!(
            "{}\n",
            json!({"timestamp": timestamp, "ordinal": ordinal, "type": kind, "payload": payload})
        )
    };
    // The time in a name is local, and may run backwards.
    let name = format!("rollout-2026-03-01T10-{:02}-00-{ids}.jsonl", 59 - minute);
    let path = home.join("sessions/2026/03/01").join(name);
    write(&path, (first..).zip(records).map(line).collect::<String>());
    path
}

fn turn(prompt: &str) -> [(&'static str, Value); 4] {
    let message = |role, text| json!({"type": "message", "role": role, "content": text});
    [
        ("event_msg", json!({"type": "task_started", "turn_id": prompt})),
        ("response_item", message("user", prompt)),
        ("response_item", message("assistant", "Done.")),
        ("event_msg", json!({"type": "task_complete"})),
    ]
}

fn base(rollout: &str, end: u64) -> Value {
    json!({"history_base": {"thread_id": rollout, "end_ordinal_exclusive": end}})
}

/// The prompts, and the moves between them, on one line.
fn course(path: &Path) -> String {
    let read = outline(path).unwrap();
    let is_kept = |line: &&str| {
        !line.starts_with(' ') && !line.starts_with("in ") && !line.starts_with("end ")
    };
    read.lines()
        .filter(is_kept)
        .map(|it| it.trim_start_matches("turn "))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn each_revert_leaves_a_branch_and_only_adds_to_the_events() {
    let home = tempfile::tempdir().unwrap();
    let files = [
        rollout(home.path(), 0, "a", json!({}), &["bread", "raisins"]),
        rollout(home.path(), 1, "a_r1", base("a", 5), &["walnuts", "salt"]),
        rollout(home.path(), 2, "a_r2", base("r1", 10), &["sugar"]),
        rollout(home.path(), 3, "a_r3", json!({}), &["soup"]),
    ];
    assert_eq!(
        course(&files[3]),
        "# codex:a, bread, raisins, back to item-2, walnuts, salt, back to item-8, sugar, back, soup"
    );
    for pair in files.windows(2) {
        assert!(outline(&pair[1]).unwrap().starts_with(&outline(&pair[0]).unwrap()));
    }
    assert_eq!(expand(home.path()), files[3..]);
    assert_eq!(expand(&files[0]), files[3..]);
}

#[test]
fn a_fork_inherits_its_sources_items_under_their_own_ids() {
    let home = tempfile::tempdir().unwrap();
    rollout(home.path(), 0, "a", json!({}), &["bread", "raisins"]);
    rollout(home.path(), 1, "a_r1", base("a", 5), &["walnuts", "salt"]);
    let source = rollout(home.path(), 5, "a_r2", base("a", 5), &["soup"]);
    let fork = rollout(home.path(), 2, "b", base("r1", 10), &["honey"]);
    let further = rollout(home.path(), 3, "c", base("b", 15), &[]);
    let undone = rollout(home.path(), 4, "b_r3", base("a", 5), &["jam"]);

    let start = "bread, raisins, back to item-2, walnuts";
    assert_eq!(
        course(&fork),
        format!("# codex:b, inherits from codex:a, {start}, forks at item-8, honey")
    );
    assert_eq!(
        course(&further),
        format!("# codex:c, inherits from codex:b, {start}, honey, forks at item-11")
    );
    assert_eq!(course(&undone), format!("{}, back to item-2, jam", course(&fork)));
    let read = outline(&fork).unwrap();
    let inherited = read.split_once("codex:a\n").unwrap().1.split_once("forks at").unwrap().0;
    assert!(outline(&source).unwrap().starts_with(&format!("# codex:a\n{inherited}")));
}

#[test]
fn a_base_is_found_however_it_is_kept() {
    let home = tempfile::tempdir().unwrap();
    let source = rollout(home.path(), 0, "a", json!({}), &["bread", "raisins"]);
    let fork = rollout(home.path(), 1, "b", base("a", 5), &["honey"]);
    let (expected, text) = (course(&fork), fs::read_to_string(&source).unwrap());
    fs::remove_file(&source).unwrap();
    let missing = course(&fork);
    assert!(
        missing.contains("rollout a, which was not found") && missing.ends_with("# codex:b, honey")
    );

    let archived = home.path().join("archived_sessions").join(source.file_name().unwrap());
    for (path, content) in [
        (archived.clone(), text.clone().into_bytes()),
        (source.with_extension("jsonl.zst"), zstd::encode_all(text.as_bytes(), 1).unwrap()),
        (source.with_file_name("saved.jsonl"), text.replace('\n', "\r\n").into_bytes()),
    ] {
        write(&path, content);
        assert_eq!(course(&fork), expected, "{}", path.display());
        assert_eq!(course(&path).contains("archived"), path == archived);
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn bases_that_name_each_other_end() {
    let home = tempfile::tempdir().unwrap();
    rollout(home.path(), 0, "a", base("b", 10), &["bread"]);
    let fork = rollout(home.path(), 1, "b", base("a", 15), &["honey"]);
    assert!(course(&fork).ends_with("bread, forks at item-2, honey"));
}

#[test]
fn a_sub_agent_has_only_its_own_turns() {
    let home = tempfile::tempdir().unwrap();
    let child = |id, mut header: Value, prompts: &[&str]| {
        header["parent_thread_id"] = "a".into();
        let path = rollout(home.path(), 1, id, header, prompts);
        // The parent's header comes second.
        let text = fs::read_to_string(&path).unwrap();
        write(&path, text.replacen('\n', "\n{\"type\":\"session_meta\",\"payload\":{}}\n", 1));
        course(&path).split_once("child of codex:a, ").unwrap().1.to_owned()
    };
    let turns = ["bread", "count", "again"];
    assert_eq!(child("b", json!({"subagent_history_start_ordinal": 5}), &turns), "count, again");
    let [before, spawned, own, next] =
        [1, 2, 3, 4].map(|ms| format!("019c0000-000{ms}-7000-8000-000000000000"));
    assert_eq!(child(&spawned, json!({}), &[&before, &own, &next]), format!("{own}, {next}"));
    assert_eq!(child("c", json!({}), &turns[..2]), "count");
    rollout(home.path(), 0, "a", json!({}), &["bread", "soup"]);
    assert_eq!(child("d", json!({}), &turns), "count, again");
}

#[test]
fn a_rename_changes_the_stamp_of_that_thread_alone() {
    let home = tempfile::tempdir().unwrap();
    let files = ["a", "ab"].map(|id| rollout(home.path(), 0, id, json!({}), &["bread"]));
    let stamps = || files.each_ref().map(|path| Stamp::of(path).unwrap());
    let index = home.path().join("session_index.jsonl");
    let entry = |id, name| format!("{}\n", json!({"id": id, "thread_name": name}));
    write(&index, entry("a", "First") + &entry("ab", "Other"));
    let before = stamps();
    write(&index, entry("a", "First") + &entry("a", "Second") + &entry("ab", "Other") + "{\"id");
    assert!(stamps()[0] != before[0] && stamps()[1] == before[1]);
    assert_eq!(course(&files[0]), "# codex:a named Second, bread");
}
