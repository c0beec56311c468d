//! The journal: its bound, a failover that loses its end, and logical replication.

use super::{cluster::*, *};

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn the_journal_keeps_its_recent_writes_and_each_living_threads_last() {
    let database = Database::new();
    let [writer, absent, newcomer] = [(); 3].map(|()| node(&database.url));
    let mut client = writer.connect();
    let (kept, deleted) = (client.thread_of(&["aardvark"]), client.thread_of(&["bandicoot"]));
    assert_eq!(hits(&mut absent.connect(), "bandicoot"), 2);
    absent.stop_daemon();
    client.exchange(&kept, "capybara");
    client.call("thread/delete", json!({"threadId": deleted}));
    writer.stop_daemon();

    database.sql(
        "INSERT INTO threadle_journal
         SELECT (SELECT max(number) FROM threadle_journal) + step, id, id, id, NULL, 0, 1, 'extended'
         FROM generate_series(1, 115000) step, gen_random_uuid() id",
    );
    let mut reader = newcomer.connect();
    eventually("the journal is trimmed", || {
        database.sql("SELECT count(*) FROM threadle_journal") == "100001"
    });
    assert_eq!(database.sql("SELECT thread FROM threadle_journal ORDER BY number LIMIT 1"), kept);
    for reader in [&mut reader, &mut absent.connect()] {
        assert_eq!(["aardvark", "bandicoot", "capybara"].map(|word| hits(reader, word)), [2, 0, 2]);
    }
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn after_a_failover_that_lost_writes_every_node_sees_the_new_ones() {
    let primary = Cluster::new();
    primary.start();
    let standby = primary.standby();
    standby.start();
    let url = format!(
        "postgres://threadle:{PASSWORD}@127.0.0.1:{},127.0.0.1:{}/postgres?target_session_attrs=primary",
        standby.port, primary.port
    );
    let [writing, running, stopped] = [(); 3].map(|()| node(&url));
    let (mut writer, mut reader) = (writing.connect(), running.connect());
    let (id, other) = (writer.thread_of(&["kept"]), writer.start_thread());
    let mut session = Session::new(&standby.url("127.0.0.1", ""));
    eventually("the standby has caught up", || {
        session.try_run("SELECT count(*) FROM threadle_threads") == "2"
    });
    standby.run("pg_ctl stop -D data -m fast");

    let mut listener = subscriber(&running, &id);
    writer.exchange(&id, "aardvark");
    assert_eq!(listener.wait_for("turn/completed")["turn"]["id"], "aardvark");
    assert_eq!(reader.context_gist(&id), ["kept?", "kept.", "aardvark?", "aardvark."]);
    assert_eq!([hits(&mut reader, "aardvark"), hits(&mut stopped.connect(), "aardvark")], [2, 2]);
    stopped.stop_daemon();

    primary.crash();
    standby.start();
    standby.run("pg_ctl promote -D data");
    eventually("the standby serves", || {
        writer.try_call("thread/list", json!({})).unwrap()["error"].is_null()
    });
    // The new writes take the lost one's place in its thread, and its number in the journal.
    writer.exchange(&id, "bandicoot");
    writer.exchange(&other, "capybara");
    eventually("the other node is back", || {
        reader.try_call("thread/list", json!({})).unwrap()["error"].is_null()
    });
    for reader in [&mut reader, &mut stopped.connect(), &mut writer] {
        let found = ["kept", "aardvark", "bandicoot", "capybara"].map(|word| hits(reader, word));
        assert_eq!(found, [2, 0, 2, 2]);
        eventually("the context has the new writes", || {
            reader.context_gist(&id) == ["kept?", "kept.", "bandicoot?", "bandicoot."]
        });
    }
    writer.exchange(&id, "dingo");
    listener.take(|message| {
        message["method"] == "turn/completed" && message["params"]["turn"]["id"] == "dingo"
    });
    running.ok(&["verify"]);
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_publication_of_all_tables_breaks_nothing() {
    let cluster = Cluster::new();
    cluster.set("wal_level = logical");
    cluster.start();
    let url = cluster.url("127.0.0.1", "");
    let mut session = Session::new(&url);
    session.run(migrating::DUMP);
    session.run("RESET search_path; CREATE PUBLICATION everything FOR ALL TABLES");

    let home = node(&url);
    let mut client = home.connect();
    let id = client.thread_of(&["aardvark"]);
    assert_eq!(hits(&mut client, "aardvark"), 2);
    client.call("thread/delete", json!({"threadId": id}));
    home.ok(&["vacuum"]);
    let without_identity = "
        SELECT relname FROM pg_class WHERE relname LIKE 'threadle%' AND relkind = 'r' AND relreplident <> 'f'
            AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)";
    assert_eq!(session.run(without_identity), "");
}
