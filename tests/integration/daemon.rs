//! One owner, many clients.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    process::{Command, Stdio},
    thread,
};

use crate::harness::*;

/// Greets the daemon as a client of `version` would.
fn greet_as(home: &Home, version: &str) -> Value {
    let mut socket = UnixStream::connect(home.data.join("daemon.sock")).unwrap();
    let hello = json!({"version": version, "wish": {"serve": {"door": {"cwd": "/"}}}});
    writeln!(socket, "{hello}").unwrap();
    serde_json::from_str(&BufReader::new(socket).lines().next().unwrap().unwrap()).unwrap()
}

fn wait_until_idle(home: &Home) {
    eventually("the daemon is idle", || home.json(&["daemon", "status"])["busy"] == false);
}

#[test]
fn two_agents_and_an_editor_share_a_home() {
    let home = Home::new();
    let listener = home.listen(&[]);
    let mut editor = listener.connect();
    for (mut agent, said) in [(home.connect(), "from one"), (home.connect(), "from two")] {
        let thread = agent.start_thread();
        assert_eq!(editor.wait_for("thread/started")["thread"]["id"], thread);
        editor.call("thread/resume", json!({"threadId": thread}));
        agent.call("turn/record", json!({"threadId": thread, "items": [agent_says(said)]}));
        assert_eq!(editor.wait_for("item/completed")["item"]["text"], said);
    }
}

#[test]
fn twenty_clients_started_together_get_one_daemon() {
    let home = Home::new();
    let clients: Vec<_> = (0..20).map(|_| home.open()).collect();
    let clients: Vec<_> = clients.into_iter().map(Connection::initialized).collect();
    assert_eq!(home.json(&["daemon", "status"])["connections"], clients.len());
    let log = fs::read_to_string(home.data.join("daemon.log")).unwrap();
    assert_eq!(log.matches(" started ").count(), 1, "{log}");
}

#[test]
fn a_client_says_that_its_daemon_died_and_the_next_starts_another() {
    let home = Home::new();
    let mut agent = home.connect();
    let thread = agent.start_thread();
    home.kill_daemon();
    let ended = agent.exited();
    assert!(ended.code == 1 && ended.stderr.contains("daemon was lost"), "{ended:?}");
    home.connect().call("thread/read", json!({"threadId": thread}));
}

#[test]
fn stop_ends_the_daemon_and_tells_its_clients() {
    let home = Home::new();
    assert_eq!(home.json(&["daemon", "stop"])["stopped"], false);
    let mut agent = home.connect();
    assert_eq!(home.json(&["daemon", "stop"])["stopped"], true);
    assert!(!home.is_owned());
    assert!(agent.exited().stderr.contains("the daemon was stopped"));
    assert_eq!(home.json(&["daemon", "status"])["running"], false);
}

#[test]
fn a_daemon_holds_its_home_until_its_last_line_is_logged() {
    let home = Home::new();
    home.connect();
    let log = home.data.join("daemon.log");
    // Opening a pipe waits for its reader, so the daemon stands still before that line.
    fs::remove_file(&log).unwrap();
    assert!(Command::new("mkfifo").arg(&log).status().unwrap().success());
    let mut stop = home.command(&["daemon", "stop"]).stdout(Stdio::null()).spawn().unwrap();
    let store = fs::File::open(home.data.join("store/lock")).unwrap();
    eventually("the store is closed", || store.try_lock().is_ok());
    assert_eq!(home.json(&["daemon", "status"])["running"], false);
    assert!(home.is_owned());
    assert!(fs::read_to_string(&log).unwrap().contains("stopped"));
    assert!(stop.wait().unwrap().success());
}

#[test]
fn a_daemon_run_by_hand_serves_clients() {
    let home = Home::new();
    let mut daemon = home.command(&["daemon", "run"]).stderr(Stdio::null()).spawn().unwrap();
    eventually("it is up", || home.daemon_pid() == Some(daemon.id() as i32));
    home.connect().start_thread();
    assert!(home.fails(1, &["daemon", "run"]).contains("threadle daemon stop"));
    home.stop_daemon();
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn the_daemon_exits_when_idle_but_not_while_it_holds_an_ephemeral_thread() {
    let [idle, holding] = [(); 2].map(|()| Home::new().with_env("THREADLE_IDLE_SECONDS", "1"));
    holding.connect().call("thread/start", json!({"ephemeral": true}));
    // The second round leaves the other daemon time to exit, if it were going to.
    for _ in 0..2 {
        idle.connect().start_thread();
        eventually("the idle daemon has exited", || !idle.is_owned());
    }
    assert!(holding.is_owned());
}

#[test]
fn a_newer_client_replaces_only_an_idle_daemon() {
    let home = Home::new();
    let agent = home.connect();
    assert!(greet_as(&home, "999.0.0")["welcome"].is_object());
    drop(agent);
    wait_until_idle(&home);
    assert!(greet_as(&home, "0.0.1")["welcome"].is_object());
    wait_until_idle(&home);
    assert_eq!(greet_as(&home, "999.0.0"), "retiring");
    eventually("the old daemon has exited", || !home.is_owned());
}

/// Plays an older daemon for so many clients.
fn older_daemon(home: &Home, greeting: Value, clients: usize) -> thread::JoinHandle<()> {
    let listener = UnixListener::bind(home.data.join("daemon.sock")).unwrap();
    thread::spawn(move || {
        let greet = |mut client: UnixStream| {
            BufReader::new(&client).lines().next();
            writeln!(client, "{greeting}").unwrap();
        };
        listener.incoming().take(clients - 1).map(Result::unwrap).for_each(greet);
        let (last, _) = listener.accept().unwrap();
        drop(listener);
        greet(last);
    })
}

#[test]
fn a_client_takes_over_from_a_retiring_daemon_and_warns_of_a_busy_one() {
    let home = Home::new();
    let old = older_daemon(&home, json!("retiring"), 1);
    home.connect().start_thread();
    old.join().unwrap();

    let home = Home::new();
    let status = json!({"pid": 0, "version": "0.0.1", "store": "sled", "connections": 1, "busy": true, "startedAt": 0});
    let old = older_daemon(&home, json!({"welcome": status}), 1);
    assert!(home.run(&["list"]).stderr.contains("warning: the daemon is version 0.0.1"));
    old.join().unwrap();
}

#[test]
fn a_client_says_so_when_every_daemon_is_older_than_itself() {
    let home = Home::new();
    let old = older_daemon(&home, json!("retiring"), 3);
    let ran = Ran::of(&mut home.command(&["list"]));
    assert!(ran.code == 1 && ran.stderr.contains("is older than this client"), "{ran:?}");
    old.join().unwrap();
}

#[test]
fn a_client_that_names_another_store_is_refused() {
    let home = Home::new();
    let _agent = home.connect();
    let other = Ran::of(
        home.command(&["list"]).env("THREADLE_STORE", "postgres://me:hunter2@127.0.0.1:1/db"),
    );
    assert_eq!(other.code, 1);
    assert!(
        other.stderr.contains("another store") && !other.stderr.contains("hunter2"),
        "{other:?}"
    );
}

#[test]
fn without_a_daemon_one_process_has_the_home_to_itself() {
    let home = Home::new();
    let mut owner =
        Connection::stdio(&mut home.command(&["app-server", "--no-daemon"])).initialized();
    let thread = owner.start_thread();
    assert_eq!(home.daemon_pid(), None);
    assert!(home.fails(1, &["list"]).contains("--no-daemon"));
    assert_eq!(owner.close().code, 0);

    assert_eq!(home.json(&["list"])["data"][0]["id"], thread);
    assert!(home.fails(1, &["--no-daemon", "list"]).contains("threadle daemon stop"));
}

#[test]
fn a_home_too_long_for_a_socket_address_works_and_is_private() {
    let mut home = Home::new();
    home.data = home.data.join("long ".repeat(40)).join("home");
    let thread = home.connect().start_thread();
    home.kill_daemon();
    home.connect().call("thread/read", json!({"threadId": thread}));
    assert_eq!(fs::metadata(&home.data).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn each_client_brings_its_own_folder_and_model() {
    let home = Home::new();
    let mut first = home.command(&["app-server"]);
    first.env("THREADLE_MODEL_URL", "http://127.0.0.1:1/v1").env("THREADLE_MODEL", "small");
    let first = Connection::stdio(&mut first).initialized().call("thread/start", json!({}));
    let mut second =
        Connection::stdio(home.command(&["app-server"]).current_dir(&home.user)).initialized();
    let second = second.call("thread/start", json!({}));
    assert_eq!((&first["model"], &first["cwd"]), (&json!("small"), &json!(home.project)));
    assert_eq!((&second["model"], &second["cwd"]), (&json!("none"), &json!(home.user)));
}

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_keeps_nothing_of_its_starter_but_the_home() {
    let home = Home::new();
    let mut starter = Command::new("/bin/sh");
    starter.args(["-c", r#"exec "$0" list 7>&1"#, BINARY]).current_dir(&home.project).env_clear();
    starter.env("HOME", &home.user).env("THREADLE_HOME", &home.data);
    starter.envs([("THREADLE_API_KEY", "sk-secret"), ("OTHER_API_KEY", "sk-secret")]);
    let mut starter = starter.stdout(Stdio::piped()).spawn().unwrap();
    // This ends only when no process holds the pipe.
    starter.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    assert!(starter.wait().unwrap().success());

    let process = format!("/proc/{}", home.daemon_pid().unwrap());
    let environment = fs::read_to_string(format!("{process}/environ")).unwrap();
    assert!(environment.contains(&format!("HOME={}\0", home.user.display())));
    assert!(!environment.contains("sk-secret"));
    assert_eq!(fs::read_link(format!("{process}/cwd")).unwrap().as_os_str(), "/");
    assert_eq!(fs::read_link(format!("{process}/exe")).unwrap(), fs::canonicalize(BINARY).unwrap());
}

/// Each file under `folder`, with its content.
fn files(folder: &std::path::Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap_or_default())).collect()
}

#[test]
fn a_daemon_whose_home_is_moved_refuses_ends_and_leaves_the_new_home_alone() {
    use rustix::process::{Pid, Signal, kill_process};

    for (moved, method) in [("", "turn/record"), ("", "store/vacuum"), ("store", "turn/record")] {
        let (home, elsewhere) = (Home::new(), Home::new());
        let mut daemon = home.command(&["daemon", "run"]).stderr(Stdio::null()).spawn().unwrap();
        eventually("it is up", || home.daemon_pid().is_some());
        let mut client = home.connect();
        let old = client.thread_of(&["old"]);
        let new = elsewhere.connect().thread_of(&["new"]);
        elsewhere.ok(&["search", "new"]);
        elsewhere.stop_daemon();

        // The request is waiting when the daemon first gets to look.
        kill_process(Pid::from_child(&daemon), Signal::STOP).unwrap();
        let (ours, theirs) = (home.data.join(moved), elsewhere.data.join(moved));
        let parked = home.scratch().join("parked");
        for (from, to) in [(&ours, &parked), (&theirs, &ours), (&parked, &theirs)] {
            fs::rename(from, to).unwrap();
        }
        let before = files(&ours);
        let request =
            client.request(method, json!({"threadId": old, "items": [agent_says("late")]}));
        kill_process(Pid::from_child(&daemon), Signal::CONT).unwrap();
        while let Some(line) = client.receive_raw() {
            let message: Value = serde_json::from_str(&line).unwrap();
            assert!(message["id"] != request || line.contains("moved or removed"), "{line}");
        }
        daemon.wait().unwrap();

        assert!(files(&ours) == before);
        assert_eq!(home.connect().history(&new), ["new?", "new."]);
        assert_eq!(elsewhere.connect().history(&old), ["old?", "old."]);
    }
}

#[test]
fn a_daemon_whose_home_is_removed_ends_though_a_client_is_connected_and_makes_no_file() {
    let home = Home::new();
    let mut client = home.connect();
    client.start_thread();
    let lock = fs::File::open(home.data.join("owner.lock")).unwrap();
    eventually("the home is gone", || fs::remove_dir_all(&home.data).is_ok());
    assert_eq!(client.exited().code, 1);
    eventually("the daemon has ended", || lock.try_lock().is_ok());
    assert!(!home.data.exists());
}
