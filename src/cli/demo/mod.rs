//! `threadle demo`: a tour against a real daemon, on a home that is thrown away.

mod session;

use std::{fmt::Display, io::Write, time::Duration};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;

use self::session::Exchange;
use super::{
    Context,
    output::{self, BOLD, CYAN, DIM, GREEN, YELLOW, count, number, paint, short_id},
    tree,
};
use crate::platform;
use crate::{
    client::Client,
    config::Options,
    model::{ThreadId, TurnId},
    protocol::*,
    rpc::{Home, daemon},
};

pub(super) async fn run(context: &Context) -> Result<()> {
    let folder = tempfile::Builder::new().prefix("threadle-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    let options = Options {
        executable: context.options.executable.clone(),
        idle_timeout: Some(Duration::from_secs(5)),
        ..Options::new(folder.path())
    };
    let home = Home::prepare(&options.home)?;
    let signal = platform::termination()?;
    let outcome = tokio::select! {
        outcome = tour(&options, &home, context.json) => outcome,
        () = signal => Err(anyhow::anyhow!("interrupted")),
    };
    daemon::stop(&home).await?;
    outcome
}

async fn tour(options: &Options, home: &Home, json: bool) -> Result<()> {
    let client = Client::connect(options, "demo").await?;
    let mut tour = Tour { client, json, steps: Vec::new() };
    tour.aside("A tour of threadle: a real server, a throw-away home, and no model.")?;
    let thread = tour.start().await?;
    let turns = tour.record(thread).await?;
    let fork = tour.fork(thread, &turns).await?;
    tour.compact(thread, fork).await?;
    let context = tour.context(thread).await?;
    tour.restart(options, home).await?;
    tour.resume(thread, &context).await?;
    tour.aside(
        "\nNext, `threadle import --all` brings in your own sessions, \
         and `threadle list` shows them.",
    )?;
    if json {
        output::json(&serde_json::json!({"steps": tour.steps}))?;
    }
    Ok(())
}

struct Tour {
    client: Client,
    json: bool,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    title: &'static str,
    call: &'static str,
    lines: Vec<String>,
}

impl Tour {
    async fn start(&mut self) -> Result<ThreadId> {
        self.step("Start a thread", ThreadStartParams::METHOD)?;
        let thread = self.client.call(ThreadStartParams::default()).await?.thread.id;
        self.name(thread, session::NAME).await?;
        self.say(format_args!("{}  {}", paint(YELLOW, short_id(thread)), session::NAME))?;
        Ok(thread)
    }

    async fn record(&mut self, thread: ThreadId) -> Result<Vec<TurnId>> {
        self.step("Record an agent's turns", TurnRecordParams::METHOD)?;
        let mut turns = Vec::new();
        for exchange in &session::MAIN {
            turns.push(self.exchange(thread, exchange).await?);
        }
        self.conclude("Each turn was on disk before its call returned.")?;
        Ok(turns)
    }

    async fn fork(&mut self, thread_id: ThreadId, turns: &[TurnId]) -> Result<ThreadId> {
        self.step("Fork it after turn 2, and try another way", ThreadForkParams::METHOD)?;
        let last_turn_id = turns.get(1).cloned();
        let params = ThreadForkParams { thread_id, last_turn_id, ..Default::default() };
        let fork = self.client.call(params).await?.thread.id;
        self.name(fork, session::FORK_NAME).await?;
        self.exchange(fork, &session::FORKED).await?;
        for line in tree::family(&self.client.call(ThreadTreeParams { thread_id }).await?, fork) {
            self.say(line)?;
        }
        self.conclude("The fork shares its first two turns. Nothing was copied.")?;
        Ok(fork)
    }

    async fn compact(&mut self, thread_id: ThreadId, fork: ThreadId) -> Result<()> {
        self.step("Compact the first thread's context", ThreadCompactParams::METHOD)?;
        let params =
            ThreadCompactParams { thread_id, target_tokens: Some(1500), ..Default::default() };
        let done = self.client.call(params).await?;
        ensure!(done.compaction.is_some(), "the compaction saved nothing");
        for (label, tokens) in [("before", done.tokens_before), ("after", done.tokens_after)] {
            let bar = "█".repeat((tokens * 40).div_ceil(done.tokens_before.max(1)) as usize);
            self.say(format_args!(
                "{label:<6} {:>6} tokens  {}",
                number(tokens),
                paint(CYAN, bar)
            ))?;
        }
        let fork_tokens = number(self.context(fork).await?.tokens);
        self.conclude(format_args!(
            "The history is whole, and the fork keeps its {fork_tokens} tokens."
        ))
    }

    async fn restart(&mut self, options: &Options, home: &Home) -> Result<()> {
        self.step("Crash the server, and restart it", "kill -9")?;
        let pid =
            async || anyhow::Ok(daemon::status(home).await?.context("no daemon is running")?.pid);
        let crashed = pid().await?;
        platform::kill(crashed).context("cannot kill the tour's daemon")?;
        self.client = Client::connect(options, "demo").await?;
        let restarted = pid().await?;
        self.say(format_args!(
            "Killed process {crashed}. Connecting again started process {restarted}."
        ))
    }

    async fn resume(&mut self, thread_id: ThreadId, before: &ThreadContextResponse) -> Result<()> {
        self.step("Resume the thread", ThreadResumeParams::METHOD)?;
        let params = ThreadResumeParams { thread_id, ..Default::default() };
        let turns = self.client.call(params).await?.thread.turns;
        let items = turns.iter().map(|turn| turn.items.len() as u64).sum();
        let (turns, items) = (count(turns.len() as u64, "turn"), count(items, "item"));
        self.say(format_args!("{turns} and {items} are back. The last turn is the compaction."))?;
        let after = self.context(thread_id).await?;
        ensure!(after.items == before.items, "the context changed across the restart");
        let tokens = number(after.tokens);
        self.conclude(format_args!(
            "The model would be sent the same {tokens} tokens, byte for byte."
        ))
    }

    async fn exchange(&mut self, thread_id: ThreadId, exchange: &Exchange) -> Result<TurnId> {
        let params = TurnRecordParams { thread_id, items: exchange.items(), ..Default::default() };
        let turn = self.client.call(params).await?.turn;
        self.say(format_args!("{}  {}", paint(CYAN, " user"), exchange.asked))?;
        self.say(paint(DIM, format_args!("  ran  {}", exchange.command)))?;
        self.say(format_args!("{}  {}", paint(GREEN, "agent"), exchange.answer))?;
        self.aside("")?;
        Ok(turn.id)
    }

    async fn name(&self, thread_id: ThreadId, name: &str) -> Result<()> {
        self.client
            .call(ThreadSetNameParams { thread_id, name: name.into(), ..Default::default() })
            .await?;
        Ok(())
    }

    async fn context(&self, thread_id: ThreadId) -> Result<ThreadContextResponse> {
        Ok(self.client.call(ThreadContextParams { thread_id, ..Default::default() }).await?)
    }

    fn step(&mut self, title: &'static str, call: &'static str) -> Result<()> {
        self.steps.push(Step { title, call, lines: Vec::new() });
        let heading = format!("{}. {title}", self.steps.len());
        self.aside(format_args!("\n{:<60}{}", paint(BOLD, heading), paint(DIM, call)))
    }

    fn conclude(&mut self, line: impl Display) -> Result<()> {
        self.say(format_args!("{} {line}", paint(GREEN, "✓")))
    }

    fn say(&mut self, line: impl Display) -> Result<()> {
        let line = line.to_string();
        if let Some(step) = self.steps.last_mut() {
            step.lines.push(output::safe(&line).into_owned());
        }
        self.aside(format_args!("   {line}"))
    }

    /// Prints a line that is for people only.
    fn aside(&self, line: impl Display) -> Result<()> {
        if !self.json {
            writeln!(output::stdout(), "{line}")?;
        }
        Ok(())
    }
}
