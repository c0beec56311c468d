//! Compaction with no model: its stages, its limits and the automatic policy.

use crate::harness::*;

/// A command whose output takes about `lines` × 10 tokens.
pub fn command(id: &str, lines: usize) -> Value {
    let output: String =
        (0..lines).map(|line| format!("{id} printed line number {line} of its log\n")).collect();
    json!({"type": "commandExecution", "id": id, "command": format!("cat {id}.log"), "aggregatedOutput": output, "exitCode": 0})
}

pub fn edit(path: &str) -> Value {
    let change = json!({"path": path, "kind": {"type": "add"}, "diff": "a line of the new file\n".repeat(60)});
    json!({"type": "fileChange", "changes": [change]})
}

pub fn record(conn: &mut Connection, thread: &str, items: Value) -> Value {
    conn.call("turn/record", json!({"threadId": thread, "items": items}))
}

/// Routine turns of about 200 tokens, which no mask makes smaller.
pub fn chat(conn: &mut Connection, thread: &str, turns: std::ops::Range<usize>) {
    for turn in turns {
        let reply =
            format!("Step {turn} is done. {}", "There was little to it, as expected. ".repeat(20));
        record(
            conn,
            thread,
            json!([user(&format!("Go on with step {turn}.")), agent_says(&reply)]),
        );
    }
}

pub fn compact(conn: &mut Connection, thread: &str, mut params: Value) -> Value {
    params["threadId"] = thread.into();
    conn.call("thread/compact", params)
}

pub fn context(conn: &mut Connection, thread: &str) -> Value {
    conn.call("thread/context", json!({"threadId": thread}))
}

#[track_caller]
pub fn assert_has(value: &Value, wanted: &[&str], unwanted: &[&str]) {
    let all = value.to_string();
    wanted.iter().for_each(|text| assert!(all.contains(text), "`{text}` is not in {value:#}"));
    unwanted.iter().for_each(|text| assert!(!all.contains(text), "`{text}` is in {value:#}"));
}

#[test]
fn each_stage_runs_only_if_the_one_before_is_not_enough() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = conn.start_thread();
    for turn in 0..20 {
        let (run, reply) = (
            command(&format!("c{turn}"), 100),
            format!("I went through it. {}Reply {turn}.", "Quite so. ".repeat(10)),
        );
        record(
            &mut conn,
            &thread,
            json!([
                user(&format!("Request {turn}.")),
                run,
                edit(&format!("f{turn}.rs")),
                agent_says(&reply)
            ]),
        );
    }
    let mut at = |target: u64| {
        let done =
            compact(&mut conn, &thread, json!({"targetTokens": target, "keepRecentTokens": 100}));
        let context = context(&mut conn, &thread);
        assert_eq!(done["tokensAfter"], context["tokens"]);
        assert!(context["tokens"].as_u64().unwrap() <= target);
        let is_first_edit = |item: &&Value| item["changes"][0]["path"] == "f0.rs";
        let diff = context["items"]
            .as_array()
            .unwrap()
            .iter()
            .find(is_first_edit)
            .map(|edit| text(&edit["changes"][0]["diff"]));
        (context, diff)
    };

    let (masked, diff) = at(15_000);
    assert_has(
        &masked,
        &["see item c0]", "cat c0.log", "Reply 0.", "c19 printed"],
        &["c0 printed"],
    );
    assert!(diff.unwrap().starts_with("a line"));
    let (masked, diff) = at(4000);
    assert_has(&masked, &["Request 1.", "Reply 0."], &["## Files changed"]);
    assert!(diff.unwrap().starts_with("[masked"));
    let (folded, diff) = at(1000);
    assert_has(
        &folded,
        &["Request 0.", "## Files changed", "f0.rs", "Request 19.", "Reply 19."],
        &[],
    );
    assert_eq!(diff, None);
}

#[test]
fn twenty_compactions_keep_what_matters_and_every_citation_resolves() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = text(
        &conn.call("thread/start", json!({"developerInstructions": "Be terse."}))["thread"]["id"],
    );
    conn.call("thread/goal/set", json!({"threadId": thread, "objective": "Ship the importer"}));
    let statements = [
        "Hands off the billing cron.",
        "Kundennummern behalten führende Nullen.",
        "上海机房的时钟慢四秒。",
    ];
    record(
        &mut conn,
        &thread,
        json!([user("Port the importer."), command("pinned", 20), edit("src/early.rs")]),
    );
    conn.call("item/annotate", json!({"threadId": thread, "itemId": "pinned", "pinned": true}));
    let failure = json!({"type": "commandExecution", "command": "cargo test", "exitCode": 101, "aggregatedOutput": "error: no such table"});
    record(&mut conn, &thread, json!([user(&statements.join(" ")), failure]));

    let mut summary = String::new();
    for round in 0..20 {
        chat(&mut conn, &thread, round * 4..round * 4 + 4);
        let done = compact(&mut conn, &thread, json!({"targetTokens": 1200}));
        summary = text(&done["compaction"]["summary"]);
    }

    let now = context(&mut conn, &thread);
    assert_has(&now, &statements, &["Go on with step 9."]);
    assert_has(
        &now,
        &["Be terse.", "Ship the importer", "Port the importer.", "pinned printed line number 19"],
        &[],
    );
    assert_has(
        &now,
        &[
            "Go on with step 79.",
            "src/early.rs",
            "`cargo test` failed (exit 101): error: no such table",
        ],
        &[],
    );
    for line in summary.lines().filter(|line| line.starts_with("- ")) {
        let id = line.rsplit_once('[').unwrap().1.trim_end_matches(']');
        conn.call("item/read", json!({"threadId": thread, "itemId": id}));
    }
    home.kill_daemon();
    assert_eq!(context(&mut home.connect(), &thread), now);
}

#[test]
fn a_dry_run_foretells_the_compaction_and_changes_nothing() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = conn.start_thread();
    assert_eq!(compact(&mut conn, &thread, json!({}))["compaction"], Value::Null);
    chat(&mut conn, &thread, 0..30);
    let before = context(&mut conn, &thread);

    let dry = compact(&mut conn, &thread, json!({"dryRun": true}));
    assert_eq!(context(&mut conn, &thread), before);
    let real = compact(&mut conn, &thread, json!({}));
    assert_eq!(dry["compaction"]["summary"], real["compaction"]["summary"]);
    assert_eq!(
        (&dry["tokensBefore"], &dry["tokensAfter"]),
        (&before["tokens"], &real["tokensAfter"])
    );
    assert!(real["tokensAfter"].as_u64().unwrap() <= before["tokens"].as_u64().unwrap() / 4);
}

#[test]
fn an_unreachable_target_names_what_cannot_be_dropped() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = conn.start_thread();
    record(&mut conn, &thread, json!([user(&"A long task. ".repeat(100))]));
    chat(&mut conn, &thread, 0..5);

    let error = conn.call_err("thread/compact", json!({"threadId": thread, "targetTokens": 100}));
    assert_eq!(error["data"]["kind"], "cannotCompact");
    assert_has(&error, &["the first user message (40"], &[]);
    let least = &error["data"]["leastTokens"];
    assert_eq!(&compact(&mut conn, &thread, json!({"targetTokens": least}))["tokensAfter"], least);
}

#[test]
fn a_provided_summary_is_used_and_then_quoted() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = conn.start_thread();
    chat(&mut conn, &thread, 0..20);
    for wrong in [
        json!({"summary": " "}),
        json!({"strategy": "provided"}),
        json!({"summary": "x", "strategy": "model"}),
    ] {
        let mut params = wrong;
        params["threadId"] = thread.as_str().into();
        assert_eq!(conn.call_err("thread/compact", params)["data"]["kind"], "invalidParams");
    }

    let done = compact(&mut conn, &thread, json!({"summary": "The vendor is Acme."}));
    assert_eq!(done["compaction"]["strategy"], "provided");
    assert_has(
        &context(&mut conn, &thread),
        &["The vendor is Acme.", "step 0.", "step 19."],
        &["step 5."],
    );
    chat(&mut conn, &thread, 20..40);
    compact(&mut conn, &thread, json!({}));
    assert_has(&context(&mut conn, &thread), &["The vendor is Acme."], &[]);
}

#[test]
fn one_long_turn_stays_under_the_trigger_and_a_huge_output_is_clipped() {
    let home = Home::new().with_env("THREADLE_CONTEXT_WINDOW", "4000");
    let mut conn = home.connect();
    let thread = conn.start_thread();
    let turn = conn.call("turn/open", json!({"threadId": thread}))["turn"]["id"].clone();
    let mut append = |item: Value| {
        conn.call("item/append", json!({"threadId": thread, "turnId": turn, "items": [item]}));
        let context = context(&mut conn, &thread);
        assert!(context["tokens"].as_u64().unwrap() <= 3000, "{context:#}");
        context
    };
    append(user("Read every log."));
    (0..40).for_each(|at| drop(append(command(&format!("c{at}"), 40))));

    let last = append(command("huge", 5000));
    assert_has(
        &last,
        &["Read every log.", "number 0 of", "clipped; see item huge]", "number 4999 of"],
        &[],
    );
    assert_eq!(conn.call("thread/read", json!({"threadId": thread}))["thread"]["turnCount"], 1);
}

#[test]
fn a_turn_that_a_crash_cut_off_can_be_continued_after_an_automatic_compaction() {
    let home = Home::new().with_env("THREADLE_CONTEXT_WINDOW", "4000");
    let mut conn = home.connect();
    let thread = conn.start_thread();
    let turn = json!({"threadId": thread, "turnId": "cut"});
    conn.call("turn/open", turn.clone());
    let items = [user("Read the log."), command("huge", 1000)];
    conn.call("item/append", json!({"threadId": thread, "turnId": "cut", "items": items}));
    home.kill_daemon();

    let mut conn = home.connect();
    assert_has(&context(&mut conn, &thread), &["contextCompaction"], &[]);
    assert_eq!(conn.whole(&thread)["turns"][0]["status"], "interrupted");
    assert_eq!(conn.call("turn/open", turn)["turn"]["status"], "inProgress");
    assert_eq!(conn.whole(&thread)["turnCount"], 1);
    home.ok(&["verify"]);
}

#[test]
fn an_automatic_compaction_leaves_an_interrupted_turns_ending_as_it_was() {
    let home = Home::new().with_env("THREADLE_CONTEXT_WINDOW", "4000");
    let mut conn = home.connect();
    let thread = conn.start_thread();
    let items = [user("Read the log."), command("huge", 1000)];
    let error = json!({"message": "The user left."});
    let turn = json!({"threadId": thread, "items": items, "status": "interrupted", "error": error});
    let mut before = conn.call("turn/record", turn)["turn"].take();

    context(&mut conn, &thread);
    let mut after = conn.whole(&thread)["turns"][0].take();
    assert_eq!(after["items"].take()[2]["type"], "contextCompaction");
    before["items"].take();
    assert_eq!(after, before);
}

#[test]
fn an_edit_that_is_completed_later_is_counted_once() {
    let home = Home::new();
    let mut conn = home.connect();
    let [at_once, later] = [&["completed"][..], &["inProgress", "completed"]].map(|statuses| {
        let thread = conn.start_thread();
        conn.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
        for status in statuses {
            let mut item = edit("a.rs");
            (item["id"], item["status"]) = (json!("edit"), json!(status));
            conn.call("item/append", json!({"threadId": thread, "turnId": "t", "items": [item]}));
        }
        context(&mut conn, &thread)["tokens"].as_u64().unwrap()
    });
    assert!(at_once > 400 && later.abs_diff(at_once) < 20, "{at_once} and {later}");
}

#[test]
fn reported_usage_corrects_the_count_and_can_trigger_a_compaction() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = text(
        &conn.call("thread/start", json!({"compaction": {"contextWindow": 8000}}))["thread"]["id"],
    );
    chat(&mut conn, &thread, 0..15);
    let mut report = |tokens: u64| {
        let usage = json!({"inputTokens": tokens, "outputTokens": 10});
        conn.call("turn/record", json!({"threadId": thread, "items": [user("And?"), agent_says("Done.")], "usage": usage}));
        context(&mut conn, &thread)
    };

    assert_eq!(report(5000)["tokens"], 5010);
    let compacted = report(7000);
    assert_has(&compacted, &["contextCompaction"], &[]);
    assert!(compacted["tokens"].as_u64().unwrap() <= 4000);
}

#[test]
fn codexs_compaction_records_its_item_even_when_nothing_can_be_saved() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = conn.start_thread();
    record(&mut conn, &thread, json!([user("Hi"), agent_says("Hello")]));
    let before = context(&mut conn, &thread);
    conn.drain();

    conn.call("thread/compact/start", json!({"threadId": thread}));
    assert_eq!(conn.wait_for("item/completed")["item"]["type"], "contextCompaction");
    assert_eq!(conn.wait_for("turn/completed")["turn"]["status"], "completed");
    assert_eq!(context(&mut conn, &thread)["items"], before["items"]);
}
