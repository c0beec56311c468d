//! `kill -9`, a power cut and a full disk. `KILL_ROUNDS=200` runs the long form of the first. Some
//! of the others mount a file system, which takes root: `cargo test -- --ignored needs_root`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

/// For each thread, the turns that were acknowledged. None once its deletion was.
type Ledger = BTreeMap<String, Option<Vec<(String, String)>>>;

/// A result, or nothing if the server went away or refused first.
fn attempt(client: &mut Connection, method: &str, params: Value) -> Option<Value> {
    let request = format!("{}\n", json!({"id": "attempt", "method": method, "params": params}));
    client.try_send_raw(request.as_bytes()).ok()?;
    loop {
        let mut message: Value = serde_json::from_str(&client.receive_raw()?).ok()?;
        if message["id"] == "attempt" {
            assert!(
                message["error"].is_null() || message["error"]["data"]["kind"] == "busy",
                "{message}"
            );
            return Some(message["result"].take());
        }
    }
}

/// Appends, forks, compacts, deletes and vacuums until the server is gone.
fn load(
    mut client: Connection,
    seed: usize,
    acknowledged: &AtomicUsize,
    ledger: &mut Ledger,
) -> Option<()> {
    let mut thread = text(&attempt(&mut client, "thread/start", json!({}))?["thread"]["id"]);
    ledger.insert(thread.clone(), Some(Vec::new()));
    for count in 0.. {
        let id = json!({"threadId": thread});
        match blake3::hash(format!("{seed} {count}").as_bytes()).as_bytes()[0] {
            0..32 => {
                let fork = attempt(
                    &mut client,
                    "thread/fork",
                    json!({"threadId": thread, "excludeTurns": true}),
                )?;
                let source = std::mem::replace(&mut thread, text(&fork["thread"]["id"]));
                ledger.insert(thread.clone(), ledger[&source].clone());
                if count % 2 == 0 {
                    // Until it is acknowledged, a deletion may have happened or not.
                    ledger.remove(&source);
                    attempt(&mut client, "thread/delete", id)?;
                    ledger.insert(source, None);
                }
            }
            32..44 => drop(attempt(&mut client, "thread/compact", id)?),
            44..47 => drop(attempt(&mut client, "store/vacuum", json!({}))?),
            size => {
                let (turn, said) = (
                    format!("t{count}"),
                    noise(seed + count, if size > 240 { 150_000 } else { 500 }),
                );
                let item = json!({"type": "custom", "kind": "load", "data": said});
                attempt(
                    &mut client,
                    "turn/record",
                    json!({"threadId": thread, "turnId": turn, "items": [agent_says(&said[..500]), item]}),
                )?;
                ledger.get_mut(&thread)?.as_mut()?.push((turn, said));
            }
        }
        acknowledged.fetch_add(1, Ordering::Relaxed);
    }
    None
}

/// Runs three writers, and kills the server in their midst.
fn crash_under_load(home: &Home, round: usize) -> Ledger {
    let (acknowledged, mut ledgers) = (AtomicUsize::new(0), [(); 3].map(|()| Ledger::new()));
    thread::scope(|scope| {
        for (writer, ledger) in ledgers.iter_mut().enumerate() {
            let (client, acknowledged) = (home.connect(), &acknowledged);
            scope.spawn(move || load(client, (round * 3 + writer) * 100_000, acknowledged, ledger));
        }
        eventually("the load is under way", || {
            acknowledged.load(Ordering::Relaxed) > 20 + round * 37 % 100
        });
        home.kill_daemon();
    });
    ledgers.into_iter().flatten().collect()
}

fn audit(home: &Home, ledger: &Ledger) {
    let mut client = home.connect();
    for (thread, turns) in ledger {
        let Some(turns) = turns else {
            assert_eq!(client.refusal("thread/read", json!({"threadId": thread})), "notFound");
            continue;
        };
        let stored = client.whole(thread)["turns"].take();
        let recorded = list(&stored).iter().filter(|turn| turn["items"][1]["kind"] == "load");
        let recorded: Vec<_> =
            recorded.map(|turn| (text(&turn["id"]), text(&turn["items"][1]["data"]))).collect();
        assert!(
            recorded.starts_with(turns) && recorded.len() <= turns.len() + 1,
            "thread {thread} lost a turn"
        );
    }
    home.ok(&["verify"]);
}

#[test]
fn every_acknowledged_write_survives_kill_9_under_load() {
    let rounds = std::env::var("KILL_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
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

fn daemon_of(home: &Home) -> Pid {
    home.daemon_pid().and_then(Pid::from_raw).unwrap()
}

/// Records a turn, or gives the error.
fn record(client: &mut Connection, thread: &str, said: &str) -> Result<(), Value> {
    let params = json!({"threadId": thread, "items": [agent_says(said)]});
    let request = client.request("turn/record", params);
    client.reply(request).get("error").map_or(Ok(()), |error| Err(error.clone()))
}

/// A client that writes to one thread, and remembers what was acknowledged.
struct Writer<'a> {
    home: &'a Home,
    client: Connection,
    thread: String,
    acknowledged: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(home: &'a Home) -> Self {
        let mut client = home.connect();
        let thread = client.start_thread();
        client.call("thread/unsubscribe", json!({"threadId": thread}));
        Self { home, client, thread, acknowledged: Vec::new() }
    }

    fn write(&mut self, bytes: usize) -> Result<(), Value> {
        let said = noise(self.acknowledged.len(), bytes);
        record(&mut self.client, &self.thread, &said).map(|()| self.acknowledged.push(said))
    }

    fn write_until_refused(&mut self) -> Value {
        let error = (0..100).find_map(|_| self.write(200_000).err()).expect("a write is refused");
        assert!(!self.acknowledged.is_empty());
        error
    }

    /// The write-ahead log may be refused first, with sled still on its way to the same limit.
    #[cfg(target_os = "linux")]
    fn write_until_sled_fails(&mut self) -> Value {
        let (error, log) = (self.write_until_refused(), self.home.data.join("daemon.log"));
        let has_failed = || fs::read_to_string(&log).unwrap().contains("sled cannot be written");
        eventually("sled has failed", has_failed);
        error
    }

    #[track_caller]
    fn assert_reads(&mut self) {
        assert!(self.client.history(&self.thread) == self.acknowledged);
    }

    /// Writing works again, and what was acknowledged, and nothing else, survives a crash.
    #[track_caller]
    fn assert_recovers(mut self) {
        eventually("a write is taken", || self.write(100).is_ok());
        self.assert_reads();
        self.home.kill_daemon();
        self.client = self.home.connect();
        self.assert_reads();
        self.home.ok(&["verify"]);
    }
}

/// Starts a daemon, and gives a way to limit the size of its files. No check of free space
/// foresees that, so it is sled's own write that fails.
#[cfg(target_os = "linux")]
fn file_size_limiter(home: &Home) -> impl Fn(Option<u64>) {
    use rustix::process::{Resource, Rlimit, prlimit};

    // The daemon inherits this, and gets an error where it would have got a signal.
    let mut starter = Command::new("/bin/sh");
    starter.args(["-c", r#"trap '' XFSZ; exec "$0" list"#, BINARY]).env_clear();
    run(starter.env("HOME", &home.user).env("THREADLE_HOME", &home.data));
    let daemon = Some(daemon_of(home));
    move |current| {
        prlimit(daemon, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_size_limit_fails_writes_until_it_is_lifted() {
    let home = Home::new();
    let (limit, mut writer) = (file_size_limiter(&home), Writer::new(&home));
    limit(Some(1 << 20));
    for error in [writer.write_until_sled_fails(), writer.write(100).unwrap_err()] {
        assert_eq!(error["data"]["kind"], "storageFull", "{error}");
    }
    limit(None);
    writer.assert_recovers();
}

#[test]
#[cfg(target_os = "linux")]
fn a_store_that_cannot_be_reopened_after_a_failed_write_is_tried_again() {
    let home = Home::new();
    let (limit, mut writer) = (file_size_limiter(&home), Writer::new(&home));
    limit(Some(1 << 20));
    writer.write_until_sled_fails();
    let (database, away) = (home.data.join("store/sled.1"), home.scratch().join("away"));
    fs::rename(&database, &away).unwrap();
    limit(None);
    writer.write(100).unwrap_err();
    fs::rename(&away, &database).unwrap();
    eventually("the store is open again", || home.run(&["list"]).code == 0);
    writer.assert_recovers();
}

fn run(command: &mut Command) {
    let ran = Ran::of(command);
    assert_eq!(ran.code, 0, "{command:?}: {}", ran.stderr);
}

/// A file system on a home's store.
struct Mount<'a>(&'a Home, PathBuf);

impl<'a> Mount<'a> {
    fn new(home: &'a Home, options: &[&str], source: &Path) -> Self {
        let store = home.data.join("store");
        fs::create_dir_all(&store).unwrap();
        run(Command::new("mount").args(options).arg(source).arg(&store));
        Self(home, store)
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.0.stop_daemon();
        Ran::of(Command::new("umount").arg("--lazy").arg(&self.1));
    }
}

/// A copy of a mounted image holds what was synced, and nothing that was only in the page cache.
#[test]
#[ignore = "needs root"]
fn needs_root_every_acknowledged_write_survives_a_power_cut() {
    for round in 0..3 {
        let (home, after) = (Home::new(), Home::new());
        let (image, copy) = (home.scratch().join("disk"), after.scratch().join("disk"));
        fs::File::create(&image).unwrap().set_len(192 << 20).unwrap();
        run(Command::new("mkfs.ext4")
            .args(["-q", "-E", "lazy_itable_init=0,lazy_journal_init=0"])
            .arg(&image));
        let _mount = Mount::new(&home, &["-o", "loop,commit=600"], &image);
        let ledger = crash_under_load(&home, round + 2);
        run(Command::new("cp").arg("--sparse=always").arg(&image).arg(&copy));
        let _copy = Mount::new(&after, &["-o", "loop"], &copy);
        audit(&after, &ledger);
    }
}

#[test]
#[ignore = "needs root"]
fn needs_root_a_full_disk_fails_writes_until_space_is_freed() {
    let home = Home::new();
    let mount = Mount::new(&home, &["-t", "tmpfs", "-o", "size=24m"], Path::new("tmpfs"));
    let filler = mount.1.join("filler");
    fs::write(&filler, vec![1; 14 << 20]).unwrap();
    let mut writer = Writer::new(&home);
    assert_eq!(writer.write_until_refused()["data"]["kind"], "storageFull");
    assert_eq!(writer.client.refusal("store/vacuum", json!({})), "storageFull");
    writer.assert_reads();
    fs::remove_file(filler).unwrap();
    writer.assert_recovers();
}

/// Another program fills the disk after the store has checked that there is room.
#[test]
#[ignore = "needs root"]
fn needs_root_a_disk_that_fills_in_the_middle_of_a_write_loses_nothing() {
    let home = Home::new();
    let mount = Mount::new(&home, &["-t", "tmpfs", "-o", "size=128m"], Path::new("tmpfs"));
    let (filler, log) = (mount.1.join("filler"), mount.1.join("sled.1/db"));
    let unread = home.connect().thread_of(&["cold"]);
    home.stop_daemon();
    let mut writer = Writer::new(&home);
    writer.write(100_000).unwrap();

    let daemon = daemon_of(&home);
    let size = || fs::metadata(&log).unwrap().len();
    let before = size();
    thread::scope(|scope| {
        scope.spawn(|| {
            eventually("sled is being written", || size() > before);
            kill_process(daemon, Signal::STOP).unwrap();
            fs::write(&filler, vec![0; 128 * MIB]).unwrap_err();
            kill_process(daemon, Signal::CONT).unwrap();
        });
        writer.write(10 * MIB).unwrap();
    });
    // The write-ahead log gives back what that write took, which makes room for some more.
    assert_eq!(writer.write_until_refused()["data"]["kind"], "storageFull");
    writer.assert_reads();
    assert_eq!(writer.client.history(&unread), ["cold?", "cold."]);
    fs::remove_file(filler).unwrap();
    writer.assert_recovers();
}
