//! `thread/guard`, and what becomes of a turn that the thread is moved away from.

use crate::{
    compaction::{assert_has, chat, context},
    harness::*,
};

const CHANGING: &str = "thread/changing";

/// A guard that is never given up on, unless `timeoutMs` is set anew.
fn guard_of(home: &Home, thread: &str) -> Connection {
    let mut guard = home.connect();
    guard.call("thread/guard", json!({"threadId": thread, "timeoutMs": 600_000}));
    guard
}

fn on(thread: &str, mut params: Value) -> Value {
    params["threadId"] = json!(thread);
    params
}

/// Has the guard answer the next question, and gives that.
fn rule(guard: &mut Connection, answer: Value) -> Value {
    let (id, question) = guard.asked(CHANGING);
    guard.answer(&id, answer);
    question
}

fn was_asked(guard: &mut Connection) -> bool {
    guard.drain().iter().any(|message| message["method"] == CHANGING)
}

/// A thread that its policy will compact as soon as its context is read.
fn overfull(conn: &mut Connection) -> String {
    let thread = conn.start_thread();
    chat(conn, &thread, 0..30);
    conn.call(
        "thread/settings/update",
        on(&thread, json!({"compaction": {"contextWindow": 4000}})),
    );
    thread
}

#[test]
fn a_veto_stops_each_operation_and_leaves_the_running_turn_alone() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), home.connect());
    let thread = editor.thread_of(&["a", "b"]);
    agent.call("turn/open", on(&thread, json!({"turnId": "c"})));
    let (mut guard, before) = (guard_of(&home, &thread), editor.whole(&thread));
    let input = json!([{"type": "text", "text": "Again"}]);
    let operations = [
        ("fork", "thread/fork", json!({"lastTurnId": "a"})),
        ("revert", "thread/revert", json!({"beforeTurnId": "b"})),
        ("revert", "turn/start", json!({"beforeTurnId": "b", "input": input})),
        ("checkout", "thread/checkout", json!({"itemId": "a."})),
        ("compaction", "thread/compact", json!({})),
        ("compaction", "thread/compact/start", json!({})),
    ];
    for (operation, method, params) in operations {
        let call = editor.request(method, on(&thread, params));
        let question = rule(&mut guard, json!({"allow": false, "reason": "uncommitted work"}));
        assert_eq!(question["operation"], operation);
        assert_eq!((&question["seq"], &question["runningTurnId"]), (&before["seq"], &json!("c")));
        if operation != "compaction" {
            assert_eq!(question["branchPoint"], json!({"turnId": "a", "itemId": "a."}));
        }
        let error = editor.reply(call)["error"].take();
        assert_eq!(error["data"], json!({"kind": "vetoed", "reason": "uncommitted work"}));
        assert_has(&error["message"], &[operation, "`test`", "uncommitted work"], &[]);
    }
    assert_eq!(editor.whole(&thread), before);
    assert_eq!(list(&editor.call("thread/list", json!({}))["data"]).len(), 1);
    agent.call("item/append", on(&thread, json!({"turnId": "c", "items": [agent_says("On.")]})));
}

#[test]
fn a_guards_summary_ends_the_new_path() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), home.connect());
    agent.call("agent/attach", json!({"name": "a"}));
    let input = json!([{"type": "text", "text": "Again"}]);
    let operations = [
        ("thread/fork", json!({"lastTurnId": "a", "branchSummary": "The caller's."})),
        ("thread/revert", json!({"beforeTurnId": "b"})),
        ("thread/checkout", json!({"itemId": "a."})),
        ("turn/start", json!({"beforeTurnId": "b", "input": input})),
    ];
    for (method, params) in operations {
        let thread = editor.thread_of(&["a", "b"]);
        let mut guard = guard_of(&home, &thread);
        let call = editor.request(method, on(&thread, params.clone()));
        let question = rule(&mut guard, json!({"summary": "b led nowhere."}));
        assert_eq!(question["summary"], params["branchSummary"]);
        let result = editor.reply(call)["result"].take();
        let moved = result["thread"]["id"].as_str().unwrap_or(&thread);
        assert_eq!(editor.history(moved)[..3], ["a?", "a.", "b led nowhere."], "{method}");
    }
}

#[test]
fn a_guard_writes_a_compactions_summary_while_the_thread_goes_on() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), home.connect());
    for method in ["thread/compact", "thread/compact/start", "thread/context"] {
        let thread = overfull(&mut editor);
        let mut guard = guard_of(&home, &thread);
        let call = editor.request(method, on(&thread, json!({})));
        let (id, question) = guard.asked(CHANGING);
        assert_eq!(question["automatic"], method == "thread/context");
        assert_has(&question["transcript"], &["Go on with step 0."], &["step 29"]);
        assert!(question["summaryTokens"].as_u64() > Some(0));

        agent.exchange(&thread, "meanwhile");
        assert_has(&context(&mut guard, &thread), &["Step 0 is done", "meanwhile?"], &[]);
        guard.answer(&id, json!({"summary": "Thirty steps, all dull."}));
        assert!(editor.reply(call).get("result").is_some(), "{method}");
        let after = context(&mut editor, &thread);
        assert_has(&after, &["Thirty steps, all dull.", "meanwhile?"], &["Step 0 is done"]);
        assert!(!was_asked(&mut guard));
    }
}

#[test]
fn a_veto_puts_off_an_automatic_compaction_and_fails_no_read() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = overfull(&mut agent);
    let mut guard = guard_of(&home, &thread);
    let mut read = |answer| {
        let call = agent.request("thread/context", on(&thread, json!({})));
        rule(&mut guard, answer);
        agent.reply(call)["result"]["tokens"].as_u64().unwrap()
    };
    assert!(read(json!({"allow": false})) > 4000);
    // A summary that does not make the context fit gives way to the policy's own.
    assert!(read(json!({"summary": noise(0, 40_000)})) < 4000);
}

#[test]
fn a_guard_that_is_silent_failing_or_gone_allows_and_a_garbled_one_does_not() {
    let home = Home::new();
    let mut editor = home.connect();
    let thread = editor.thread_of(&["a"]);
    let fork = || on(&thread, json!({}));
    let mut guard = guard_of(&home, &thread);

    let call = editor.request("thread/fork", fork());
    rule(&mut guard, json!({"allow": "no"}));
    assert_has(&editor.reply(call)["error"], &["vetoed", "allow: invalid type"], &[]);
    assert_has(&guard.wait_for("warning"), &["allow: invalid type"], &[]);

    let call = editor.request("thread/fork", fork());
    let (id, _) = guard.asked(CHANGING);
    guard.send(&json!({"id": id, "error": {"code": -32603, "message": "bug"}}));
    assert!(editor.reply(call).get("result").is_some());

    guard.call("thread/guard", on(&thread, json!({"timeoutMs": 1})));
    editor.call("thread/fork", fork());
    let (id, _) = guard.asked(CHANGING);
    assert_eq!(guard.wait_for("serverRequest/resolved")["requestId"], id);
    assert!(!was_asked(&mut guard), "guarding twice is guarding once");

    let mut leaving = guard_of(&home, &thread);
    let call = editor.request("thread/fork", fork());
    leaving.asked(CHANGING);
    drop(leaving);
    assert!(editor.reply(call).get("result").is_some());
}

#[test]
fn any_guards_veto_is_enough_and_the_earliest_guards_summary_wins() {
    let home = Home::new();
    let mut editor = home.connect();
    let thread = editor.thread_of(&["a", "b"]);
    let (mut first, mut second) = (guard_of(&home, &thread), guard_of(&home, &thread));
    let revert = || on(&thread, json!({"beforeTurnId": "b"}));

    let call = editor.request("thread/revert", revert());
    let (id, _) = first.asked(CHANGING);
    rule(&mut second, json!({"allow": false}));
    assert_eq!(editor.reply(call)["error"]["data"]["kind"], "vetoed");
    assert_eq!(first.wait_for("serverRequest/resolved")["requestId"], id);

    let call = editor.request("thread/revert", revert());
    rule(&mut second, json!({"summary": "Second."}));
    second.drain();
    rule(&mut first, json!({"summary": "First."}));
    editor.reply(call);
    assert_eq!(editor.history(&thread), ["a?", "a.", "First."]);
}

#[test]
fn a_guard_is_asked_about_its_own_call_and_may_read_before_it_answers() {
    let home = Home::new();
    let thread = home.connect().thread_of(&["a", "b"]);
    let mut guard = guard_of(&home, &thread);
    let seq = guard.whole(&thread)["seq"].take();
    let call = guard
        .request("thread/revert", on(&thread, json!({"beforeTurnId": "b", "expectedSeq": seq})));
    let (id, _) = guard.asked(CHANGING);
    guard.exchange(&thread, "c");
    guard.answer(&id, json!({}));
    assert_eq!(guard.reply(call)["error"]["data"]["kind"], "conflict");
    assert_eq!(guard.history(&thread).len(), 6);
}

#[test]
fn no_guard_is_asked_about_what_would_change_nothing() {
    let home = Home::new();
    let mut editor = home.connect();
    let thread = editor.thread_of(&["a"]);
    let fork = editor.fork_of(&thread, json!({"externalId": "once"}));
    let mut guard = guard_of(&home, &thread);
    assert_eq!(editor.fork_of(&thread, json!({"externalId": "once"})), fork);
    editor.fork_of(&fork, json!({}));
    editor.call("thread/compact", on(&thread, json!({"dryRun": true})));
    context(&mut editor, &thread);
    let mut refusal = |method, params| editor.refusal(method, on(&thread, params));
    assert_eq!(refusal("thread/revert", json!({"beforeTurnId": "x"})), "notFound");
    assert_eq!(refusal("thread/checkout", json!({"itemId": "a?", "expectedSeq": 0})), "conflict");
    assert_eq!(refusal("thread/guard", json!({"timeoutMs": 0})), "invalidParams");

    guard.call("thread/unguard", on(&thread, json!({})));
    editor.fork_of(&thread, json!({}));
    assert!(!was_asked(&mut guard));
    editor.call("thread/delete", on(&thread, json!({})));
    assert_eq!(guard.refusal("thread/guard", on(&thread, json!({}))), "notFound");
}

#[test]
fn an_agent_whose_turn_is_ended_under_it_learns_why_and_loses_nothing() {
    let home = Home::new();
    let (mut editor, mut agent) = (home.connect(), home.connect());
    let cases = [
        ("thread/checkout", json!({"itemId": "a."}), "conflict", "a revert or a checkout"),
        ("thread/revert", json!({"beforeTurnId": "b"}), "conflict", "a revert or a checkout"),
        ("thread/revert", json!({"beforeTurnId": "a"}), "conflict", "a revert or a checkout"),
        ("thread/checkout", json!({"itemId": "b?"}), "conflict", "it was interrupted"),
        ("thread/compact/start", json!({}), "conflict", "it was interrupted"),
        ("thread/archive", json!({}), "archived", "thread/unarchive"),
        ("thread/delete", json!({}), "notFound", "thread not found"),
    ];
    for (method, params, kind, cause) in cases {
        let thread = agent.thread_of(&["a"]);
        let turn = |params| on(&thread, params);
        agent.call("turn/open", turn(json!({"turnId": "b"})));
        let items = [with_id(user("b?")), with_id(agent_says("b."))];
        agent.call("item/append", turn(json!({"turnId": "b", "items": items})));
        agent.drain();

        editor.call(method, turn(params));
        let ended = agent.wait_for("turn/completed")["turn"].take();
        assert_eq!((&ended["id"], &ended["status"]), (&json!("b"), &json!("interrupted")));
        let late = turn(json!({"turnId": "b", "items": [agent_says("late")]}));
        let error = agent.call_err("item/append", late);
        assert_eq!(error["data"]["kind"], kind, "{method}: {error}");
        assert_has(&error["message"], &[cause], &[]);
        if method != "thread/delete" {
            assert_eq!(agent.refusal("turn/close", turn(json!({"turnId": "b"}))), "conflict");
            let closed =
                agent.call("turn/close", turn(json!({"turnId": "b", "status": "interrupted"})));
            assert_eq!(closed["turn"]["status"], "interrupted");
            assert_eq!(
                agent.call("item/read", turn(json!({"itemId": "b."})))["item"]["text"],
                "b."
            );
            let unknown = turn(json!({"turnId": "never", "items": [agent_says("late")]}));
            assert_eq!(agent.refusal("item/append", unknown), "notFound");
        }
    }
}
