//! `kill -9`, a power cut and a full disk. `KILL_ROUNDS=200` runs the long form of the first. The
//! other two mount a file system, which takes root: `cargo test -- --ignored needs_root`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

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
    let mut client = home.connect();
    let (thread, mut acknowledged) = (client.start_thread(), Vec::new());
    let error = loop {
        let said = noise(acknowledged.len(), 200_000);
        let request = client
            .request("turn/record", json!({"threadId": thread, "items": [agent_says(&said)]}));
        match client.reply(request)["error"].take() {
            Value::Null => acknowledged.push(said),
            error => break error,
        }
    };
    assert_eq!(error["data"]["kind"], "storageFull");
    assert!(!acknowledged.is_empty() && client.history(&thread) == acknowledged);

    fs::remove_file(filler).unwrap();
    client.call("turn/record", json!({"threadId": thread, "items": [agent_says("again")]}));
    acknowledged.push("again".to_owned());
    home.kill_daemon();
    assert!(home.connect().history(&thread) == acknowledged);
    home.ok(&["verify"]);
}
