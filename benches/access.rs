//! What the check of access costs, and what one owner's flood costs another. The size is the number
//! of appends by each writer.
//!
//! Both writers go through one listener, in turns. One has an owner's token, and one needs none.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use serde_json::json;
use threadle::{
    client::Client,
    model::{ThreadId, TurnId},
    protocol::*,
};

use crate::{
    support::{Home, block_on, percentile_ms},
    workload::*,
};

pub fn run(size: Option<usize>) -> Result<()> {
    let home = Home::new()?;
    let mut listener = home
        .command(&["app-server", "--listen", "ws://127.0.0.1:0"])
        .stderr(Stdio::piped())
        .spawn()?;
    let mut said = BufReader::new(listener.stderr.take().context("no stderr")?).lines();
    let url = said.next().context("not listening")??.replace("listening on ", "");
    let outcome = block_on(measure(&url, size.unwrap_or(3000)));
    listener.kill()?;
    listener.wait()?;
    outcome
}

async fn measure(url: &str, appends: usize) -> Result<()> {
    let operator = Client::websocket(url, None, "benchmark").await?;
    let owner = async |name: &str, rate| {
        let mut params = TokenCreateParams::new(name);
        (params.owner, params.requests_per_second) = (Some(name.to_owned()), rate);
        let token = operator.call(params).await?.token;
        anyhow::Ok(Client::websocket(url, Some(&token), "benchmark").await?)
    };
    let (mut plain, mut checked) = (
        Writer::new(operator.clone()).await?,
        Writer::new(owner("ann", Some(1_000_000)).await?).await?,
    );
    for _ in 0..appends {
        plain.append().await?;
        checked.append().await?;
    }
    println!("| One append of 2 KB | Median, ms | 99th percentile, ms |\n|---|--:|--:|");
    plain.report("With no token");
    checked.report("With an owner's token");

    let flooder = owner("bob", None).await?;
    let flood = stream::repeat(())
        .for_each_concurrent(64, async |()| drop(flooder.call_raw("thread/list", json!({})).await));
    let beside = async {
        for _ in 0..appends {
            checked.append().await?;
        }
        anyhow::Ok(())
    };
    tokio::select! {
        () = flood => {}
        done = beside => done?,
    }
    checked.report("The same, while another owner keeps 64 requests in flight");
    Ok(())
}

struct Writer {
    client: Client,
    turn: (ThreadId, TurnId),
    prose: Prose,
    times: Vec<Duration>,
}

impl Writer {
    async fn new(client: Client) -> Result<Self> {
        let thread = start_thread(&client).await?;
        let turn = (thread, open_turn(&client, thread).await?);
        Ok(Self { client, turn, prose: Prose::new(1), times: Vec::new() })
    }

    async fn append(&mut self) -> Result<()> {
        let append =
            ItemAppendParams::new(self.turn.0, self.turn.1.clone(), vec![self.prose.item()]);
        self.times.push(timed(async { Ok(self.client.call(append).await?) }).await?);
        Ok(())
    }

    fn report(&mut self, name: &str) {
        let times = &mut std::mem::take(&mut self.times);
        println!("| {name} | {:.3} | {:.2} |", percentile_ms(times, 50), percentile_ms(times, 99));
    }
}
