//! `kill -9`, a power cut and a full disk. `KILL_ROUNDS=250` runs the long forms of the first. Some
//! of the others mount a file system, which takes root: `cargo test -- --ignored needs_root`.

mod load;
mod needs_root;
mod phases;
mod refused_writes;

use std::{fs, process::Command};

use rustix::process::{Pid, Signal, kill_process};

use self::load::{Ledger, audit, crash_under_load};
use crate::harness::*;

fn kill_rounds(default: usize) -> usize {
    std::env::var("KILL_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

fn run(command: &mut Command) {
    let ran = Ran::of(command);
    assert_eq!(ran.code, 0, "{command:?}: {}", ran.stderr);
}

fn daemon_of(home: &Home) -> Pid {
    home.daemon_pid().and_then(Pid::from_raw).unwrap()
}

/// Records a turn, or gives the error.
fn record(client: &mut Connection, thread: &str, said: &str) -> Result<(), Value> {
    let params = json!({"threadId": thread, "items": [agent_says(said)]});
    let request = client.request("turn/record", params);
    client.reply(request).get("error").map_or(Ok(()), |error| Err(error.clone()))
}

#[test]
fn every_acknowledged_write_survives_kill_9_under_load() {
    let rounds = kill_rounds(3);
    let rounds: Vec<usize> = (0..rounds).collect();
    // A store takes ten crashes, so that checking it stays quick.
    for rounds in rounds.chunks(10) {
        let (home, mut all) = (Home::new(), Ledger::new());
        for &round in rounds {
            let ledger = crash_under_load(&home, round);
            audit(&home, &ledger);
            all.extend(ledger);
        }
        audit(&home, &all);
    }
}

#[test]
fn a_vacuum_that_is_killed_loses_nothing_and_leaves_nothing_behind() {
    let home = Home::new();
    let said = noise(0, 4 * MIB);
    let mut client = home.connect();
    let thread = client.start_thread();
    client.call("thread/unsubscribe", json!({"threadId": thread}));
    record(&mut client, &thread, &said).unwrap();
    let generations = || {
        let files = fs::read_dir(home.data.join("store")).unwrap().flatten();
        files.filter(|file| file.path().is_dir()).count()
    };
    let daemon = daemon_of(&home);
    eventually("a vacuum is caught with its copy half made", || {
        client.request("store/vacuum", json!({}));
        generations() == 2
    });
    kill_process(daemon, Signal::KILL).unwrap();
    eventually("the daemon is dead", || !home.is_owned());

    assert!(home.connect().history(&thread) == [said]);
    assert_eq!(generations(), 1);
    home.ok(&["verify"]);
}

#[test]
fn a_write_that_sled_has_taken_only_a_part_of_is_whole_after_kill_9() {
    const ITEMS: usize = 8000;
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    client.call("thread/unsubscribe", json!({"threadId": thread}));
    let daemon = daemon_of(&home);
    client.call("turn/record", json!({"threadId": thread, "items": vec![agent_says("x"); ITEMS]}));
    let log = home.data.join("store/sled.1/db");
    eventually("sled is well into it", || fs::metadata(&log).unwrap().len() > 2 << 20);
    kill_process(daemon, Signal::KILL).unwrap();
    eventually("the daemon is dead", || !home.is_owned());

    assert_eq!(home.connect().history(&thread).len(), ITEMS);
    home.ok(&["verify"]);
}

#[test]
fn after_kill_9_an_open_turn_reads_interrupted_and_the_context_is_the_same() {
    let home = Home::new();
    let mut client = home.connect();
    let thread = client.start_thread();
    for _ in 0..6 {
        client.call("turn/record", json!({"threadId": thread, "items": [user("More"), agent_says(&"Words. ".repeat(200))]}));
    }
    let (full, before) =
        (client.context_gist(&thread), client.whole(&thread)["turns"][5]["id"].take());
    assert!(client.call("thread/compact", json!({"threadId": thread, "targetTokens": 700}))["compaction"].is_object());
    client.call("turn/open", json!({"threadId": thread, "turnId": "t"}));
    let call =
        |id| json!({"type": "dynamicToolCall", "id": id, "tool": "look", "status": "inProgress"});
    let seq = client.call(
        "item/append",
        json!({"threadId": thread, "turnId": "t", "items": [call("one"), call("two")]}),
    )["seq"]
        .take();
    let context = |client: &mut Connection| {
        let mut context =
            client.call("thread/context", json!({"threadId": thread, "format": "anthropic"}));
        context["seq"].take();
        context
    };
    let expected = context(&mut client);
    home.kill_daemon();

    let mut client = home.connect();
    let read = client.whole(&thread);
    let last = list(&read["turns"]).last().unwrap();
    assert_eq!(
        (&last["status"], &last["completedAt"], list(&last["items"]).len()),
        (&json!("interrupted"), &Value::Null, 2)
    );
    assert!(read["seq"].as_u64() > seq.as_u64());
    assert_eq!(
        (context(&mut client), &expected["pendingToolCalls"]),
        (expected.clone(), &json!(["one", "two"]))
    );
    let fork = client.fork_of(&thread, json!({"lastTurnId": before}));
    assert_eq!(client.context_gist(&fork), full);
}
