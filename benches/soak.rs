//! Whether memory or disk grows while threads are created and deleted. The size is in seconds.

use std::{
    collections::VecDeque,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::{Value, json};
use threadle::client::Client;
use tokio::time::{MissedTickBehavior, interval};

use crate::support::{Home, block_on, memory_mb};

/// A round makes a thread of three turns and a fork of it, and deletes an earlier pair.
const ROUNDS_A_SECOND: u32 = 20;
const LIVING_PAIRS: usize = 100;
const REPORTS: u32 = 10;

pub fn run(size: Option<usize>) -> Result<()> {
    block_on(soak(Duration::from_secs(size.unwrap_or(60) as u64)))
}

async fn soak(duration: Duration) -> Result<()> {
    let home = Home::new()?;
    let client = home.connect().await?;
    let (pid, began) = (home.daemon_pid()?, Instant::now());
    let mut pace = interval(Duration::from_secs(1) / ROUNDS_A_SECOND);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut living, mut rounds) = (VecDeque::new(), 0);
    println!(
        "| Seconds | Threads made | Memory, MB | Store, MB | Index, MB |\n|--:|--:|--:|--:|--:|"
    );
    for report in 1..=REPORTS {
        while began.elapsed() < duration * report / REPORTS {
            pace.tick().await;
            living.push_back(pair(&client, rounds).await?);
            rounds += 1;
            if living.len() > LIVING_PAIRS {
                for thread in living.pop_front().into_iter().flatten() {
                    call(&client, "thread/delete", json!({"threadId": thread})).await?;
                }
            }
        }
        let [store, index] = ["store", "index"].map(|part| size_mb(&home.options.home.join(part)));
        let (seconds, memory) = (began.elapsed().as_secs(), memory_mb(pid, "VmRSS")?);
        println!("| {seconds} | {} | {memory:.0} | {store:.1} | {index:.1} |", 2 * rounds);
    }
    Ok(())
}

async fn pair(client: &Client, round: usize) -> Result<[Value; 2]> {
    let started = json!({"externalId": format!("soak-{round}")});
    let thread = call(client, "thread/start", started).await?["thread"]["id"].take();
    call(client, "thread/unsubscribe", json!({"threadId": thread})).await?;
    for turn in 0..3 {
        let words =
            (0..150).map(|word| format!("w{} ", (round * 31 + turn * 7 + word * word) % 5000));
        let items = json!([{"type": "agentMessage", "text": words.collect::<String>()}]);
        call(client, "turn/record", json!({"threadId": thread, "items": items})).await?;
    }
    let forked = json!({"threadId": thread, "excludeTurns": true});
    let fork = call(client, "thread/fork", forked).await?["thread"]["id"].take();
    Ok([thread, fork])
}

async fn call(client: &Client, method: &str, params: Value) -> Result<Value> {
    Ok(client.call_raw(method, params).await?.parse()?)
}

fn size_mb(folder: &Path) -> f64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() as f64 / 1e6
}
