//! What waits for a lock holds up nothing else.

use super::*;

fn start_writing(home: &Home, thread: &str) -> (Connection, u64) {
    let mut writer = home.connect();
    let request =
        writer.request("turn/record", json!({"threadId": thread, "items": [user("Late")]}));
    (writer, request)
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn writers_that_wait_for_locks_hold_up_no_read_and_no_other_thread() {
    let database = Database::new();
    let home = node(&format!("{}&pool_size=4", database.url));
    let (mut client, mut other_node) = (home.connect(), Session::new(&database.url));
    let locked = [(); 6].map(|()| client.thread_of(&["a"]));
    for id in &locked {
        other_node.run(&format!("SELECT pg_advisory_lock(uuid_hash_extended('{id}', 0))"));
    }
    let writers: Vec<_> = locked.iter().chain(&locked).map(|id| start_writing(&home, id)).collect();
    other_node.wait_until_blocking(2);

    for id in &locked {
        assert_eq!(client.history(id), ["a?", "a."]);
        assert_eq!(client.context_gist(id), ["a?", "a."]);
        client.thread_of(&["free"]);
    }
    drop(other_node);
    for (mut writer, request) in writers {
        assert_eq!(writer.reply(request)["error"], Value::Null);
    }
    assert!(locked.iter().all(|id| client.history(id) == ["a?", "a.", "Late", "Late"]));
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_busy_thread_delays_no_other_threads_events() {
    let database = Database::new();
    let (a, b) = (node(&database.url), node(&database.url));
    let (busy, quiet) = (a.connect().start_thread(), a.connect().start_thread());
    let mut listener = subscriber(&a, &quiet);

    // The writer stalls in its commit, and a write to its thread then has to wait to be taken in.
    let mut session = Session::new(&database.url);
    session.run(&format!("BEGIN; SELECT FROM threadle_threads WHERE id = '{busy}' FOR UPDATE"));
    let (mut writer, request) = start_writing(&a, &busy);
    session.wait_until_blocking(1);
    database.sql(&format!(
        "INSERT INTO threadle_inbox VALUES (DEFAULT, '{busy}', '{busy}', '{busy}', NULL, 0, 1, 'extended')"
    ));

    let mut remote = b.connect();
    for turn in ["first", "second"] {
        remote.exchange(&quiet, turn);
        assert_eq!(listener.wait_for("turn/completed")["turn"]["id"], turn);
    }
    drop(session);
    assert_eq!(writer.reply(request)["error"], Value::Null);
}
