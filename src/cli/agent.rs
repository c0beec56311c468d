//! `threadle agent`, and the agents that run beside a listener.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context as _, Result};
use clap::builder::PossibleValuesParser;
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use super::{Context, WrongCall, output, tools};
use crate::{
    bridge::{Agent, Bridge, McpLaunch, Settings},
    platform,
    rpc::Backend,
};

const DEFAULT_SECONDS: u64 = 600;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// claude-code, codex, gemini-cli, opencode, qwen-code or pi; with a command, any name
    name: String,
    /// Take only the threads that work in this folder, or below it
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Fail a turn in which the agent is silent for so long, with no tool running
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_SECONDS, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Close a thread's process once it has had no turn for so long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_SECONDS)]
    idle: u64,
    /// The command of an agent that speaks ACP
    #[arg(last = true)]
    command: Vec<String>,
}

// The flag of the commands that listen.
#[derive(Debug, Default, clap::Args)]
pub(super) struct Beside {
    /// Run this coding agent to answer turns. Whoever can start a turn can then have commands run.
    /// May be repeated
    #[arg(long = "agent", value_name = "NAME", value_parser = PossibleValuesParser::new(Agent::known_names()))]
    pub agents: Vec<String>,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let name = args.name.clone();
    let serve = async {
        output::note(format_args!("{name} is attached, and answers turns until you press Ctrl-C."));
        std::future::pending().await
    };
    with_agents(vec![args], context, serve).await
}

impl Beside {
    /// Runs `serve` with the agents attached, until it ends or a signal comes.
    pub async fn serve(
        &self,
        context: &Context,
        serve: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let (timeout, idle) = (DEFAULT_SECONDS, DEFAULT_SECONDS);
        let args = |name: &String| Args {
            name: name.clone(),
            cwd: None,
            timeout,
            idle,
            command: Vec::new(),
        };
        // A thread that names no agent goes to the one that attached last.
        with_agents(self.agents.iter().rev().map(args).collect(), context, serve).await
    }
}

async fn with_agents(
    agents: Vec<Args>,
    context: &Context,
    serve: impl Future<Output = Result<()>>,
) -> Result<()> {
    let (signal, stop) = (platform::termination()?, CancellationToken::new());
    let mut bridges = Vec::new();
    for args in agents {
        let bridge = Bridge::attach(Arc::new(settings(args, context).await?)).await?;
        bridges.push(bridge.serve(stop.clone()));
    }
    let served = async {
        let _stop_when_done = stop.clone().drop_guard();
        tokio::select! {
            served = serve => served,
            () = signal => Ok(()),
        }
    };
    tokio::join!(served, join_all(bridges)).0
}

async fn settings(args: Args, context: &Context) -> Result<Settings> {
    let Args { name, cwd, timeout, idle, mut command } = args;
    // It is started in each thread's own folder.
    if let Some(program) = command.first_mut().filter(|program| program.contains('/')) {
        *program = context.options.cwd.join(&*program).to_string_lossy().into_owned();
    }
    let agent = Agent::new(&name, command).ok_or_else(|| {
        let known = Agent::known_names().join(", ");
        WrongCall(format!("`{name}` is none of {known}; give its command after `--`"))
    })?;
    let real = |cwd: PathBuf| {
        let real = cwd.canonicalize().ok().filter(|real| real.is_dir());
        real.with_context(|| format!("--cwd: {} is not a folder", cwd.display()))
    };
    let (within, backend) = (cwd.map(real).transpose()?, context.backend_for_agent().await?);
    let mcp = matches!(backend, Backend::Shared(_)).then(|| McpLaunch {
        program: context.options.executable.clone(),
        home: context.options.home.to_string_lossy().into_owned(),
    });
    Ok(Settings {
        agent,
        backend,
        places: tools::places(context),
        within,
        mcp,
        timeout: Duration::from_secs(timeout),
        idle: Duration::from_secs(idle),
    })
}
