//! Clients that send or ask for far more than the server's memory could hold. Each process runs
//! under a cap, so one that hoards fails to allocate and dies. These move gigabytes, and run apart
//! from the rest: `cargo test -- --ignored floods`.

#![cfg(target_os = "linux")]

use std::{fs, thread, time::Duration};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::{
    harness::*,
    limits::open_turn,
    stand_in::{Act, StandIn},
};

/// Lets a process allocate `room` bytes more than it has now.
fn cap(pid: u32, room: usize) {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kib = status.split_whitespace().skip_while(|word| *word != "VmData:").nth(1).unwrap();
    let limit = Some(kib.parse::<u64>().unwrap() * 1024 + room as u64);
    let pid = Pid::from_raw(pid.try_into().unwrap());
    prlimit(pid, Resource::Data, Rlimit { current: limit, maximum: limit }).unwrap();
}

/// A daemon and a listener, each with `room` to grow.
struct Capped {
    listener: Listener,
    home: Home,
    daemon: u32,
}

impl Capped {
    fn new(room: usize) -> Self {
        Self::at(Home::new(), room)
    }

    fn at(home: Home, room: usize) -> Self {
        let listener = home.listen(&[]);
        let daemon = home.daemon_pid().unwrap().try_into().unwrap();
        cap(daemon, room);
        cap(listener.pid(), room);
        Self { listener, home, daemon }
    }

    /// A client on stdio, whose client process holds nothing, and one on a websocket.
    fn clients(&self) -> [Connection; 2] {
        let process = &mut self.home.command(&["app-server"]);
        let mut stdio = Connection::stdio_on_demand(process).initialized();
        cap(stdio.process().id(), 16 * MIB);
        [stdio, self.listener.connect()]
    }

    /// Waits until the daemon has done all that it will do unasked.
    fn wait_for_rest(&self) {
        let processor_time = || {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.daemon)).unwrap();
            stat.split(' ').skip(13).take(2).collect::<String>()
        };
        eventually("the daemon rests", || {
            let before = processor_time();
            thread::sleep(Duration::from_millis(200));
            processor_time() == before
        });
    }

    #[track_caller]
    fn assert_lives(&self) {
        assert_eq!(self.home.daemon_pid(), self.daemon.try_into().ok());
        self.listener.connect().thread_of(&["still", "here"]);
    }
}

#[track_caller]
fn assert_too_large(client: &mut Connection, cause: &str) {
    let error = client.take(|message| message.get("method").is_none())["error"].take();
    assert_eq!(error["data"]["kind"], "tooLarge", "{error}");
    assert!(text(&error["message"]).contains(cause), "{error}");
}

/// Starts a thread that takes just under 1 MiB in any reply that describes it.
fn bulky_thread(home: &Home) -> String {
    let metadata = json!({"k": "x".repeat(MIB - 1024)});
    text(&home.connect().call("thread/start", json!({"metadata": metadata}))["thread"]["id"])
}

#[test]
#[ignore = "a flood"]
fn an_endless_message_is_refused_long_before_its_end() {
    let server = Capped::new(384 * MIB);
    let [mut stdio, mut websocket] = server.clients();
    let piece = vec![b'x'; MIB];
    for _ in 0..1024 {
        stdio.send_raw(&piece);
    }
    assert_too_large(&mut stdio, "96 MiB");
    stdio.send_raw(b"\n");
    stdio.call("thread/list", json!({}));

    assert!((0..1024).any(|n| websocket.send_fragment(&piece, n == 0, false).is_err()));
    assert_too_large(&mut websocket, "96 MiB");
    assert_eq!((websocket.receive_raw(), websocket.close_code), (None, Some(1009)));
    server.assert_lives();
}

/// Each of these fits the cap as text, and would pass it as values or as a stack.
#[test]
#[ignore = "a flood"]
fn a_message_that_would_swell_when_parsed_is_refused() {
    let server = Capped::new(128 * MIB);
    let thread = server.home.connect().start_thread();
    let call = |method, member, value: &str| {
        let params = format!(r#"{{"threadId":"{thread}","{member}":{value}}}"#);
        format!("{{\"id\":0,\"method\":\"{method}\",\"params\":{params}}}\n")
    };
    let zeros = format!("[{}0]", "0,".repeat(8 * MIB));
    let floods = [
        (call("turn/record", "items", &"[".repeat(4 * MIB)), "the limit is 120"),
        (format!("[{}0]\n", "0,".repeat(4 * MIB)), "up to 10000 messages"),
        (call("turn/record", "items", &zeros), "values"),
        (call("turn/start", "input", &zeros), "values"),
    ];
    for mut client in server.clients() {
        for (message, cause) in &floods {
            client.send_raw(message.as_bytes());
            assert_too_large(&mut client, cause);
        }
        assert!(client.history(&thread).is_empty());
    }
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn a_message_takes_5_million_values_and_no_more() {
    let server = Capped::new(512 * MIB);
    let [mut client, _] = server.clients();
    let thread = server.home.connect().start_thread();
    // The envelope and the params have five members. The first message is parsed whole.
    for (items, cause) in [(5_000_000 - 5, "items in one call"), (5_000_000 - 4, "values")] {
        let params = format!(r#"{{"threadId":"{thread}","items":[{}0]}}"#, "0,".repeat(items - 1));
        let request = format!(r#"{{"id":0,"method":"turn/record","params":{params}}}"#);
        client.send_raw(format!("{request}\n").as_bytes());
        assert_too_large(&mut client, cause);
    }
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn a_call_is_checked_up_to_100_000_items_and_refused_past_that() {
    let server = Capped::new(256 * MIB);
    let [mut client, _] = server.clients();
    let thread = client.start_thread();
    // The last is malformed, which spares the test the time that storing them takes.
    let mut items = vec![agent_says("."); 99_999];
    items.push(json!({}));
    let error = client.call_err("turn/record", json!({"threadId": thread, "items": items}));
    assert!(text(&error["message"]).starts_with("items[99999]"), "{error}");
    items.push(json!({}));
    client.request("turn/record", json!({"threadId": thread, "items": items}));
    assert_too_large(&mut client, "limit of 100000");
    assert!(client.history(&thread).is_empty());
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn a_connection_makes_10_000_offers_and_no_more() {
    let server = Capped::new(128 * MIB);
    let [mut agent, _] = server.clients();
    let offer =
        |n: usize| json!({"method": "agent/attach", "id": n, "params": {"name": n.to_string()}});
    agent.send(&(0..10_000).map(offer).collect());
    assert_eq!(agent.receive_raw().unwrap().matches(r#""result""#).count(), 10_000);
    assert_eq!(agent.refusal("agent/attach", json!({"name": "one more"})), "tooLarge");
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn past_256_mib_of_replies_the_rest_of_a_batch_runs_and_is_answered_too_large() {
    let server = Capped::new(640 * MIB);
    let thread = bulky_thread(&server.home);
    let [mut client, _] = server.clients();
    let params = json!({"threadId": thread, "name": "Last"});
    let request = |method| json!({"id": 0, "method": method, "params": params});
    let mut batch = vec![request("thread/read"); 1000];
    batch.push(request("thread/name/set"));
    client.send(&json!(batch));
    let replies = std::iter::from_fn(|| client.receive_raw()).find(|it| it.starts_with('['));
    let replies = replies.expect("the batch is answered");
    let count = |part| memchr::memmem::find_iter(replies.as_bytes(), part).count();
    assert_eq!((count(r#""result""#), count("tooLarge")), (257, 744));
    assert_eq!(client.whole(&thread)["name"], "Last");
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn past_256_mib_of_pending_requests_the_rest_are_answered_busy() {
    let model = StandIn::start("responses", [Act::Hang("So far")]);
    // What hangs stays pending, so each client gets a server of its own.
    for transport in 0..2 {
        let home = model.env().into_iter().fold(Home::new(), |home, (k, v)| home.with_env(k, v));
        let server = Capped::at(home, 384 * MIB);
        let client = &mut server.clients()[transport];
        let thread = client.start_thread();
        for prompt in ["First", &"A long prompt. ".repeat(500), "Last"] {
            let items = [user(prompt), agent_says("Done.")];
            client.call("turn/record", json!({"threadId": thread, "items": items}));
        }
        let hanging = json!({"threadId": thread, "strategy": "model", "keepRecentTokens": 50});
        client.request("thread/compact", hanging);
        eventually("the model is asked for a summary", || model.requests().len() > transport);

        let params = format!(r#"{{"threadId":"{thread}","x":"{}"}}"#, "x".repeat(MIB - 100));
        for id in 1000..1512 {
            let request = format!(r#"{{"id":{id},"method":"thread/read","params":{params}}}"#);
            client.send_raw(format!("{request}\n").as_bytes());
        }
        let first = client.take(|message| message.get("method").is_none());
        assert_eq!((&first["id"], &first["error"]["data"]["kind"]), (&json!(1255), &json!("busy")));
        assert_eq!(client.reply(1511)["error"]["data"]["kind"], "busy");
        server.assert_lives();
    }
}

#[test]
#[ignore = "a flood"]
fn a_client_that_reads_no_reply_only_waits() {
    let server = Capped::new(384 * MIB);
    let thread = bulky_thread(&server.home);
    let mut clients = server.clients();
    for client in &mut clients {
        // Requests on a thread run one after another, and those on none side by side.
        for _ in 0..500 {
            client.request("thread/read", json!({"threadId": thread}));
            client.request("thread/list", json!({}));
        }
    }
    server.wait_for_rest();
    for client in &mut clients {
        for _ in 0..64 {
            assert!(client.receive_raw().unwrap()[..100].contains(r#""result""#));
        }
    }
    server.assert_lives();
}

#[test]
#[ignore = "a flood"]
fn subscribers_that_read_too_slowly_are_dropped_and_told_how_to_catch_up() {
    // A buffer that grew by doubling counts in full, though half of it is never touched.
    let server = Capped::new(640 * MIB);
    let deaf = json!({"optOutNotificationMethods": ["item/plan/delta"]});
    let mut agent = server.home.open().initialized_with(deaf);
    let (thread, turn) = open_turn(&mut agent);
    let mut editors = server.clients();
    for editor in &mut editors {
        editor.call("thread/resume", json!({"threadId": thread}));
    }
    let delta =
        json!({"threadId": thread, "turnId": turn, "itemId": "p", "delta": "x".repeat(MIB)});
    let delta = format!("{}\n", json!({"method": "item/plan/delta", "params": delta}));
    for _ in 0..96 {
        for _ in 0..8 {
            agent.send_raw(delta.as_bytes());
        }
        // They never stall, so it is the size of their backlog that ends them.
        editors.iter_mut().for_each(|editor| drop(editor.receive_raw()));
    }
    agent.call("turn/close", json!({"threadId": thread, "turnId": turn}));

    // The websocket first, since its closing frame waits for only a few seconds.
    for editor in editors.iter_mut().rev() {
        while editor.receive_raw().is_some() {}
    }
    let [mut stdio, websocket] = editors;
    let process = stdio.exited();
    assert!(process.code == 1 && process.stderr.contains("afterSeq"), "{process:?}");
    assert_eq!(websocket.close_code, Some(1013));
    server.assert_lives();
}
