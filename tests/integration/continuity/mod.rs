//! The audit, the handover and its restoring, the plan and the matrix.

mod previews;
mod rules;
mod stored_text;
mod work;

use std::fs;

use crate::{
    compaction::{assert_has, chat, compact, context, edit, record},
    harness::*,
};

const RULE: &str = "Never touch the production database.";

/// A short session with something for each section of a handover.
fn session(conn: &mut Connection, cwd: &std::path::Path) -> String {
    let thread = text(&conn.call("thread/start", json!({"cwd": cwd}))["thread"]["id"]);
    let check = json!({"type": "commandExecution", "command": "cargo test", "exitCode": 0, "aggregatedOutput": "4 passed"});
    let decision = "I chose SQLite instead of Postgres, because it is embedded. All tests pass.";
    record(
        conn,
        &thread,
        json!([user("Add a job queue."), edit("src/queue.rs"), check, agent_says(decision)]),
    );
    let said = format!("{RULE} The login is DB_PASSWORD=swordfish99 for now.");
    record(
        conn,
        &thread,
        json!([
            user(&said),
            edit("src/retry.rs"),
            agent_says("Retries are in, and the tests pass.")
        ]),
    );
    record(
        conn,
        &thread,
        json!([user("Wire up the worker."), agent_says("It is wired. Should failed jobs expire?")]),
    );
    thread
}

#[test]
fn the_audit_tells_what_a_summary_kept_from_what_it_dropped() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = session(&mut conn, home.scratch());
    chat(&mut conn, &thread, 0..20);
    let done = compact(
        &mut conn,
        &thread,
        json!({"summary": "Do not touch the production database. We edited queue.rs."}),
    );

    let audit = conn.call("thread/audit", json!({"threadId": thread}));
    assert_eq!(audit["compactions"][0]["itemId"], done["compaction"]["id"]);
    let facts = audit["compactions"][0]["facts"].as_array().unwrap();
    let verdict =
        |said: &str| text(&facts.iter().find(|fact| fact["text"] == said).unwrap()["verdict"]);
    assert_eq!(["Add a job queue.", RULE, "src/queue.rs"].map(verdict), ["kept"; 3]);
    assert_eq!(["Wire up the worker.", "src/retry.rs", "cargo test"].map(verdict), ["dropped"; 3]);

    assert!(home.ok(&["audit", &thread]).contains("heuristic"));
    assert!(home.fails(1, &["audit", &thread, "--fail-on-drop"]).contains("dropped"));
}

#[test]
fn a_handover_tells_checks_from_claims_and_masks_secrets() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = session(&mut conn, home.scratch());
    let before = context(&mut conn, &thread);

    let handover = home.json(&["handover", &thread]);
    assert_eq!(
        (&handover["version"], &handover["objective"]),
        (&json!(1), &json!("Add a job queue."))
    );
    assert_eq!(handover["decisions"][0]["rejected"], json!(["Postgres"]));
    assert_eq!(handover["memoryCandidates"][0]["text"], RULE);
    assert_eq!(handover["openQuestions"][0]["text"], "Should failed jobs expire?");
    let [check, claim] = handover["validation"].as_array().unwrap().as_slice() else {
        panic!("{handover:#}")
    };
    assert_eq!(
        (&check["command"], &check["exitCode"], &check["stale"]),
        (&json!("cargo test"), &json!(0), &json!(true))
    );
    assert_eq!(
        (&claim["claim"], &claim["status"]),
        (&json!("Retries are in, and the tests pass."), &json!("unverified"))
    );
    for form in [handover, home.ok(&["handover", &thread]).into()] {
        assert_has(
            &form,
            &[RULE, "src/retry.rs", "restate the task", "DB_PASSWORD=[masked]"],
            &["swordfish"],
        );
    }
    assert_eq!(context(&mut conn, &thread), before);
}

#[test]
fn a_handover_keeps_to_its_limit_or_says_that_it_cannot() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = session(&mut conn, home.scratch());
    chat(&mut conn, &thread, 0..30);

    let short = conn.call("thread/handover", json!({"threadId": thread, "maxTokens": 700}));
    assert_has(&short, &["Add a job queue.", RULE, "src/queue.rs"], &[]);
    let measure = conn.start_thread();
    record(&mut conn, &measure, json!([user(&text(&short["handover"]))]));
    assert!(context(&mut conn, &measure)["tokens"].as_u64().unwrap() <= 704);
    assert_has(
        &conn.call_err("thread/handover", json!({"threadId": thread, "maxTokens": 5})),
        &["maxTokens", "invalidParams"],
        &[],
    );
}

#[test]
fn a_restored_thread_carries_on_and_hands_over_again() {
    let (home, elsewhere) = (Home::new(), Home::new());
    let thread = session(&mut home.connect(), home.scratch());
    let file = home.scratch().join("handover.json");
    home.ok(&["handover", &thread, "--format", "json", "--out", file.to_str().unwrap()]);

    let restored = text(&elsewhere.json(&["restore", file.to_str().unwrap()])["thread"]["id"]);
    let mut conn = elsewhere.connect();
    assert_has(
        &context(&mut conn, &restored),
        &["Add a job queue.", RULE, "Wire up the worker."],
        &[],
    );
    let again = elsewhere.json(&["handover", &restored]);
    assert_eq!(again["objective"], "Add a job queue.");
    assert_has(&again["constraints"], &[RULE], &["# Handover"]);
    assert_has(&again["files"], &["src/queue.rs"], &[]);

    for (wrong, cause) in [
        (json!({"version": 2}), "version is 2"),
        (json!("# Handover"), "JSON form"),
        (json!({"version": 1}), "objective"),
    ] {
        assert_has(
            &conn.call_err("thread/restore", json!({"handover": wrong})),
            &[cause, "invalidParams"],
            &[],
        );
    }
}

#[test]
fn redacting_a_restored_handover_reaches_its_data_too() {
    let home = Home::new();
    let mut conn = home.connect();
    for secret in [Some("Bluebird"), None] {
        let handover = json!({"version": 1, "objective": "Buy Bluebird."});
        let thread =
            text(&conn.call("thread/restore", json!({"handover": handover}))["thread"]["id"]);
        let message = conn.whole(&thread)["turns"][0]["items"][0]["id"].take();

        conn.call("item/redact", json!({"threadId": thread, "itemId": message, "text": secret}));
        let again = conn.call("thread/handover", json!({"threadId": thread}));
        assert_has(&json!([conn.whole(&thread), again]), &["[redacted]"], &["Bluebird"]);
    }
}

#[test]
fn a_handover_to_a_tool_names_its_anchor_and_its_command() {
    let home = Home::new();
    let thread = session(&mut home.connect(), home.scratch());
    let file = home.scratch().join("it's here.md");

    let said = home.ok(&["handover", &thread, "--to", "codex", "--out", file.to_str().unwrap()]);
    assert!(
        said.contains("AGENTS.md")
            && said.contains("codex 'Read ")
            && said.contains(r"it'\''s here.md"),
        "{said}"
    );
    assert!(fs::read_to_string(file).unwrap().contains(RULE));
    assert!(home.fails(2, &["handover", &thread, "--to", "emacs"]).contains("claude-code"));
}

#[test]
fn the_plan_says_how_to_take_each_thread_up_and_changes_nothing() {
    let home = Home::new().with_env("THREADLE_CONTEXT_WINDOW", "2000");
    let mut conn = home.connect();
    let [full, busy] = [(); 2].map(|()| session(&mut conn, home.scratch()));
    let moved = session(&mut conn, &home.scratch().join("gone"));
    chat(&mut conn, &full, 0..20);
    let turn = conn.call("turn/open", json!({"threadId": busy}))["turn"]["id"].clone();
    let call = json!({"type": "commandExecution", "id": "c", "command": "sleep 9", "status": "inProgress"});
    conn.call("item/append", json!({"threadId": busy, "turnId": turn, "items": [call]}));

    let plans = home.json(&["plan", &full, &busy, &moved])["threads"].clone();
    assert_eq!(
        [0, 1, 2].map(|at| text(&plans[at]["recommendation"])),
        ["resume", "fork", "rebuild"]
    );
    assert!(plans[0]["tokens"].as_u64() > Some(2000) && plans[0]["foldedItems"].as_u64() > Some(0));
    assert_eq!(plans[1]["pendingToolCalls"], json!(["c"]));
    assert!(home.ok(&["plan"]).contains("is missing"));
    assert_eq!(conn.call("thread/audit", json!({"threadId": full}))["compactions"], json!([]));
}

#[test]
fn the_matrix_covers_nine_tools_and_needs_no_daemon() {
    let home = Home::new();
    assert_eq!(home.json(&["matrix"])["harnesses"].as_array().unwrap().len(), 9);
    assert_has(
        &home.ok(&["matrix", "--harness", "codex"]).into(),
        &["AGENTS.md", "session-handover"],
        &["CLAUDE.md"],
    );
    assert!(
        home.ok(&["matrix", "--compare", "cursor", "cline"])
            .contains("| .cursor/rules | .clinerules |")
    );
    assert_eq!(home.daemon_pid(), None);
}

#[test]
fn a_session_file_is_audited_without_being_imported_and_an_encrypted_summary_is_unknown() {
    let home = Home::new();
    let said = |text: &str| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let sealed = json!({"type": "compaction", "encrypted_content": "gAAAA"});
    let records = [
        ("session_meta", json!({"id": "0199c5a2-7b1e-7c3d-9f00-5e1d2c3b4a59", "cwd": "/"})),
        ("response_item", said(RULE)),
        ("event_msg", json!({"type": "user_message", "message": RULE})),
        ("compacted", json!({"message": "", "replacement_history": [sealed]})),
    ];
    let line = |(r#type, payload)| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-01-01T00:00:00Z", "type": r#type, "payload": payload})
        )
    };
    let file = home.scratch().join("rollout.jsonl");
    fs::write(&file, records.map(line).concat()).unwrap();

    let audit = home.json(&["audit", file.to_str().unwrap(), "--fail-on-drop"]);
    let fact = &audit["compactions"][0]["facts"][0];
    assert_eq!([&fact["text"], &fact["verdict"]].map(text), [RULE, "unknown"]);
    assert_eq!(home.connect().call("thread/list", json!({}))["data"], json!([]));
}

/// A thread in `/shop` with these turns.
fn thread_with(conn: &mut Connection, turns: impl IntoIterator<Item = Value>) -> String {
    let thread = text(&conn.call("thread/start", json!({"cwd": "/shop"}))["thread"]["id"]);
    turns.into_iter().for_each(|items| drop(record(conn, &thread, items)));
    thread
}

fn handover(conn: &mut Connection, thread: &str, mut params: Value) -> Value {
    params["threadId"] = thread.into();
    conn.call("thread/handover", params)["handover"].take()
}

/// The lines under the heading that starts so.
#[track_caller]
fn section(page: &Value, heading: &str) -> Value {
    let page = text(page);
    let found = page.split("\n## ").find(|section| section.starts_with(heading));
    found.unwrap_or_else(|| panic!("no `{heading}` in {page}")).into()
}
