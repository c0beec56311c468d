//! Writers that keep a ledger of what was acknowledged, and the check of a store against it.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use crate::harness::*;

/// For each thread, the turns that were acknowledged. None once its deletion was.
pub type Ledger = BTreeMap<String, Option<Vec<(String, String)>>>;

/// A result, or nothing if the server went away or refused first.
pub fn attempt(client: &mut Connection, method: &str, params: Value) -> Option<Value> {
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
pub fn crash_under_load(home: &Home, round: usize) -> Ledger {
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

pub fn audit(home: &Home, ledger: &Ledger) {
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
