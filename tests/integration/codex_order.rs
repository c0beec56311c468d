//! Replies and notifications come in the order that Codex sends them.

use crate::harness::*;

/// What a request brings, in order: `reply`, a status, or a notification's method.
#[track_caller]
fn heard(client: &mut Connection, method: &str, params: Value) -> Vec<String> {
    client.drain();
    client.request(method, params);
    let name = |message: &Value| match message["method"].as_str() {
        None => message.get("error").map_or("reply".to_owned(), Value::to_string),
        Some("thread/status/changed") => text(&message["params"]["status"]["type"]),
        Some(method) => method.to_owned(),
    };
    let mut names = vec![];
    while names.last().is_none_or(|last: &String| last != "reply") {
        names.push(name(&client.receive()));
    }
    names.extend(client.drain().iter().map(name));
    names
}

#[test]
fn archive_and_delete_end_the_turn_and_unload_before_they_reply() {
    let home = Home::new();
    let mut client = home.connect();
    for (method, news) in
        [("thread/archive", "thread/archived"), ("thread/delete", "thread/deleted")]
    {
        let thread = json!({"threadId": client.start_thread()});
        client.call("turn/open", thread.clone());
        client.wait_for("turn/started");
        let heard = heard(&mut client, method, thread);
        assert_eq!(heard, ["idle", "turn/completed", "notLoaded", "reply", news]);
    }
}

#[test]
fn a_cold_resume_reports_the_usage_after_its_reply() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = agent.start_thread();
    let usage = json!({"inputTokens": 7, "totalTokens": 7});
    agent.call("turn/record", json!({"threadId": thread, "items": [user("Hi")], "usage": usage}));
    home.kill_daemon();

    let mut editor = home.connect();
    editor.call("thread/resume", json!({"threadId": thread}));
    assert_eq!(editor.receive()["params"]["status"]["type"], "idle");
    let report = editor.wait_for("thread/tokenUsage/updated");
    assert_eq!(report["tokenUsage"]["total"]["inputTokens"], 7);
    assert_eq!(report.get("seq"), None, "it must not pass for a second change");
}
