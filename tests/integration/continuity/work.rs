//! The working set, and where the work stands.

use super::*;

fn change(path: &str, kind: &str, diff: &str) -> Value {
    json!({"type": "fileChange", "changes": [{"path": path, "kind": {"type": kind}, "diff": diff}]})
}

fn ran(command: &str, output: &str) -> Value {
    json!({"type": "commandExecution", "command": command, "cwd": "/shop", "exitCode": 0, "aggregatedOutput": output})
}

fn tool(name: &str, arguments: Value, output: &str) -> Value {
    json!({"type": "dynamicToolCall", "tool": name, "arguments": arguments, "contentItems": [{"type": "inputText", "text": output}]})
}

fn coding(conn: &mut Connection) -> String {
    let mut secret = ran("cat .env", "DB_PASSWORD=correct_horse");
    secret["id"] = "env".into();
    let mut edit =
        change("/shop/src/cart.rs", "update", "@@\n+fn total() { round_cents(price_of(hat)) }");
    edit["id"] = "cart".into();
    let items = json!([
        user("Fix the total."),
        tool("Read", json!({"file_path": "/shop/src/prices.rs"}), "pub fn price_of(hat: Hat) {}"),
        secret,
        change("/tmp/probe.rs", "add", "fn probe_once() {}"),
        change("/shop/debug.rs", "add", "fn debug_once() {}"),
        ran("rm debug.rs", ""),
        edit,
        change("/shop/src/tax.rs", "update", "@@\n+const TAX_RATE: u8 = 7;"),
        ran("cargo test 2>&1 | tail -3", "test result: ok. 4 passed; 0 failed"),
        agent_says("The total is right."),
    ]);
    let thread = thread_with(conn, [items]);
    chat(conn, &thread, 0..30);
    thread
}

#[test]
fn the_working_set_has_files_with_their_symbols_and_outlasts_compactions_and_a_restore() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = coding(&mut conn);
    let whole = home.json(&["handover", &thread]);
    assert_eq!(
        whole["files"][0],
        json!({"path": "/shop/src/cart.rs", "deleted": false, "itemId": "cart"})
    );
    let restored = conn.call("thread/restore", json!({"handover": whole, "cwd": "/moved"}));
    let mut forms = vec![
        handover(&mut conn, &thread, json!({})),
        handover(&mut conn, &text(&restored["thread"]["id"]), json!({})),
    ];
    for round in 3..6 {
        forms.push(
            compact(&mut conn, &thread, json!({"targetTokens": 1500}))["compaction"]["summary"]
                .take(),
        );
        chat(&mut conn, &thread, round * 10..round * 10 + 10);
    }

    for form in forms {
        let form = Value::from(text(&form).replace('`', ""));
        assert_has(
            &section(&form, "Files changed"),
            &["- src/cart.rs: ", "round_cents", "- src/tax.rs: TAX_RATE"],
            &[],
        );
        assert_has(&section(&form, "Files read"), &["- src/prices.rs: price_of"], &[]);
        assert_has(
            &form,
            &["cargo test"],
            &["/shop/", "probe", "debug", "correct_horse", "nverified:"],
        );
    }
}

#[test]
fn each_short_reference_of_a_handover_is_read_as_its_item() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = coding(&mut conn);
    let line = text(&section(&handover(&mut conn, &thread, json!({})), "Files read"));
    let reference = line.trim().rsplit_once('[').unwrap().1.trim_end_matches(']');
    assert_eq!(reference.len(), 8);
    let read = conn.call("item/read", json!({"threadId": thread, "itemId": reference}));
    assert_eq!(read["item"]["arguments"]["file_path"], "/shop/src/prices.rs");
}

#[test]
fn a_redaction_takes_an_items_symbols_out_of_the_checkpoint() {
    let home = Home::new();
    let mut conn = home.connect();
    let thread = coding(&mut conn);
    compact(&mut conn, &thread, json!({"targetTokens": 1500}));
    conn.call("item/redact", json!({"threadId": thread, "itemId": "cart"}));
    assert_has(&context(&mut conn, &thread), &["TAX_RATE"], &["round_cents", "price_of"]);
    chat(&mut conn, &thread, 30..40);
    compact(&mut conn, &thread, json!({"targetTokens": 1500}));
    assert_has(&context(&mut conn, &thread), &["TAX_RATE"], &["round_cents"]);
}

#[test]
fn a_handover_says_what_is_done_under_way_and_failing() {
    let home = Home::new();
    let mut conn = home.connect();
    let task = |number: u8, subject: &str| {
        tool("TaskCreate", json!({"subject": subject}), &format!("Task #{number} created"))
    };
    let mark =
        |id: &str, status: &str| tool("TaskUpdate", json!({"taskId": id, "status": status}), "");
    let items = json!([
        user("Add tax."),
        task(1, "Find the rate"),
        task(2, "Apply the rate"),
        task(3, "Write the note"),
        ran("pytest tests/test_rate.py | tail", "1 failed in 0.1s"),
        change("rate.py", "add", "RATE = 7"),
        ran("pytest", "3 passed in 0.1s"),
        ran("git commit -am 'Add the rate'", "[main 1a2b3c4] Add the rate"),
        mark("1", "completed"),
        mark("2", "in_progress"),
        {"type": "commandExecution", "command": "npm run build", "aggregatedOutput": "Command running in background with ID: b1"},
        ran("mypy .; echo done", "Found 2 errors in 1 file\ndone"),
    ]);
    let thread = thread_with(&mut conn, [items]);

    let whole = handover(&mut conn, &thread, json!({"format": "json"}));
    let checks =
        list(&whole["validation"]).iter().map(|it| [&it["command"], &it["status"]].map(text));
    assert_eq!(
        checks.collect::<Vec<_>>(),
        [["pytest", "passed"], ["npm run build", "unverified"], ["mypy .", "failed"]]
    );
    assert_has(&whole["progress"], &["Committed 1a2b3c4: Add the rate"], &[]);
    assert_has(&whole["underWay"], &["Apply the rate", "Found 2 errors"], &["Write the note"]);
    assert_has(&whole["nextSteps"], &["Apply the rate", "Write the note"], &["Find the rate"]);
}

#[test]
fn a_model_gets_the_working_set_and_room_to_think_and_cannot_lose_either() {
    use crate::stand_in::{Act, StandIn};
    let model = StandIn::start("chat", [Act::text(" "), Act::text("Summed up.")]);
    let home =
        model.env().into_iter().fold(Home::new(), |home, (name, value)| home.with_env(name, value));
    let mut conn = home.connect();
    let thread = coding(&mut conn);
    let policy = json!({"contextWindow": 8000, "auto": false});
    conn.call("thread/settings/update", json!({"threadId": thread, "compaction": policy}));

    let done = compact(&mut conn, &thread, json!({"strategy": "model", "targetTokens": 3000}));
    assert_has(&done["compaction"]["summary"], &["Summed up.", "src/tax.rs: TAX_RATE"], &[]);
    let bodies = Value::from_iter(model.requests().into_iter().map(|request| request.body));
    assert_has(&bodies, &["src/tax.rs: TAX_RATE"], &[]);
    assert!(list(&bodies).iter().all(|body| body["max_tokens"].as_u64() > Some(3000)), "{bodies}");
}
