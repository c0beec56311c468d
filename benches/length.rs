//! Whether a thread's length, or the depth of its forks, changes what a call costs. The size is
//! the long thread's number of items.

use anyhow::Result;
use threadle::protocol::*;

use crate::{
    support::{Home, block_on},
    workload::*,
};

const FORKS: usize = 1000;

pub fn run(size: Option<usize>) -> Result<()> {
    println!("| Thread | {COST_COLUMNS} |\n|---|---|---|---|---|---|");
    block_on(measure("100 items", 100, 0))?;
    let long = size.unwrap_or(100_000);
    block_on(measure(&format!("{long} items"), long, 0))?;
    block_on(measure(&format!("{FORKS} forks deep, 20 items each"), 100, FORKS))
}

async fn measure(name: &str, items: usize, forks: usize) -> Result<()> {
    let (home, mut prose) = (Home::new()?, Prose::new(1));
    let client = home.connect().await?;
    let mut thread_id = start_thread(&client).await?;
    fill(&client, thread_id, &mut prose, items).await?;
    for _ in 0..forks {
        thread_id = client
            .call(ThreadForkParams { thread_id, exclude_turns: Some(true), ..Default::default() })
            .await?
            .thread
            .id;
        client.call(ThreadUnsubscribeParams { thread_id }).await?;
        fill(&client, thread_id, &mut prose, 20).await?;
    }
    // A search waits for the index, so that it is not still being built during the measurement.
    client.call(ItemSearchParams { query: "settled".to_owned(), ..Default::default() }).await?;
    println!("| {name} | {} |", costs(&client, thread_id, &mut prose).await?);
    Ok(())
}
