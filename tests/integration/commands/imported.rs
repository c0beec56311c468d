//! What `show` and `search` make of other tools' sessions.

use std::fs;

use crate::harness::*;

/// A home that has imported this fixture, and the thread's id.
fn imported(fixture: &str) -> (Home, String) {
    let home = Home::new();
    let path = format!("{}/tests/fixtures/sessions/{fixture}", env!("CARGO_MANIFEST_DIR"));
    let report = home.json(&["import", &path]);
    assert_eq!((&report["warnings"], &report["unknownRecords"]), (&json!([]), &json!({})));
    let thread = text(&report["threads"][0]["id"]);
    (home, thread)
}

fn context(home: &Home, thread: &str) -> String {
    let params = json!({"threadId": thread, "format": "openaiChat"});
    home.connect().call("thread/context", params).to_string()
}

#[test]
fn a_command_that_outlives_its_call_ends_when_codex_says_so() {
    let (home, thread) = imported("codex/commands.jsonl");
    let shown = home.json(&["show", &thread]);
    let items = list(&shown["thread"]["turns"][0]["items"]);
    let end = |id: &str| {
        let item = items.iter().find(|item| item["id"] == id).unwrap();
        json!([item["status"], item["exitCode"], item["aggregatedOutput"]])
    };
    assert_eq!(end("c2"), json!(["failed", 101, "Compiling\nRunning\n1 failed\n"]));
    assert_eq!(end("c4"), json!(["completed", 0, "Linting\nClean\n"]));
    assert_eq!(end("c5"), json!(["inProgress", null, "Listening\n"]));
    assert_eq!(home.ok(&["show", &thread]).matches("left running").count(), 1);
    assert!(context(&home, &thread).contains(r"Listening\n\nThe command was still running."));
}

#[test]
fn a_failed_edits_reason_and_an_answers_question_are_shown() {
    let (home, thread) = imported("codex/commands.jsonl");
    let shown = home.ok(&["show", &thread]);
    assert!(shown.contains("│ apply_patch verification failed: no such file"), "{shown}");
    assert!(shown.contains("user  > Which colour?\n"), "{shown}");
    assert_eq!(home.json(&["search", "verification"])["data"][0]["itemId"], "c8");
}

#[test]
fn an_output_that_opencode_pruned_is_in_the_history_but_not_the_context() {
    let (home, thread) = imported("opencode/tools.json");
    assert!(home.ok(&["show", &thread]).contains("│ red"));
    assert!(context(&home, &thread).contains("[Old tool result content cleared]"));
}

#[test]
fn pis_context_edits_change_the_context_and_not_the_history() {
    let home = Home::new();
    let fixture = include_str!("../../fixtures/sessions/pi/edited.jsonl");
    let path = home.scratch().join("edited.jsonl");
    // As far as the second edit that leaves something out.
    fs::write(&path, fixture.split_inclusive('\n').take(15).collect::<String>()).unwrap();
    let thread = text(&home.json(&["import", path.to_str().unwrap()])["threads"][0]["id"]);
    let (shown, context) = (home.ok(&["show", &thread]), context(&home, &thread));
    for left_out in ["no rule", "Nine each."] {
        assert!(shown.contains(left_out) && !context.contains(left_out), "{context}");
    }
    for kept in ["You sell hats.", "Paint the hats", "Replaced.", "Painted.", "make failed"] {
        assert!(context.contains(kept), "{kept}: {context}");
    }
}

/// Writes a rollout with a turn of three lines for each prompt, which may go on from another.
fn rollout(home: &Home, ids: &str, base: Option<(&str, u64)>, prompts: &[&str]) -> String {
    let history_base = base.map(|(id, end)| json!({"thread_id": id, "end_ordinal_exclusive": end}));
    let header = json!({"id": ids.split('_').next(), "history_base": history_base});
    let turns = prompts.iter().flat_map(|prompt| {
        [
            ("event_msg", json!({"type": "task_started", "turn_id": prompt})),
            ("response_item", json!({"type": "message", "role": "user", "content": prompt})),
            ("event_msg", json!({"type": "task_complete"})),
        ]
    });
    let records = [("session_meta", header)].into_iter().chain(turns);
    let lines =
        (base.map_or(0, |(_, end)| end)..).zip(records).map(|(ordinal, (kind, payload))| {
            json!({"ordinal": ordinal, "type": kind, "payload": payload}).to_string() + "\n"
        });
    let path = home.scratch().join(format!("rollout-2026-03-01T10-00-00-{ids}.jsonl"));
    fs::write(&path, lines.collect::<String>()).unwrap();
    path.to_str().unwrap().to_owned()
}

fn turn_ids(home: &Home, thread: &str) -> Vec<String> {
    let shown = home.json(&["show", thread]);
    list(&shown["thread"]["turns"]).iter().map(|turn| text(&turn["id"])).collect()
}

#[test]
fn a_codex_fork_shares_its_sources_entries_in_any_order() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let home = Home::new();
        let files = [
            rollout(&home, "a", None, &["bread", "raisins", "salt"]),
            rollout(&home, "b", Some(("a", 7)), &["honey"]),
            rollout(&home, "a_r", Some(("a", 4)), &["walnuts"]),
        ];
        for index in order {
            assert_eq!(home.json(&["import", &files[index]])["warnings"], json!([]), "{order:?}");
        }
        assert_eq!(turn_ids(&home, "codex:a"), ["bread", "walnuts"]);
        assert_eq!(turn_ids(&home, "codex:b"), ["bread", "raisins", "honey"]);
        let [source, fork] = ["codex:a", "codex:b"].map(|id| home.json(&["show", id]));
        assert_eq!(fork["thread"]["forkedFromId"], source["thread"]["id"]);
        assert_eq!(list(&home.json(&["search", "raisins"])["data"]).len(), 1);
    }
}

#[test]
fn a_codex_fork_gains_its_start_once_that_file_has_come() {
    let home = Home::new();
    let fork = rollout(&home, "b", Some(("a", 4)), &["honey"]);
    assert!(home.run(&["import", &fork]).stderr.contains("rollout a, which was not found"));
    assert_eq!(turn_ids(&home, "codex:b"), ["honey"]);
    rollout(&home, "a", None, &["bread", "raisins"]);
    assert_eq!(home.json(&["import", &fork])["warnings"], json!([]));
    assert_eq!(turn_ids(&home, "codex:b"), ["bread", "honey"]);
}
