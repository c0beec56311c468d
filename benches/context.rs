//! What an agent's loop pays for `thread/context {afterSeq}`, beside the append that comes before
//! it. The size is the longest thread's number of items.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use threadle::{
    model::{Format, Json},
    protocol::*,
};

use crate::{
    support::{Home, block_on, percentile_ms},
    workload::*,
};

const ROUNDS: usize = 201;

pub fn run(size: Option<usize>) -> Result<()> {
    println!("| Items | Format | Append, ms | Context since, ms | Ratio |\n|---|---|---|---|---|");
    [1000, 10_000, size.unwrap_or(100_000)]
        .into_iter()
        .try_for_each(|items| block_on(measure(items)))
}

/// A call and its result.
fn exchange(id: usize, prose: &mut Prose) -> [Json; 2] {
    let (call_id, output) = (format!("call_{id:016}"), prose.item().to_string());
    [
        json!({"type": "function_call", "call_id": call_id, "name": "read", "arguments": "{}"}),
        json!({"type": "function_call_output", "call_id": call_id, "output": output}),
    ]
    .map(|item| Json::of(&item))
}

async fn measure(items: usize) -> Result<()> {
    let (home, mut prose, mut ids) = (Home::new()?, Prose::new(1), 0..);
    let client = home.connect().await?;
    let thread_id = start_thread(&client).await?;
    let turn_id = open_turn(&client, thread_id).await?;
    let mut append = |exchanges: usize| ItemAppendParams {
        format: Some(Format::OpenaiResponses),
        ..ItemAppendParams::new(
            thread_id,
            turn_id.clone(),
            ids.by_ref().take(exchanges).flat_map(|id| exchange(id, &mut prose)).collect(),
        )
    };
    for _ in 0..items / 100 {
        client.call(append(50)).await?;
    }
    client.call(ItemSearchParams { query: "settled".to_owned(), ..Default::default() }).await?;
    for format in [Format::OpenaiResponses, Format::Anthropic] {
        let (mut appends, mut reads) = (Vec::new(), Vec::new());
        let mut seq = client.call(append(1)).await?.seq;
        for _ in 0..ROUNDS {
            let after_seq = Some(seq);
            let (params, began) = (append(1), Instant::now());
            seq = client.call(params).await?.seq;
            appends.push(began.elapsed());
            let params = ThreadContextParams { thread_id, format: Some(format), after_seq };
            let read = async {
                ensure!(
                    client.call(params).await?.items.len() == 2,
                    "more than the two new items came"
                );
                Ok(())
            };
            reads.push(timed(read).await?);
        }
        let (append, read) = (percentile_ms(&mut appends, 50), percentile_ms(&mut reads, 50));
        println!("| {items} | {format:?} | {append:.2} | {read:.2} | {:.1} |", read / append);
    }
    Ok(())
}
