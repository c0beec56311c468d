//! Whether the store's size changes what a call costs, and what it takes in memory and on disk.
//! The size is the largest number of items. They are 2 KB each, a hundred to a thread.

use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use threadle::protocol::ItemSearchParams;

use crate::{
    support::{Home, block_on, memory_mb},
    workload::*,
};

pub fn run(size: Option<usize>) -> Result<()> {
    block_on(measure(size.unwrap_or(1_000_000)))
}

async fn measure(most: usize) -> Result<()> {
    println!("| Items | {COST_COLUMNS} | Memory, MB | Peak, MB | Store ÷ JSON | Index ÷ JSON |");
    println!("|---|---|---|---|---|---|---|---|---|---|");
    let (home, mut prose) = (Home::new()?, Prose::new(1));
    let (client, mut stored) = (home.connect().await?, 0);
    for items in [100, most / 10, most] {
        let mut thread_id = None;
        while stored < items {
            fill(&client, *thread_id.insert(start_thread(&client).await?), &mut prose, 100).await?;
            stored += 100;
        }
        let Some(thread_id) = thread_id else { continue };
        // A search waits for the index, so that it is counted whole.
        client.call(ItemSearchParams { query: "settled".to_owned(), ..Default::default() }).await?;
        let costs = costs(&client, thread_id, &mut prose).await?;
        let pid = home.daemon_pid()?;
        let (memory, peak) = (memory_mb(pid, "VmRSS")?, memory_mb(pid, "VmHWM")?);
        let [store, index] = ["store", "index"].map(|folder| {
            let files = walkdir::WalkDir::new(home.options.home.join(folder)).into_iter().flatten();
            let blocks: u64 = files
                .filter_map(|file| std::fs::metadata(file.path()).ok())
                .map(|file| file.blocks())
                .sum();
            blocks as f64 * 512.0 / prose.written as f64
        });
        println!("| {items} | {costs} | {memory:.0} | {peak:.0} | {store:.2} | {index:.2} |");
    }
    Ok(())
}
