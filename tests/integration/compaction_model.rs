//! Compaction with a summary that a model writes.

use crate::{
    compaction::{assert_has, chat, compact, context, record},
    harness::*,
    stand_in::{Act, StandIn},
};

fn home_with(model: &StandIn) -> Home {
    model.env().into_iter().fold(Home::new(), |home, (name, value)| home.with_env(name, value))
}

fn long_thread(conn: &mut Connection, policy: Value) -> String {
    let thread = text(&conn.call("thread/start", json!({"compaction": policy}))["thread"]["id"]);
    chat(conn, &thread, 0..30);
    thread
}

#[test]
fn with_no_model_or_key_the_error_names_the_setting() {
    let keyless = Home::new()
        .with_env("THREADLE_MODEL_URL", "https://model.invalid/v1")
        .with_env("THREADLE_MODEL", "m");
    for (home, setting) in [(Home::new(), "THREADLE_MODEL_URL"), (keyless, "THREADLE_API_KEY")] {
        let mut conn = home.connect();
        // The thread is empty, so nothing would be sent even if the check were missing.
        let params = json!({"threadId": conn.start_thread(), "strategy": "model"});
        assert_has(&conn.call_err("thread/compact", params), &["modelUnavailable", setting], &[]);
    }
}

#[test]
fn a_failed_or_empty_answer_changes_nothing() {
    let model = StandIn::start("chat", [Act::error(400, "bad", "no"), Act::text(" ")]);
    let home = home_with(&model);
    let mut conn = home.connect();
    let thread = long_thread(&mut conn, json!({}));
    let before = context(&mut conn, &thread);

    for _ in 0..2 {
        let error =
            conn.call_err("thread/compact", json!({"threadId": thread, "strategy": "model"}));
        assert_eq!(error["data"]["kind"], "modelFailed");
    }
    assert_eq!(context(&mut conn, &thread), before);
}

#[test]
fn the_model_reads_originals_in_chunks_and_never_its_last_summary() {
    let model = StandIn::start("responses", [Act::text("A summary by the model.")]);
    let home = home_with(&model);
    let mut conn = home.connect();
    let thread = long_thread(
        &mut conn,
        json!({"contextWindow": 4000, "strategy": "model", "prompt": "Sum it up."}),
    );

    compact(&mut conn, &thread, json!({"instructions": "Mind the steps."}));
    let bodies = || Value::from_iter(model.requests().into_iter().map(|request| request.body));
    assert!(model.requests().len() > 1);
    assert_has(
        &bodies(),
        &["Sum it up.", "Mind the steps.", "Step 1 is done", "Step 20 is done"],
        &["Step 29 is done"],
    );

    chat(&mut conn, &thread, 30..45);
    assert_has(
        &context(&mut conn, &thread),
        &["A summary by the model.", "step 44."],
        &["step 30."],
    );
    assert_has(&bodies(), &["Step 30 is done"], &["A summary by the model."]);
}

#[test]
fn a_long_answer_is_capped_and_compact_start_reports_it_as_a_turn() {
    let model = StandIn::start("anthropic", [Act::text(&"word ".repeat(500))]);
    let home = home_with(&model);
    let mut conn = home.connect();
    let thread = long_thread(&mut conn, json!({"reserveTokens": 100, "strategy": "model"}));
    conn.drain();

    conn.call("thread/compact/start", json!({"threadId": thread}));
    let words = text(&conn.wait_for("item/completed")["item"]["summary"]).split(' ').count();
    assert!((60..=80).contains(&words), "{words}");
    assert_eq!(conn.wait_for("turn/completed")["turn"]["status"], "completed");
}

#[test]
fn compact_start_writes_in_the_callers_own_turn_and_holds_up_no_interrupt() {
    let model = StandIn::start("chat", [Act::text("So far."), Act::Hang("And")]);
    let home = home_with(&model);
    let (mut agent, mut editor) = (home.connect(), home.connect());
    let thread = long_thread(&mut agent, json!({"strategy": "model"}));
    let turn = json!({"threadId": thread, "turnId": "own"});
    agent.call("turn/open", turn.clone());

    agent.call("thread/compact/start", json!({"threadId": thread}));
    assert_eq!(agent.whole(&thread)["turns"][30]["items"][0]["summary"], "So far.");

    agent.request("thread/compact/start", json!({"threadId": thread}));
    eventually("the model is asked again", || model.requests().len() == 2);
    editor.call("turn/interrupt", turn);
    assert_eq!(editor.whole(&thread)["turns"][30]["status"], "interrupted");
}

#[test]
fn items_appended_meanwhile_are_kept_and_a_revert_discards_the_summary() {
    let wait = || Act::Http(429, "retry-after-ms: 2000\r\n".into(), json!({}));
    let model = StandIn::start("chat", [wait(), Act::text("First."), wait(), Act::text("Second.")]);
    let home = home_with(&model);
    let (mut conn, mut other) = (home.connect(), home.connect());
    let thread = long_thread(&mut conn, json!({"strategy": "model"}));

    let asked = conn.request("thread/compact", json!({"threadId": thread}));
    eventually("the model is asked", || model.requests().len() == 1);
    let turn = record(&mut other, &thread, json!([user("Meanwhile.")]))["turn"]["id"].clone();
    assert_eq!(conn.reply(asked)["result"]["compaction"]["summary"], "First.");
    assert_has(&context(&mut conn, &thread), &["First.", "Meanwhile."], &[]);

    chat(&mut conn, &thread, 30..40);
    let asked = conn.request("thread/compact", json!({"threadId": thread}));
    eventually("the model is asked again", || model.requests().len() == 3);
    other.call("thread/revert", json!({"threadId": thread, "beforeTurnId": turn}));
    assert_eq!(conn.reply(asked)["error"]["data"]["kind"], "conflict");
    assert_has(&context(&mut conn, &thread), &["step 5."], &["Second."]);
}
