//! How long a streamed chunk takes from an agent to an editor. The size is the number of chunks.
//!
//! The agent is this program, speaking ACP to `threadle agent`. It sends 500 chunks a second, each
//! with the time at which it was written. For comparison, a client attaches with no bridge.

use std::{
    env,
    io::{self, BufRead},
    process::Stdio,
    thread,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use threadle::{
    client::Client,
    model::{AgentMessage, ItemId, ThreadItem},
    protocol::*,
};

use crate::support::{Home, block_on, percentile_ms};

/// The argument that makes this program the agent.
pub const AS_AGENT: &str = "--as-agent";
const PAUSE: Duration = Duration::from_millis(2);

pub fn run(size: Option<usize>) -> Result<()> {
    block_on(measure(size.unwrap_or(5000)))
}

async fn measure(chunks: usize) -> Result<()> {
    let home = Home::new()?;
    let editor = home.connect().await?;
    let mut bridge = home.command(&["agent", "bridged", "--"]);
    let mut bridge = bridge.arg(env::current_exe()?).arg(AS_AGENT).stderr(Stdio::null()).spawn()?;
    let direct = tokio::spawn(stream_directly(home.connect().await?, chunks));
    while editor.call(AgentListParams {}).await?.data.len() < 2 {
        ensure!(bridge.try_wait()?.is_none(), "the bridge has ended");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    println!("| Agent | Median ms | 99th percentile, ms |\n|---|--:|--:|");
    for (name, agent) in [("Attached by itself", "direct"), ("Behind the bridge", "bridged")] {
        let mut times = delays(&editor, agent, chunks).await?;
        let [median, slow] = [50, 99].map(|percent| percentile_ms(&mut times, percent));
        println!("| {name} | {median:.2} | {slow:.2} |");
    }
    direct.await??;
    bridge.kill()?;
    Ok(bridge.wait().map(drop)?)
}

async fn delays(editor: &Client, agent: &str, chunks: usize) -> Result<Vec<Duration>> {
    let (mut events, mut times) = (editor.events(), Vec::new());
    let started: Value = editor.call_raw("thread/start", json!({"agent": agent})).await?.parse()?;
    let input = json!([{"type": "text", "text": chunks.to_string()}]);
    editor
        .call_raw("turn/start", json!({"threadId": started["thread"]["id"], "input": input}))
        .await?;
    loop {
        let event = events.next().await?;
        if let Some(chunk) = event.notification::<AgentMessageDeltaNotification>()? {
            times.push(now()? - Duration::from_micros(chunk.delta.trim().parse()?));
        } else if let Some(ended) = event.notification::<TurnCompletedNotification>()? {
            ensure!(times.len() == chunks, "chunks are missing: {:?}", ended.turn.error);
            return Ok(times);
        }
    }
}

async fn stream_directly(agent: Client, chunks: usize) -> Result<()> {
    let mut events = agent.events();
    agent.call_raw("agent/attach", json!({"name": "direct"})).await?;
    let (request, TurnRunParams { thread_id, turn_id, .. }) = loop {
        if let Some(run) = events.next().await?.request()? {
            break run;
        }
    };
    agent.answer(&request, AgentResponse {}).await?;
    let item = ThreadItem::new(ItemId::generate(), AgentMessage::from_text(""));
    let id = item.id().clone();
    let started = ItemStartedNotification {
        thread_id,
        turn_id: turn_id.clone(),
        item,
        started_at_ms: 0,
        seq: None,
    };
    agent.notify(started).await?;
    for _ in 0..chunks {
        tokio::time::sleep(PAUSE).await;
        agent
            .notify(AgentMessageDeltaNotification::new(
                thread_id,
                turn_id.clone(),
                id.clone(),
                stamp()?,
            ))
            .await?;
    }
    Ok(agent.call(TurnCloseParams::new(thread_id, turn_id)).await.map(drop)?)
}

/// Answers each prompt with as many chunks as it names.
pub fn be_the_agent() -> Result<()> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        if let Some(prompt) = request["params"]["prompt"].get(0) {
            for _ in 0..prompt["text"].as_str().context("no text")?.parse::<usize>()? {
                thread::sleep(PAUSE);
                let content = json!({"type": "text", "text": stamp()?});
                let update = json!({"sessionUpdate": "agent_message_chunk", "content": content});
                let params = json!({"sessionId": "s", "update": update});
                println!("{}", json!({"method": "session/update", "params": params}));
            }
        }
        let result = json!({"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"});
        println!("{}", json!({"id": request["id"], "result": result}));
    }
    Ok(())
}

fn now() -> Result<Duration> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?)
}

fn stamp() -> Result<String> {
    Ok(format!("{} ", now()?.as_micros()))
}
