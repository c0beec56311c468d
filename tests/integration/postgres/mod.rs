//! Several daemons on one PostgreSQL database.
//!
//! These run with `--ignored`, given `THREADLE_TEST_POSTGRES` and the server's programs on `PATH`.
//! `.ci/steps/30-postgres` sees to both.

mod cluster;
mod connecting;
mod failures;
mod journal;
mod live;
mod migrating;
mod moving;
mod nodes;
mod session;
mod stalls;

use self::session::Session;
use crate::harness::*;

fn node(url: &str) -> Home {
    Home::new().with_env("THREADLE_STORE", url)
}

fn record(connection: &mut Connection, thread: &str, said: &str) -> Value {
    connection
        .call("turn/record", json!({"threadId": thread, "items": [user(said), agent_says("Yes")]}))
}

fn read(connection: &mut Connection, thread: &str) -> Value {
    connection.call("thread/read", json!({"threadId": thread, "includeTurns": true}))["thread"]
        .take()
}

/// How many items a search of the whole store finds.
fn hits(connection: &mut Connection, query: &str) -> usize {
    list(&connection.call("item/search", json!({"query": query}))["data"]).len()
}

/// A new connection that is subscribed to `thread`.
fn subscriber(node: &Home, thread: &str) -> Connection {
    let mut connection = node.connect();
    connection.call("thread/resume", json!({"threadId": thread, "excludeTurns": true}));
    connection
}

/// The changes of `thread` that a subscriber hears, up to `last`.
fn hear(connection: &mut Connection, thread: &str, last: &Value) -> Vec<Value> {
    let mut heard: Vec<Value> = Vec::new();
    while heard.last().is_none_or(|change| change["params"]["seq"] != *last) {
        let mut change = connection.take(|message| {
            message["params"]["threadId"] == thread && message["params"]["seq"].is_u64()
        });
        change["emittedAtMs"].take();
        heard.push(change);
    }
    heard
}

#[track_caller]
fn assert_no_gap(changes: &[Value]) {
    let numbers: Vec<_> =
        changes.iter().map(|change| change["params"]["seq"].as_u64().unwrap()).collect();
    assert_eq!(numbers, (1..=changes.len() as u64).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn random_histories_agree_with_a_list_copying_model() {
    let database = Database::new();
    crate::model::agrees_with_the_model(&node(&database.url));
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn lists_usage_and_pruning_answer_as_on_sled() {
    for check in [
        crate::answers::lists::every_filter_gives_what_a_walk_of_all_would,
        crate::answers::usage::each_call_counts_once,
        crate::owners::prune::pruning_takes_the_matches_and_their_children,
    ] {
        let database = Database::new();
        check(&node(&database.url));
    }
}
