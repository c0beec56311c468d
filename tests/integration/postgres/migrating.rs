//! A database of format 1, and nodes of different versions.

use std::{process::Stdio, thread};

use super::*;

/// `tests/released/write_dump.py` made both, with the released binary.
pub const DUMP: &str = include_str!("../../fixtures/format-1/postgres/dump.sql");
const ANSWERS: &str = include_str!("../../fixtures/format-1/postgres/answers.json");

/// The dump, in a schema of its own.
fn format_1() -> Database {
    let database = Database::new();
    let in_any_schema =
        DUMP.replace("public.", "").replace("'search_path', ''", "'timezone', 'UTC'");
    Session::new(&database.url).run(&in_any_schema);
    database
}

/// Where `now` first fails to say what `then` did. Later versions may add members.
fn difference(now: &Value, then: &Value) -> Option<String> {
    match (now, then) {
        (Value::Object(_), Value::Object(members)) => members.iter().find_map(|(name, then)| {
            difference(&now[name], then).map(|rest| format!(".{name}{rest}"))
        }),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => (0..now.len())
            .find_map(|at| difference(&now[at], &then[at]).map(|rest| format!("[{at}]{rest}"))),
        _ => (now != then).then(|| format!(" is {now}, and was {then}")),
    }
}

#[track_caller]
fn assert_whole(home: &Home) {
    let mut client = home.connect();
    for answer in list(&serde_json::from_str(ANSWERS).unwrap()) {
        let (method, params) = (text(&answer["method"]), &answer["params"]);
        let now = client.call(&method, params.clone());
        assert_eq!(difference(&now, &answer["result"]), None, "{method} {params}");
    }
    crate::answers::lists::assert_every_thread_is_indexed(home);
    home.ok(&["verify"]);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_dump_of_format_1_opens_whole() {
    let database = format_1();
    let homes = [(); 3].map(|()| node(&database.url));
    thread::scope(|scope| homes.iter().for_each(|home| drop(scope.spawn(|| assert_whole(home)))));

    let mut client = homes[0].connect();
    let id = text(&client.call("thread/start", json!({"externalId": "cut"}))["thread"]["id"]);
    eventually("the dead node's turn is interrupted", || {
        client.whole(&id)["turns"][0]["status"] == "interrupted"
    });
    client.exchange(&id, "new");
    assert_eq!(homes[1].connect().history(&id), ["Cut short", "new?", "new."]);
    assert_eq!(
        [hits(&mut client, "vendor"), hits(&mut client, "hunter2")].map(|count| count > 0),
        [true, false]
    );
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_migration_that_is_killed_in_each_step_goes_on() {
    let database = format_1();
    database.sql(
        "INSERT INTO threadle_journal SELECT number, id, id, id, NULL, 0, 1, 'extended'
         FROM generate_series(1001, 125000) number, gen_random_uuid() id",
    );
    let home = node(&database.url);
    let state =
        "SELECT format, to_jsonb(store) -> 'steps_done', to_jsonb(store) -> 'journal_trimmed' > '0'
                 FROM threadle_store store";
    for (obstacle, reached) in [
        ("LOCK threadle_nodes IN ROW EXCLUSIVE MODE", "1||"),
        ("LOCK threadle_journal IN ROW EXCLUSIVE MODE", "3|1|f"),
        ("SELECT FROM threadle_journal WHERE number = 15000 FOR UPDATE", "3|2|t"),
    ] {
        let mut session = Session::new(&database.url);
        session.run(&format!("BEGIN; {obstacle}"));
        let mut daemon = home.command(&["daemon", "run"]).stderr(Stdio::null()).spawn().unwrap();
        session.wait_until_blocking(1);
        daemon.kill().unwrap();
        daemon.wait().unwrap();
        drop(session);
        assert_eq!(database.sql(state), reached);
    }
    assert_whole(&home);
    assert_eq!(database.sql(state), "3|5|t");
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn an_older_node_holds_a_migration_off_and_can_write_nothing_after_it() {
    let database = format_1();
    let (home, id) = (node(&database.url), uuid::Uuid::new_v4());
    // Such a node's statements are those of format 1, on connections that name no format.
    let beat = format!("SELECT threadle_beat('{id}', true)");
    let mut older = Session::new(&database.url);
    older.run(&beat);
    let refusal = home.fails(1, &["list"]);
    assert!(refusal.contains("older nodes still use it"), "{refusal}");
    assert_eq!(database.sql("SELECT format FROM threadle_store"), "1");

    // It is cut off, and comes back after the migration.
    older.run("SELECT pg_advisory_unlock_all()");
    home.ok(&["list"]);
    let nulls = |count| vec!["NULL"; count].join(", ");
    for statement in [
        beat,
        format!("UPDATE threadle_nodes SET holds_all = true WHERE id = '{id}'"),
        format!("SELECT threadle_commit({})", nulls(38)),
        format!("SELECT threadle_restore({})", nulls(19)),
        format!("SELECT threadle_delete({})", nulls(9)),
        format!("SELECT threadle_sweep('{id}', '{{}}')"),
    ] {
        let said = older.try_run(&statement);
        assert!(said.contains("this node must be upgraded"), "{statement}: {said}");
    }
    assert_whole(&home);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_node_serves_nothing_once_the_store_has_a_newer_format() {
    let database = Database::new();
    let home = node(&database.url);
    let mut client = home.connect();
    let id = client.thread_of(&["a"]);
    database.sql("UPDATE threadle_store SET format = 99");
    for method in ["turn/record", "thread/read"] {
        let error = client.call_err(method, json!({"threadId": id, "items": [user("Late")]}));
        assert!(text(&error["message"]).contains("format version 99"), "{error}");
    }
}
