//! An agent that runs its own loop, and writes down what happens.

use crate::harness::*;

fn append(thread: &str, items: Value) -> Value {
    json!({"threadId": thread, "turnId": "t", "items": items})
}

fn open(client: &mut Connection) -> String {
    let thread = client.start_thread();
    client.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    thread
}

#[test]
fn subscribers_hear_a_recorded_turn_as_a_live_one_with_one_seq_a_change() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.drain();
    let usage = json!({"inputTokens": 5, "outputTokens": 2});
    let recorded = client.call(
        "turn/record",
        json!({"threadId": thread, "items": [user("Hi"), agent_says("Hello")], "usage": usage}),
    );
    let told: Vec<_> = client
        .drain()
        .iter()
        .map(|told| format!("{} {}", text(&told["method"]), told["params"]["seq"]))
        .collect();
    let expected = [
        "thread/status/changed null",
        "turn/started 1",
        "item/started null",
        "item/completed 2",
        "item/started null",
        "item/completed 3",
        "thread/tokenUsage/updated 4",
        "thread/status/changed null",
        "turn/completed 5",
    ];
    assert_eq!(told, expected);
    assert_eq!(
        (&recorded["seq"], &recorded["turn"]),
        (&json!(5), &client.whole(&thread)["turns"][0])
    );
}

#[test]
fn two_stdio_agents_and_a_websocket_editor_share_one_home() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut editor = listener.connect();
    let mut agents = [home.connect(), home.connect()];
    let threads = agents.each_mut().map(open);
    for thread in &threads {
        editor.call("thread/resume", json!({"threadId": thread}));
    }
    for (agent, thread) in agents.iter_mut().zip(&threads) {
        agent.call("item/append", append(thread, json!([agent_says(thread)])));
        let heard = editor.wait_for("item/completed");
        assert_eq!((&heard["threadId"], &heard["item"]["text"]), (&json!(thread), &json!(thread)));
    }
}

#[test]
fn what_goes_in_comes_out() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let items = [
        r#"{"type":"agentMessage","id":"a","text":"nul\u0000","extra":{"big":123456789012345678901234567890,"e":1.50}}"#,
        r#"{"id":"b","type":"fromTheFuture","z":1,"a":[null]}"#,
        r#"{"type":"custom","id":"c","kind":"todo","data":{"n":18446744073709551616}}"#,
    ]
    .join(",");
    client.send_raw(format!("{{\"id\":\"w\",\"method\":\"turn/record\",\"params\":{{\"threadId\":\"{thread}\",\"items\":[{items}]}}}}\n").as_bytes());
    client.take(|message| message["id"] == "w");
    home.kill_daemon();

    let mut client = home.connect();
    client.request("thread/read", json!({"threadId": thread, "includeTurns": true}));
    assert!(client.receive_raw().unwrap().contains(&items));

    let mut plain = home.open().initialized_with(json!({}));
    assert_eq!(plain.history(&thread), ["nul\0"]);
    let refused = plain.call_err(
        "turn/record",
        json!({"threadId": thread, "items": [{"type": "custom", "kind": "k"}]}),
    );
    assert!(text(&refused["message"]).contains("extendedItems"));
}

#[test]
fn a_malformed_item_is_named_and_nothing_of_its_turn_is_stored() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    for (item, cause) in [
        (
            json!({"type": "agentMessage", "text": 7}),
            "items[1]: agentMessage item: text: invalid type",
        ),
        (json!({"text": "hi"}), "items[1]: missing field `type`"),
        (json!({"type": "plan", "text": "", "id": "x".repeat(257)}), "256 bytes"),
    ] {
        let error = client
            .call_err("turn/record", json!({"threadId": thread, "items": [user("fine"), item]}));
        assert!(text(&error["message"]).contains(cause), "{error}");
        assert_eq!(error["code"], -32602);
    }
    assert_eq!(client.whole(&thread)["seq"], 0);
}

#[test]
fn a_retry_changes_nothing_even_after_a_crash() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let record =
        json!({"threadId": thread, "turnId": "r", "items": [user("no id")], "expectedSeq": 0});
    let recorded = client.call("turn/record", record.clone());
    client.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    let by_id = append(&thread, json!([with_id(agent_says("one"))]));
    let mut by_receipt = append(&thread, json!([agent_says("two"), agent_says("two")]));
    by_receipt["appendId"] = json!("1");
    let appended = [&by_id, &by_receipt]
        .map(|params| client.call("item/append", params.clone())["itemIds"].take());
    home.kill_daemon();

    let mut client = home.connect();
    let before = client.whole(&thread);
    assert_eq!(client.call("turn/record", record)["turn"], recorded["turn"]);
    assert_eq!(
        [&by_id, &by_receipt]
            .map(|params| client.call("item/append", params.clone())["itemIds"].take()),
        appended
    );

    by_receipt["items"] = json!([agent_says("other")]);
    assert_eq!(client.refusal("item/append", by_receipt), "conflict");
    assert_eq!(
        client.refusal(
            "turn/record",
            json!({"threadId": thread, "turnId": "r", "items": [user("other")]})
        ),
        "conflict"
    );
    assert_eq!(
        client.refusal("turn/record", json!({"threadId": thread, "items": [], "expectedSeq": 0})),
        "conflict"
    );
    assert_eq!(client.whole(&thread), before);
}

#[test]
fn an_item_in_progress_is_completed_in_its_place() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = open(&mut client);
    let command = |status| json!({"type": "commandExecution", "id": "c", "command": "make", "status": status});
    client.call(
        "item/append",
        append(&thread, json!([command("inProgress"), agent_says("meanwhile")])),
    );
    assert_eq!(
        client.call("thread/context", json!({"threadId": thread}))["pendingToolCalls"],
        json!(["c"])
    );
    let seq = client.call("item/append", append(&thread, json!([command("failed")])))["seq"].take();
    assert_eq!(
        client.call("item/append", append(&thread, json!([command("inProgress")])))["seq"],
        seq
    );
    assert_eq!(
        client.refusal("item/append", append(&thread, json!([command("completed")]))),
        "conflict"
    );
    let items = client.whole(&thread)["turns"][0]["items"].take();
    assert_eq!((list(&items).len(), &items[0]["status"]), (2, &json!("failed")));
}

#[test]
fn a_turn_has_one_owner_and_is_interrupted_when_that_one_goes() {
    let home = Home::new();
    let (mut first, mut second) = (home.connect(), home.connect());
    let thread = open(&mut first);
    let turn = json!({"threadId": thread, "turnId": "t"});
    first.call("item/append", append(&thread, json!([agent_says("kept")])));
    second.call("thread/resume", json!({"threadId": thread}));
    assert_eq!(second.refusal("item/append", append(&thread, json!([user("no")]))), "conflict");
    assert_eq!(second.refusal("turn/close", turn.clone()), "conflict");
    assert_eq!(second.refusal("turn/open", json!({"threadId": thread})), "conflict");

    drop(first);
    assert_eq!(second.wait_for("turn/completed")["turn"]["status"], "interrupted");
    second.call("turn/open", turn.clone());
    second.call("item/append", append(&thread, json!([agent_says("continued")])));
    assert_eq!(second.call("turn/close", turn.clone()), second.call("turn/close", turn));
    assert_eq!(second.history(&thread), ["kept", "continued"]);
    assert_eq!(second.whole(&thread)["turnCount"], 1);
}

#[test]
fn a_detached_turn_outlives_its_connection_and_the_server() {
    let home = Home::new();
    let thread = home.connect().start_thread();
    home.connect().call("turn/open", json!({"threadId": thread, "turnId": "t", "detached": true}));
    home.kill_daemon();
    home.connect().call("item/append", append(&thread, json!([user("later")])));
    let closed = home.connect().call(
        "turn/close",
        json!({"threadId": thread, "turnId": "t", "error": {"message": "no luck"}}),
    );
    assert_eq!(
        (&closed["turn"]["status"], &closed["turn"]["error"]["message"]),
        (&json!("failed"), &json!("no luck"))
    );
}

#[test]
fn injected_items_are_in_the_context_and_not_in_the_history() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a"]);
    let note = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "note"}]});
    client.call("thread/inject_items", json!({"threadId": thread, "items": [note]}));
    assert_eq!(client.history(&thread), ["a?", "a."]);
    assert_eq!(client.context_gist(&thread), ["a?", "a.", "note"]);
}

#[test]
fn the_context_extends_until_its_earlier_part_changes() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    let seq = client.exchange(&thread, "a")["seq"].take();
    client.exchange(&thread, "b");
    let since = |client: &mut Connection| {
        let context = client.call("thread/context", json!({"threadId": thread, "afterSeq": seq}));
        (list(&context["items"]).iter().map(gist).collect::<String>(), context["reset"] == true)
    };
    assert_eq!(since(&mut client), ("b?b.".to_owned(), false));
    client.call("thread/revert", json!({"threadId": thread, "beforeTurnId": "b"}));
    assert_eq!(since(&mut client), ("a?a.".to_owned(), true));
}
