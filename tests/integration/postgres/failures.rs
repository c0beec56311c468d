//! Nodes that die, and a database that crashes.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::Duration,
};

use super::{cluster::Cluster, *};

/// Starts a thread with an open turn that `agent` owns. Gives the params that name the turn.
fn open_turn(agent: &mut Connection) -> (String, Value) {
    let id = agent.start_thread();
    let turn = agent.call("turn/open", json!({"threadId": id}))["turn"]["id"].take();
    agent.call("item/append", json!({"threadId": id, "turnId": turn, "items": [user("Kept")]}));
    (id.clone(), json!({"threadId": id, "turnId": turn}))
}

fn status(connection: &mut Connection, thread: &str) -> Value {
    read(connection, thread)["turns"][0]["status"].take()
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn only_a_dead_nodes_turns_are_interrupted() {
    let database = Database::new();
    let [doomed, living, newcomer] = [(); 3].map(|()| node(&database.url));
    let (mut doomed_agent, mut living_agent) = (doomed.connect(), living.connect());
    let ((cut, _), (running, turn)) = (open_turn(&mut doomed_agent), open_turn(&mut living_agent));
    // As a copied home would have it.
    std::fs::copy(living.data.join("node"), newcomer.data.join("node")).unwrap();
    let mut listener = subscriber(&newcomer, &cut);
    assert_eq!(status(&mut listener, &cut), "inProgress");

    doomed.kill_daemon();
    assert_eq!(listener.wait_for("turn/completed")["turn"]["status"], "interrupted");
    assert_eq!(read(&mut listener, &cut)["turns"][0]["items"][0]["content"][0]["text"], "Kept");
    assert_eq!(status(&mut listener, &running), "inProgress");
    living_agent.call("turn/close", turn);
}

#[test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
fn a_restarted_node_interrupts_its_old_turns_at_once() {
    let database = Database::new();
    let home = node(&database.url);
    let mut agent = home.connect();
    let (id, _) = open_turn(&mut agent);
    home.kill_daemon();
    eventually("the database has noticed", || {
        database.sql("SELECT threadle_is_connected(id) FROM threadle_nodes") == "f"
    });
    assert_eq!(status(&mut home.connect(), &id), "interrupted");
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn a_long_outage_fails_requests_and_ends_no_living_turn() {
    let cluster = Cluster::new();
    cluster.start();
    let [a, b, doomed] = [(); 3].map(|()| node(&cluster.url("127.0.0.1", "")));
    let (mut agent, mut doomed_agent) = (a.connect(), doomed.connect());
    let ((running, turn), (cut, _)) = (open_turn(&mut agent), open_turn(&mut doomed_agent));
    let (mut listener, mut witness) = (subscriber(&b, &running), subscriber(&b, &cut));

    cluster.crash();
    doomed.kill_daemon();
    let error = listener.call_err("thread/list", json!({}));
    assert_eq!(error["data"]["kind"], "storage");
    assert!(text(&error["message"]).contains("cannot reach PostgreSQL"), "{error}");
    cluster.start();

    // By now the nodes have judged each other.
    assert_eq!(witness.wait_for("turn/completed")["turn"]["status"], "interrupted");
    agent.call("turn/close", turn);
    assert_eq!(listener.wait_for("turn/completed")["turn"]["status"], "completed");
}

/// Records turns until `stop`, or the node's death. Gives the acknowledged ones with their threads.
fn write(
    node: &Home,
    threads: &[String],
    count: &AtomicUsize,
    stop: &AtomicBool,
) -> Vec<(String, Value)> {
    let (mut writer, mut acknowledged) = (node.connect(), Vec::new());
    for id in threads.iter().cycle().take_while(|_| !stop.load(SeqCst)) {
        let said = uuid::Uuid::new_v4().to_string();
        let Some(mut reply) =
            writer.try_call("turn/record", json!({"threadId": id, "items": [user(&said)]}))
        else {
            break;
        };
        if reply["error"].is_null() {
            acknowledged.push((id.clone(), reply["result"]["turn"]["id"].take()));
            count.fetch_add(1, SeqCst);
        }
    }
    acknowledged
}

/// Stops the writers also when the test fails, which would else wait for them.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
#[ignore = "needs PostgreSQL's programs"]
fn three_nodes_converge_through_a_death_and_a_database_crash() {
    let cluster = Cluster::new();
    cluster.start();
    let nodes = [(); 3].map(|()| node(&cluster.url("127.0.0.1", "")));
    let threads = [(); 2].map(|()| nodes[0].connect().start_thread());
    let mut listeners =
        threads.each_ref().map(|id| [subscriber(&nodes[0], id), subscriber(&nodes[1], id)]);
    let survivors = [nodes[0].daemon_pid(), nodes[1].daemon_pid()];

    let (counts, stop) = ([(); 3].map(|()| AtomicUsize::new(0)), AtomicBool::new(false));
    let all_write = |counts: &[AtomicUsize]| {
        for count in counts {
            let goal = count.load(SeqCst) + 15;
            eventually("each node takes writes", || count.load(SeqCst) >= goal);
        }
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let stopper = StopOnDrop(&stop);
        let writers = [0, 0, 1, 1, 2, 2].map(|index| {
            let (node, count) = (&nodes[index], &counts[index]);
            scope.spawn(|| write(node, &threads, count, &stop))
        });
        all_write(&counts);
        nodes[2].kill_daemon();
        all_write(&counts[..2]);
        cluster.crash();
        thread::sleep(Duration::from_millis(500));
        cluster.start();
        all_write(&counts[..2]);
        drop(stopper);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert_eq!([nodes[0].daemon_pid(), nodes[1].daemon_pid()], survivors);

    for (id, listeners) in threads.iter().zip(&mut listeners) {
        let mut returned = nodes[2].connect();
        let stored = read(&mut returned, id);
        let turns = stored["turns"].as_array().unwrap();
        for (_, turn) in acknowledged.iter().filter(|(thread, _)| thread == id) {
            assert!(turns.iter().any(|stored| stored["id"] == *turn), "turn {turn} was lost");
        }
        let said: std::collections::HashSet<_> =
            turns.iter().map(|turn| &turn["items"][0]["content"]).collect();
        assert_eq!(said.len(), turns.len(), "a write was stored twice");

        returned.call("thread/resume", json!({"threadId": id, "afterSeq": 0}));
        let replayed = hear(&mut returned, id, &stored["seq"]);
        assert_no_gap(&replayed);
        for listener in listeners {
            assert_eq!(hear(listener, id, &stored["seq"]), replayed);
        }
    }
    assert_eq!(nodes[2].run(&["verify"]).code, 0);
}
