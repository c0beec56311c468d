//! How late a streamed delta reaches each of many websocket subscribers. The size is their number.
//!
//! The delay runs from the agent's send to a subscriber's parsed event. All subscribers share one
//! thread of this process, so it includes their waiting for each other.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use threadle::{
    client::Client,
    model::{Json, ThreadId},
    protocol::*,
};
use tokio::task::JoinSet;

use crate::support::{Home, block_on, memory_mb, percentile_ms};

const DELTAS: usize = 300;
const DELTAS_PER_SECOND: u32 = 30;

pub fn run(size: Option<usize>) -> Result<()> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let home = Home::new()?;
    let mut listen = home.command(&["app-server", "--listen", "ws://127.0.0.1:0"]);
    let mut listener = listen.stderr(Stdio::piped()).spawn()?;
    let outcome = block_on(measure(&home, &mut listener, size.unwrap_or(1000)));
    listener.kill()?;
    listener.wait()?;
    outcome
}

async fn measure(home: &Home, listener: &mut Child, subscribers: usize) -> Result<()> {
    let mut said = String::new();
    BufReader::new(listener.stderr.as_mut().context("no stderr")?).read_line(&mut said)?;
    let url = said.trim().strip_prefix("listening on ").with_context(|| said.clone())?;
    let token = std::fs::read_to_string(home.options.home.join("ws-token"))?;

    let agent = home.connect().await?;
    let thread_id = agent.call(ThreadStartParams::default()).await?.thread.id;
    let epoch = Instant::now();
    let mut listening = JoinSet::new();
    for _ in 0..subscribers {
        let editor = Client::websocket(url, Some(token.trim()), "editor").await?;
        editor.call(ThreadResumeParams { thread_id, ..Default::default() }).await?;
        let mut events = editor.events();
        listening.spawn(async move {
            let mut delays = Vec::with_capacity(DELTAS);
            for _ in 0..DELTAS {
                let sent = events.wait_for::<AgentMessageDeltaNotification>().await?.delta;
                delays.push(epoch.elapsed() - Duration::from_micros(sent.parse()?));
            }
            anyhow::Ok((delays, editor))
        });
    }

    stream(&agent, thread_id, epoch).await?;
    let heard: Vec<_> = listening.join_all().await.into_iter().collect::<Result<_>>()?;
    let mut delays: Vec<_> = heard.iter().flat_map(|(delays, _)| delays).copied().collect();
    ensure!(!delays.is_empty(), "there must be a subscriber");

    println!(
        "| Subscribers | Deltas a second | Median ms | 99th percentile ms | Worst ms | Daemon MB | Listener MB |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    println!(
        "| {subscribers} | {DELTAS_PER_SECOND} | {:.1} | {:.1} | {:.1} | {:.0} | {:.0} |",
        percentile_ms(&mut delays, 50),
        percentile_ms(&mut delays, 99),
        percentile_ms(&mut delays, 100),
        memory_mb(home.daemon_pid()?, "VmRSS")?,
        memory_mb(listener.id(), "VmRSS")?,
    );
    Ok(())
}

/// Streams a message in which each delta is the time of its sending.
async fn stream(agent: &Client, thread_id: ThreadId, epoch: Instant) -> Result<()> {
    let turn_id = agent.call(TurnOpenParams { thread_id, ..Default::default() }).await?.turn.id;
    let item = json!({"type": "agentMessage", "id": "m", "text": ""});
    let started = json!({"threadId": thread_id, "turnId": turn_id, "item": item, "startedAtMs": 0});
    agent.notify(Json::of(&started).parse::<ItemStartedNotification>()?).await?;
    let mut pace = tokio::time::interval(Duration::from_secs(1) / DELTAS_PER_SECOND);
    for _ in 0..DELTAS {
        pace.tick().await;
        let now = epoch.elapsed().as_micros().to_string();
        let delta = json!({"threadId": thread_id, "turnId": turn_id, "itemId": "m", "delta": now});
        agent.notify(Json::of(&delta).parse::<AgentMessageDeltaNotification>()?).await?;
    }
    agent.call(TurnCloseParams::new(thread_id, turn_id)).await?;
    Ok(())
}
