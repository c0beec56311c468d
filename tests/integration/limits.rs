//! Large messages, many messages, and clients that do not keep up.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{
    harness::*,
    stand_in::{Act, StandIn},
};

/// A request of exactly `size` bytes, with no line feed.
fn padded(size: usize) -> Vec<u8> {
    let (start, end) = (r#"{"id":1000,"method":"thread/list","params":{"x":""#, r#""}}"#);
    [start, &"x".repeat(size - start.len() - end.len()), end].concat().into()
}

pub fn open_turn(agent: &mut Connection) -> (String, Value) {
    let thread = agent.start_thread();
    let turn = agent.call("turn/open", json!({"threadId": thread}))["turn"]["id"].clone();
    (thread, turn)
}

#[test]
fn an_oversized_message_is_refused_before_its_end_and_the_connection_goes_on() {
    let home = Home::new();
    let mut client = home.connect();
    client.send_raw(&padded(96 * MIB + 1));
    let error = client.reply(1000)["error"].take();
    assert_eq!(error["data"]["kind"], "tooLarge");
    assert!(text(&error["message"]).contains("96 MiB"));
    client.send_raw(b"and its end\n");
    client.start_thread();
    assert!(client.drain().iter().all(|message| message.get("error").is_none()));
}

#[test]
fn a_websocket_takes_96_mib_survives_twice_that_and_closes_past_it() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut client = listener.connect();
    let longest = padded(192 * MIB);
    client.send_raw(&longest);
    assert_eq!(client.reply(1000)["error"]["data"]["kind"], "tooLarge");
    client.send_raw(&padded(96 * MIB));
    assert!(client.reply(1000)["result"].is_object());

    // The server hangs up as soon as it has read the frame's length.
    assert!(client.try_send_raw(&[&longest[..], b" "].concat()).is_err());
    assert_eq!(client.receive()["error"]["data"]["kind"], "tooLarge");
    assert_eq!((client.receive_raw(), client.close_code), (None, Some(1009)));
}

#[test]
fn an_item_nested_to_the_limit_reads_back_and_a_deeper_one_is_refused() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    // The request, its params, the items and the item are four levels.
    let data = (4..120).fold(json!("core"), |inner, _| json!([inner]));
    let turn = |data| json!({"threadId": thread, "items": [{"type": "custom", "kind": "k", "data": data}]});
    client.call("turn/record", turn(data.clone()));
    assert_eq!(client.whole(&thread)["turns"][0]["items"][0]["data"], data);
    assert_eq!(client.refusal("turn/record", turn(json!([data]))), "tooLarge");
}

#[test]
fn a_batch_takes_10_000_messages_and_a_longer_one_is_refused_whole() {
    let home = Home::new();
    let mut client = home.connect();
    client.send(&json!(vec![json!({"id": 1, "method": "thread/start"}); 10_001]));
    assert_eq!(client.receive()["error"]["data"]["kind"], "tooLarge");
    assert_eq!(client.call("thread/list", json!({}))["data"], json!([]));

    client.send(&json!(vec![json!({"id": 1, "method": "skills/list"}); 10_000]));
    assert_eq!(client.receive_raw().unwrap().matches(r#""result""#).count(), 10_000);
}

#[test]
fn each_field_takes_its_limit_and_not_a_byte_more() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a"]);
    type Params = fn(&str) -> Value;
    let fields: [(_, Params, _, _); 6] = [
        ("turn/record", |id| json!({"turnId": id, "items": [user("Hi")]}), 256, "invalidParams"),
        ("turn/record", |id| json!({"items": [with_id(user(id))]}), 256, "invalidParams"),
        ("thread/start", |key| json!({"externalId": key}), 1024, "invalidParams"),
        ("thread/name/set", |name| json!({"name": name}), 4096, "tooLarge"),
        ("item/annotate", |label| json!({"itemId": "a.", "label": label}), 4096, "tooLarge"),
        // As JSON, the object is eight bytes longer than its value.
        ("thread/start", |value| json!({"metadata": {"k": &value[8..]}}), MIB, "tooLarge"),
    ];
    for (method, params, limit, kind) in fields {
        let [fitting, over] = [limit, limit + 1].map(|bytes| {
            let mut params = params(&"x".repeat(bytes));
            params["threadId"] = json!(thread);
            params
        });
        client.call(method, fitting);
        let error = client.call_err(method, over);
        assert_eq!(error["data"]["kind"], kind, "{method}");
        assert!(text(&error["message"]).contains(&format!("{limit} bytes")), "{error}");
    }
}

#[test]
fn a_page_holds_100_entries_however_many_are_asked_for() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.call("turn/record", json!({"threadId": thread, "items": vec![user("Hi"); 101]}));
    let page = client.call("thread/items/list", json!({"threadId": thread, "limit": u32::MAX}));
    assert_eq!(list(&page["data"]).len(), 100);
    assert!(page["nextCursor"].is_string());
}

#[test]
fn a_home_takes_4096_connections_and_another_when_one_closes() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.current.max(Some(8192)), ..files })
        .unwrap();
    let home = Home::new();
    let listener = home.listen(&[]);
    // Thousands of client processes are too many. This is what one says to the daemon.
    let process = |_| {
        let mut socket = UnixStream::connect(home.data.join("daemon.sock")).unwrap();
        let hello = json!({"version": "0.0.1", "wish": {"serve": {"door": {"cwd": "/"}}}});
        socket.write_all(format!("{hello}\n").as_bytes()).unwrap();
        let greeting = BufReader::new(&socket).lines().next().unwrap().unwrap();
        assert!(greeting.contains("welcome"), "{greeting}");
        socket
    };
    // The listener holds one connection of its own.
    let mut processes: Vec<_> = (2..4096).map(process).collect();
    let mut last = listener.connect();

    assert!(home.fails(1, &["list"]).contains("4096 connections"));
    assert_eq!(listener.open(&[]).err(), Some(503));
    last.start_thread();
    processes.pop();
    eventually("there is room again", || home.run(&["list"]).code == 0);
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
    assert_eq!((stalled.receive_raw(), stalled.close_code), (None, Some(1013)));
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
