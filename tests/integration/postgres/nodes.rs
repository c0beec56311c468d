//! Any node serves any thread.

use std::thread;

use super::*;

fn pair() -> (Home, Home, Database) {
    let database = Database::new();
    (node(&database.url), node(&database.url), database)
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn writers_on_every_node_take_turns_without_conflict() {
    let (a, b, _database) = pair();
    let id = a.connect().start_thread();
    let mut listeners = [subscriber(&a, &id), subscriber(&b, &id)];
    thread::scope(|scope| {
        for node in [&a, &b, &a, &b] {
            scope.spawn(|| {
                let mut writer = node.connect();
                (0..15).for_each(|_| drop(record(&mut writer, &id, "Mine")));
            });
        }
    });
    let thread = read(&mut b.connect(), &id);
    assert_eq!(thread["turnCount"], 60);
    let [on_a, on_b] = listeners.each_mut().map(|listener| hear(listener, &id, &thread["seq"]));
    assert_no_gap(&on_a);
    assert_eq!(on_a, on_b);

    let stale = json!({"threadId": id, "items": [user("Late")], "expectedSeq": 4});
    assert_eq!(a.connect().call_err("turn/record", stale)["data"]["kind"], "conflict");
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_live_list_hears_of_threads_on_other_nodes() {
    let (a, b, _database) = pair();
    let (mut writer, mut list) = (a.connect(), b.connect());
    list.call("thread/list/subscribe", json!({}));

    let id = writer.start_thread();
    let started = list.wait_for("thread/started");
    assert_eq!((&started["thread"]["id"], &started["reason"]), (&json!(id), &json!("start")));
    record(&mut writer, &id, "First words");
    list.take(|message| {
        message["method"] == "thread/updated"
            && message["params"]["thread"]["preview"] == "First words"
    });
    writer.call("thread/name/set", json!({"threadId": id, "name": "Named"}));
    assert_eq!(list.wait_for("thread/name/updated")["threadName"], "Named");
    let fork = writer.call("thread/fork", json!({"threadId": id}))["thread"]["id"].take();
    assert_eq!(list.wait_for("thread/started")["reason"], "fork");
    assert_eq!(list.wait_for("thread/tree/changed")["threadId"], id);

    let mut listener = subscriber(&b, &id);
    for (thread, hearer) in [(json!(id), &mut listener), (fork, &mut list)] {
        let seq = writer.call("thread/delete", json!({"threadId": thread}))["seq"].take();
        let deleted = hearer.take(|message| {
            message["method"] == "thread/deleted" && message["params"]["threadId"] == thread
        });
        assert_eq!(deleted["params"]["seq"], seq);
    }
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn searches_and_contexts_follow_another_nodes_writes_at_once() {
    let (a, b, _database) = pair();
    let (mut writer, mut reader) = (a.connect(), b.connect());
    let id = writer.start_thread();
    for word in ["aardvark", "bandicoot", "capybara"] {
        let mut found = || {
            let hits = reader.call("item/search", json!({"query": word}))["data"]
                .as_array()
                .unwrap()
                .len();
            (
                hits,
                reader.call("thread/context", json!({"threadId": id})).to_string().contains(word),
            )
        };
        let item =
            record(&mut writer, &id, &format!("The {word} sleeps"))["turn"]["items"][0]["id"]
                .take();
        assert_eq!(found(), (1, true));
        writer.call("item/redact", json!({"threadId": id, "itemId": item, "text": word}));
        assert_eq!(found(), (0, false));
    }
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn redactions_on_two_nodes_do_not_undo_each_other() {
    let (a, b, _database) = pair();
    let mut writer = a.connect();
    let words: Vec<_> = (10..26).map(|number| format!("secret{number}")).collect();
    let id = writer.start_thread();
    let item = record(&mut writer, &id, &words.join(" "))["turn"]["items"][0]["id"].take();
    let fork = text(&writer.call("thread/fork", json!({"threadId": id}))["thread"]["id"]);
    thread::scope(|scope| {
        for (node, thread, words) in [(&a, &id, &words[..8]), (&b, &fork, &words[8..])] {
            let (mut redactor, item) = (node.connect(), &item);
            scope.spawn(move || {
                for word in words {
                    redactor.call(
                        "item/redact",
                        json!({"threadId": thread, "itemId": item, "text": word}),
                    );
                }
            });
        }
    });
    assert!(!read(&mut writer, &id).to_string().contains("secret"));
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_text_that_one_node_redacts_is_gone_from_anothers_reads_and_imports() {
    let (a, b, _database) = pair();
    let (mut redactor, mut reader) = (a.connect(), b.connect());
    let id = reader.thread_of(&["hunter2"]);
    let fork = reader.fork_of(&id, json!({}));
    assert_eq!(reader.context_gist(&fork), ["hunter2?", "hunter2."]);
    let item = json!({"item": {"type": "agentMessage", "id": "leak", "text": "Use hunter2 now"}});
    redactor.call("store/redact", json!({"text": "hunter2"}));

    assert_eq!(reader.context_gist(&fork), ["[redacted]?", "[redacted]."]);
    let events = [json!({"turnStarted": {"turnId": "t"}}), item]
        .map(|change| json!({"atMs": 1, "change": change}));
    let imported = reader.call("thread/import", json!({"externalId": "key", "events": events}));
    assert_eq!(reader.history(&text(&imported["threadId"])), ["Use [redacted] now"]);
    assert_eq!(hits(&mut reader, "hunter2"), 0);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_long_redaction_keeps_its_lock() {
    let (a, _, database) = pair();
    let (mut redactor, mut session) = (a.connect(), Session::new(&database.url));
    let id = redactor.thread_of(&["hunter2"]);
    session.run(&format!("SELECT pg_advisory_lock(uuid_hash_extended('{id}', 0))"));
    let request = redactor.request("store/redact", json!({"text": "hunter2"}));
    session.wait_until_blocking(1);

    // Longer than a transaction may be idle.
    thread::sleep(std::time::Duration::from_secs(11));
    let is_free = "SELECT pg_try_advisory_xact_lock('threadle_entries'::regclass::oid::integer, 0)";
    assert_eq!(database.sql(is_free), "f");
    drop(session);
    assert_eq!(redactor.reply(request)["error"], Value::Null);
    eventually("the lock is free", || database.sql(is_free) == "t");
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn an_agent_is_steered_and_interrupted_from_another_node() {
    let (a, b, _database) = pair();
    let (mut agent, mut editor) = (a.connect(), a.connect());
    agent.call("agent/attach", json!({"name": "coder"}));
    let id = editor.start_thread();
    let say = |text| json!([{"type": "text", "text": text}]);
    let turn =
        editor.call("turn/start", json!({"threadId": id, "input": say("Go")}))["turn"]["id"].take();
    let (request, _) = agent.asked("turn/run");
    agent.answer(&request, json!({}));

    let mut remote = b.connect();
    remote.call(
        "turn/steer",
        json!({"threadId": id, "expectedTurnId": turn, "input": say("Faster")}),
    );
    assert_eq!(agent.asked("turn/steer").1["input"][0]["text"], "Faster");
    remote.call("turn/interrupt", json!({"threadId": id, "turnId": turn}));
    assert_eq!(agent.asked("turn/interrupt").1["turnId"], turn);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn an_ephemeral_fork_outlives_a_deletion_on_another_node() {
    let (a, b, database) = pair();
    let (mut writer, mut forker) = (a.connect(), b.connect());
    let id = writer.start_thread();
    record(&mut writer, &id, "Inherited");
    let fork = text(
        &forker.call("thread/fork", json!({"threadId": id, "ephemeral": true}))["thread"]["id"],
    );
    let stored = || database.sql("SELECT count(*) FROM threadle_entries");
    let before = stored();
    record(&mut forker, &fork, "In memory");

    writer.call("thread/delete", json!({"threadId": id}));
    a.ok(&["vacuum"]);
    assert_eq!(read(&mut forker, &fork)["turns"][0]["items"][0]["content"][0]["text"], "Inherited");
    assert_eq!(stored(), before);
    b.kill_daemon();
    eventually("what only the dead node's fork held is swept", || stored() == "0");
}
