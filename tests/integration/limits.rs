//! Large messages, many messages, and clients that do not keep up.

use crate::{
    harness::*,
    stand_in::{Act, StandIn},
};

const MIB: usize = 1 << 20;

/// A request of a little more than `size` bytes.
fn padded(size: usize) -> Vec<u8> {
    let padding = "x".repeat(size);
    format!("{{\"id\":1000,\"method\":\"thread/list\",\"params\":{{\"x\":\"{padding}\"}}}}\n")
        .into()
}

fn open_turn(agent: &mut Connection) -> (String, Value) {
    let thread = agent.start_thread();
    let turn = agent.call("turn/open", json!({"threadId": thread}))["turn"]["id"].clone();
    (thread, turn)
}

#[test]
fn an_oversized_message_is_refused_before_its_end_and_the_connection_goes_on() {
    let home = Home::new();
    let mut client = home.connect();
    let message = padded(97 * MIB);
    let (most, end) = message.split_at(message.len() - 10);
    client.send_raw(most);
    let error = client.reply(1000)["error"].take();
    assert_eq!(error["data"]["kind"], "tooLarge");
    assert!(text(&error["message"]).contains("96 MiB"));
    client.send_raw(end);
    client.start_thread();
    assert!(client.drain().iter().all(|message| message.get("error").is_none()));
}

#[test]
fn a_websocket_takes_64_mib_and_survives_a_message_over_the_limit() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut client = listener.connect();
    client.send_raw(&padded(97 * MIB));
    assert_eq!(client.reply(1000)["error"]["data"]["kind"], "tooLarge");
    client.send_raw(&padded(64 * MIB));
    assert!(client.reply(1000)["result"].is_object());
}

#[test]
fn an_overlong_batch_is_refused_whole() {
    let home = Home::new();
    let mut client = home.connect();
    client.send(&json!(vec![json!({"id": 1, "method": "thread/start"}); 10_001]));
    assert_eq!(client.receive()["error"]["data"]["kind"], "tooLarge");
    assert_eq!(client.call("thread/list", json!({}))["data"], json!([]));
}

#[test]
fn more_requests_than_may_be_pending_keep_their_order_and_are_answered_at_the_end_of_input() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = agent.call("thread/start", json!({"ephemeral": true}))["thread"]["id"].clone();
    let name = |n: usize| json!({"threadId": thread, "name": n.to_string()});
    let requests: Vec<_> = (0..1500).map(|n| agent.request("thread/name/set", name(n))).collect();
    let read = agent.request("thread/read", json!({"threadId": thread}));
    assert_eq!(agent.close().code, 0);

    let mut next_reply = || loop {
        let message = agent.receive();
        if message.get("id").is_some() {
            break message;
        }
    };
    for id in requests {
        let reply = next_reply();
        assert!(reply["id"] == id && reply["result"].is_object(), "{reply}");
    }
    let last = next_reply();
    assert_eq!((&last["id"], &last["result"]["thread"]["name"]), (&json!(read), &json!("1499")));
}

#[test]
fn a_stalled_subscriber_is_dropped_and_holds_up_nobody() {
    const DELTAS: usize = 40;
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut agent =
        home.open().initialized_with(json!({"optOutNotificationMethods": ["item/plan/delta"]}));
    let (thread, turn) = open_turn(&mut agent);
    let (mut healthy, mut stalled) = (home.connect(), listener.connect());
    for editor in [&mut healthy, &mut stalled] {
        editor.call("thread/resume", json!({"threadId": thread}));
    }

    let delta =
        json!({"threadId": thread, "turnId": turn, "itemId": "p", "delta": "x".repeat(MIB)});
    let delta = format!("{}\n", json!({"method": "item/plan/delta", "params": delta}));
    for _ in 0..DELTAS {
        agent.send_raw(delta.as_bytes());
    }
    agent.call("turn/close", json!({"threadId": thread, "turnId": turn}));
    let heard = |editor: &mut Connection| {
        let lines = std::iter::from_fn(|| editor.receive_raw());
        lines
            .take_while(|line| line.len() > MIB || !line.contains("turn/completed"))
            .filter(|line| line.len() > MIB)
            .count()
    };
    assert_eq!(heard(&mut healthy), DELTAS);

    let log = || std::fs::read_to_string(home.data.join("daemon.log")).unwrap();
    eventually("the stalled client is dropped", || log().contains("dropped a client"));
    assert!(heard(&mut stalled) < DELTAS);
    assert_eq!(stalled.receive_raw(), None);
    healthy.call("thread/read", json!({"threadId": thread}));
}

#[test]
fn a_request_that_hangs_holds_up_neither_other_threads_nor_an_interrupt() {
    let model = StandIn::start("responses", [Act::Hang("So far")]);
    let home = Home::new();
    let mut agent =
        Connection::stdio(home.command(&["app-server"]).envs(model.env())).initialized();
    let slow = agent.start_thread();
    for prompt in ["First", &"A long prompt. ".repeat(500), "Last"] {
        agent.call(
            "turn/record",
            json!({"threadId": slow, "items": [user(prompt), agent_says("Done.")]}),
        );
    }
    let turn = agent.call("turn/open", json!({"threadId": slow}))["turn"]["id"].clone();
    agent.request(
        "thread/compact",
        json!({"threadId": slow, "strategy": "model", "keepRecentTokens": 50}),
    );
    eventually("the model is asked for a summary", || !model.requests().is_empty());

    let other = agent.start_thread();
    agent.call("turn/record", json!({"threadId": other, "items": [user("Hi")]}));

    // With the compaction, the last of these is one more than may be pending.
    let behind: Vec<_> =
        (0..1024).map(|_| agent.request("thread/read", json!({"threadId": slow}))).collect();
    let first_reply = agent.take(|message| message.get("id").is_some());
    assert_eq!(first_reply["id"], behind[1023]);
    assert_eq!(first_reply["error"]["data"]["kind"], "busy");
    agent.call("turn/interrupt", json!({"threadId": slow, "turnId": turn}));
}

#[test]
fn a_write_that_was_sent_outlives_its_connection() {
    let home = Home::new();
    let mut reader = home.connect();
    let thread = reader.start_thread();
    let mut writer = home.connect();
    for prompt in ["one", "two", "three"] {
        writer.request("turn/record", json!({"threadId": thread, "items": [user(prompt)]}));
    }
    // Once this is answered, the server has read the writes before it.
    writer.call("thread/loaded/list", json!({}));
    drop(writer);
    for _ in 0..3 {
        assert_eq!(reader.wait_for("turn/completed")["turn"]["status"], "completed");
    }
}
