//! `kill -9` in every phase of a store's life.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    process::{Child, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use super::{
    kill_rounds,
    load::{Ledger, attempt, audit, crash_under_load},
};
use crate::{
    care::{copy_folder, downgrade},
    harness::*,
};

/// The same threads as a backup, and as a store of format 1.
pub struct Samples {
    home: Home,
    pub ledger: Ledger,
    pub backup: PathBuf,
    blocks: Vec<Value>,
}

impl Samples {
    pub fn new() -> Self {
        let (home, mut ledger, mut blocks) = (Home::new(), Ledger::new(), Vec::new());
        let mut client = home.connect();
        for seed in 0..6 {
            let (thread, said) = (client.start_thread(), noise(seed, 20_000));
            let items = json!([agent_says("."), {"type": "custom", "kind": "load", "data": said}]);
            client.call("turn/record", json!({"threadId": thread, "turnId": "t", "items": items}));
            let fork = client.fork_of(&thread, json!({}));
            ledger
                .extend([thread, fork].map(|id| (id, Some(vec![("t".to_owned(), said.clone())]))));
        }
        let mut cursor = Value::Null;
        while blocks.is_empty() || !cursor.is_null() {
            let mut page = client.call("store/backup", json!({"cursor": cursor}));
            blocks.push(page["block"].take());
            cursor = page["nextCursor"].take();
        }
        let backup = home.scratch().join("backup");
        home.ok(&["backup", backup.to_str().unwrap()]);
        home.stop_daemon();
        downgrade(&home, 35_000);
        // Format 1 had none.
        fs::remove_file(home.data.join("store/reserve")).unwrap();
        Self { home, ledger, backup, blocks }
    }

    pub fn put_format_1_in(&self, home: &Home) {
        fs::remove_dir_all(home.data.join("store")).unwrap();
        copy_folder(&self.home.data.join("store"), &home.data.join("store"));
    }

    fn restore(&self, client: &mut Connection) -> Option<()> {
        let restore = |block| attempt(client, "store/restore", json!({"block": block})).map(drop);
        self.blocks.iter().try_for_each(restore)
    }
}

/// Spreads the kills of each phase over the time that it was last seen to take.
#[derive(Default)]
struct Killer {
    phases: BTreeMap<&'static str, Phase>,
}

#[derive(Debug, Default)]
struct Phase {
    kills: u32,
    /// The kills that came before it was over.
    in_time: u32,
    length: Duration,
}

impl Killer {
    fn kill(
        &mut self,
        name: &'static str,
        mut daemon: Child,
        mut is_over: impl FnMut(&mut Child) -> bool,
    ) {
        let phase = self
            .phases
            .entry(name)
            .or_insert_with(|| Phase { length: Duration::from_millis(40), ..Phase::default() });
        phase.kills += 1;
        // Multiples of the golden ratio fill an interval evenly.
        let delay = phase.length.mul_f64((f64::from(phase.kills) * 0.618_034).fract());
        let began = Instant::now();
        while began.elapsed() < delay && !is_over(&mut daemon) {
            thread::sleep(Duration::from_micros(500));
        }
        if is_over(&mut daemon) {
            phase.length = began.elapsed().max(Duration::from_millis(1));
        } else {
            (phase.in_time, phase.length) = (phase.in_time + 1, phase.length.mul_f64(1.15));
        }
        daemon.kill().unwrap();
        daemon.wait().unwrap();
    }

    /// Kills a daemon after the store `has_begun` to open, and before it listens.
    fn kill_starting(&mut self, name: &'static str, home: &Home, has_begun: impl FnMut() -> bool) {
        let daemon = launch(home);
        soon(has_begun);
        self.kill(name, daemon, |daemon| is_listening(home, daemon));
    }

    fn kill_serving(
        &mut self,
        name: &'static str,
        home: &Home,
        work: impl FnOnce(&mut Connection) + Send,
    ) {
        let (daemon, mut client) = (started(home), home.connect());
        thread::scope(|scope| {
            let work = scope.spawn(|| work(&mut client));
            self.kill(name, daemon, |_| work.is_finished());
        });
    }
}

fn soon(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < 5 * PATIENCE, "the daemon makes no headway");
        thread::sleep(Duration::from_micros(500));
    }
}

fn launch(home: &Home) -> Child {
    for stale in ["daemon.sock", "store/lock"] {
        drop(fs::remove_file(home.data.join(stale)));
    }
    home.command(&["daemon", "run"]).stderr(Stdio::null()).spawn().unwrap()
}

fn is_listening(home: &Home, daemon: &mut Child) -> bool {
    assert!(daemon.try_wait().unwrap().is_none(), "it does not start: {:?}", home.run(&["list"]));
    home.data.join("daemon.sock").exists()
}

fn started(home: &Home) -> Child {
    let mut daemon = launch(home);
    soon(|| is_listening(home, &mut daemon));
    daemon
}

/// A round is eight kills. Run it with `--nocapture` to see where they fell.
#[test]
fn kill_9_in_any_phase_loses_nothing() {
    let (samples, mut killer) = (Samples::new(), Killer::default());
    for round in 0..kill_rounds(2) {
        let home = Home::new();
        let is_locked = || home.data.join("store/lock").exists();
        killer.kill_starting("creation", &home, is_locked);
        let mut ledger = crash_under_load(&home, round * 100);
        killer.kill_starting("recovery", &home, is_locked);
        killer.kill_serving("vacuum", &home, |client| {
            drop(attempt(client, "store/vacuum", json!({})))
        });
        killer.kill_serving("restore", &home, |client| _ = samples.restore(client));

        let daemon = started(&home);
        samples.restore(&mut home.connect()).unwrap();
        ledger.extend(samples.ledger.clone());
        kill_process(Pid::from_child(&daemon), Signal::TERM).unwrap();
        killer.kill("shutdown", daemon, |daemon| daemon.try_wait().unwrap().is_some());
        killer.kill_starting("start-up", &home, is_locked);
        audit(&home, &ledger);

        home.stop_daemon();
        samples.put_format_1_in(&home);
        let manifest = || fs::read_to_string(home.data.join("store/manifest.json")).unwrap();
        killer.kill_starting("migration", &home, || !manifest().contains(r#""format":1,"#));
        audit(&home, &samples.ledger);
        println!("{} kills: {} under load, {:?}", (round + 1) * 8, round + 1, killer.phases);
    }
}
