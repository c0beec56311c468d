//! How long a quick call waits while a slow one runs, and what some slow ones take. The size
//! is the number of threads, and of the long thread's items.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use threadle::{client::Client, model::ThreadId, protocol::*};

use crate::{
    support::{Home, block_on, percentile_ms},
    workload::*,
};

const BRANCHES: usize = 2000;

pub fn run(size: Option<usize>) -> Result<()> {
    println!("| Slow call | Its time, ms | Quick call beside it | Median, ms | Slowest, ms |");
    println!("|---|--:|---|--:|--:|");
    block_on(beside_lists(size.unwrap_or(30_000)))?;
    block_on(beside_a_long_thread(size.unwrap_or(40_000)))?;
    block_on(verify_branches(size.map_or(BRANCHES, |size| size.min(BRANCHES))))
}

/// Repeats the quick call for as long as the slow ones take.
async fn race(
    home: &Home,
    name: &str,
    slow: &[(&str, Value)],
    (method, params): (&str, Value),
) -> Result<()> {
    let (client, mut times) = (home.connect().await?, Vec::new());
    // The replies are large, and reading them here would delay the quick call's.
    let start = |(method, params): &(&str, Value)| {
        let mut command = home.command(&["call", method, &params.to_string()]);
        command.stdout(std::process::Stdio::null());
        async move { tokio::process::Command::from(command).status().await }
    };
    let began = Instant::now();
    let quick = async {
        loop {
            let began = Instant::now();
            client.call_raw(method, &params).await?;
            times.push(began.elapsed());
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::select! {
        ended = try_join_all(slow.iter().map(start)) => anyhow::ensure!(ended?.iter().all(|it| it.success())),
        failed = quick => return failed,
    }
    let took = began.elapsed().as_millis();
    let (median, slowest) = (percentile_ms(&mut times, 50), percentile_ms(&mut times, 100));
    println!("| {name} | {took} | `{method}` | {median:.1} | {slowest:.1} |");
    Ok(())
}

async fn beside_lists(threads: usize) -> Result<()> {
    let home = Home::new()?;
    let client = home.connect().await?;
    for _ in 0..threads.div_ceil(100) {
        try_join_all((0..100).map(|_| start_thread(&client))).await?;
    }
    settle(&client, None).await?;
    let list = ("thread/list", json!({"metadata": {"none": true}}));
    let name = format!("Two filtered lists of {threads} threads");
    race(&home, &name, &[list.clone(), list], ("agent/list", json!({}))).await
}

async fn beside_a_long_thread(items: usize) -> Result<()> {
    let (home, mut prose) = (Home::new()?, Prose::new(1));
    let client = home.connect().await?;
    let (long, short) = (start_thread(&client).await?, start_thread(&client).await?);
    fill(&client, long, &mut prose, items).await?;
    fill(&client, short, &mut prose, 1).await?;
    for (scope, name) in [(Some(short), "a new thread"), (None, "all")] {
        let began = Instant::now();
        settle(&client, scope).await?;
        let took = began.elapsed().as_millis();
        println!("| The first search of {name}, after {items} items were written | {took} | | | |");
    }
    let write = json!({"threadId": long, "items": [{"type": "agentMessage", "text": "More."}]});
    let slow_calls = [
        ("thread/read", json!({"threadId": long, "includeTurns": true})),
        ("thread/resume", json!({"threadId": long})),
        ("thread/fork", json!({"threadId": long})),
    ];
    for (method, params) in slow_calls {
        let slow = [(method, params)];
        race(&home, &format!("`{method}` of {items} items"), &slow, ("turn/record", write.clone()))
            .await?;
    }
    Ok(())
}

async fn verify_branches(branches: usize) -> Result<()> {
    let home = Home::new()?;
    let client = home.connect().await?;
    let thread = start_thread(&client).await?;
    let item = json!({"type": "agentMessage", "id": "same", "text": "Again."});
    for _ in 0..branches {
        client
            .call_raw("turn/record", json!({"threadId": thread, "turnId": "t", "items": [item]}))
            .await?;
        client.call_raw("thread/revert", json!({"threadId": thread, "beforeTurnId": "t"})).await?;
    }
    let name = format!("`store/verify` of {branches} branches with one item id");
    race(&home, &name, &[("store/verify", json!({}))], ("agent/list", json!({}))).await
}

/// A search, which waits for the index.
async fn settle(client: &Client, thread_id: Option<ThreadId>) -> Result<()> {
    client
        .call(ItemSearchParams { query: "settled".into(), thread_id, ..Default::default() })
        .await?;
    Ok(())
}
