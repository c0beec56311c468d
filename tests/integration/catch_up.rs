//! Subscribers that lose their connection, join late or fall behind.

use std::collections::BTreeMap;

use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::harness::*;

/// What a subscriber makes of the notifications that it gets.
#[derive(Debug, Default, Clone, PartialEq)]
struct Screen {
    /// Each durable change, as its method and params.
    changes: Vec<(Value, Value)>,
    /// The text so far of each unfinished item.
    streaming: BTreeMap<String, String>,
}

impl Screen {
    fn seq(&self) -> usize {
        self.changes.len()
    }

    fn take_in(&mut self, thread: &str, messages: Vec<Value>) {
        for mut message in
            messages.into_iter().filter(|message| message["params"]["threadId"] == thread)
        {
            let (method, params) = (message["method"].take(), message["params"].take());
            match method.as_str().unwrap() {
                "item/started" => {
                    drop(self.streaming.insert(text(&params["item"]["id"]), String::new()))
                }
                "item/completed" => drop(self.streaming.remove(&text(&params["item"]["id"]))),
                "item/agentMessage/delta" => {
                    *self.streaming.get_mut(&text(&params["itemId"])).unwrap() +=
                        &text(&params["delta"])
                }
                _ => {}
            }
            if !params["seq"].is_null() {
                assert_eq!(params["seq"], self.seq() + 1, "a gap or a duplicate");
                self.changes.push((method, params));
            }
        }
    }
}

/// What the agent does for one item: a message in so many deltas, or for 0 a command.
fn acts_for(index: usize, deltas: usize) -> Vec<(&'static str, Value)> {
    let id = format!("item{index}");
    if deltas == 0 {
        let command = |status| json!({"items": [{"type": "commandExecution", "id": id, "command": "ls", "status": status}]});
        return vec![("item/append", command("inProgress")), ("item/append", command("completed"))];
    }
    let message = |text: String| json!({"type": "agentMessage", "id": id, "text": text});
    let mut acts = vec![("item/started", json!({"item": message(String::new())}))];
    acts.extend(
        (0..deltas).map(|_| ("item/agentMessage/delta", json!({"itemId": id, "delta": "la"}))),
    );
    acts.push((
        "item/append",
        json!({"items": [message("la".repeat(deltas))], "usage": {"outputTokens": deltas}}),
    ));
    acts
}

#[test]
fn a_subscriber_cut_off_at_any_point_ends_up_with_what_an_uninterrupted_one_saw() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let config =
        Config { cases: 4, max_shrink_iters: 16, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let turns = (proptest::collection::vec(0..4_usize, 2..4), any::<[u8; 32]>());
    let outcome = runner.run(&turns, |(items, absences)| {
        let mut acts = vec![("turn/open", json!({}))];
        acts.extend(items.iter().enumerate().flat_map(|(index, deltas)| acts_for(index, *deltas)));
        acts.push(("turn/close", json!({})));
        let mut agent = listener.connect();
        let thread = agent.start_thread();
        let mut steady = Screen::default();
        // One subscriber is cut off before each act, with the screen of that moment, and stays
        // away for a few acts.
        let mut absent: Vec<(usize, Screen)> = Vec::new();
        let mut returned: Vec<(Connection, Screen)> = Vec::new();
        let last = acts.len() - 1;
        for (index, (method, mut params)) in acts.into_iter().enumerate() {
            absent.push(((index + usize::from(absences[index] % 4)).min(last), steady.clone()));
            (params["threadId"], params["turnId"]) = (json!(thread), json!("t"));
            if matches!(method, "item/started" | "item/agentMessage/delta") {
                agent.notify(method, params);
            } else {
                agent.request(method, params);
            }
            // These resume while the act is still on its way.
            for (_, screen) in absent.extract_if(.., |(back_at, _)| *back_at == index) {
                let mut subscriber = listener.connect();
                let resumed = subscriber
                    .call("thread/resume", json!({"threadId": thread, "afterSeq": screen.seq()}));
                assert_eq!(
                    (&resumed["resync"], &resumed["thread"]["turns"]),
                    (&json!(false), &json!([]))
                );
                returned.push((subscriber, screen));
            }
            let settled = |client: &mut Connection| {
                client.call("thread/resume", json!({"threadId": thread, "excludeTurns": true}));
                client.drain()
            };
            steady.take_in(&thread, settled(&mut agent));
            for (subscriber, screen) in &mut returned {
                screen.take_in(&thread, settled(subscriber));
                assert_eq!(*screen, steady);
            }
        }
        assert_eq!(steady.changes.last().unwrap().0, "turn/completed");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn every_kind_of_change_replays_after_a_restart() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.thread_of(&["a", "b"]);
    for (method, mut params) in [
        ("thread/name/set", json!({"name": "n"})),
        ("thread/goal/set", json!({"objective": "o"})),
        ("thread/goal/clear", json!({})),
        ("thread/settings/update", json!({"model": "m"})),
        ("item/annotate", json!({"itemId": "a?", "pinned": true})),
        ("thread/inject_items", json!({"items": [{"role": "user", "content": "x"}]})),
        ("thread/revert", json!({"beforeTurnId": "b"})),
        ("thread/checkout", json!({"itemId": "b?"})),
    ] {
        params["threadId"] = json!(thread);
        client.call(method, params);
    }
    let (mut live, mut replayed) = (Screen::default(), Screen::default());
    live.take_in(&thread, client.drain());
    home.kill_daemon();

    let mut client = home.connect();
    client.call("thread/resume", json!({"threadId": thread, "afterSeq": 0}));
    client.call("thread/resume", json!({"threadId": thread}));
    replayed.take_in(&thread, client.drain());
    assert_eq!((replayed.seq(), &replayed), (16, &live));

    let lost = client.call("thread/resume", json!({"threadId": thread, "afterSeq": 99}));
    assert_eq!((&lost["resync"], list(&lost["thread"]["turns"]).len()), (&json!(true), 2));
}
