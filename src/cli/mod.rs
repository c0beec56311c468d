//! The `threadle` command. Nothing outside this module prints, or reads settings from the
//! environment.

mod acp;
mod agent;
mod app_server;
mod audit;
mod backup;
mod bound;
mod call;
mod care;
mod compact;
mod completions;
mod context;
mod daemon;
mod delete;
mod demo;
mod doctor;
mod export;
mod filters;
mod fork;
mod generate;
mod handover;
mod hook;
mod import;
mod list;
mod logging;
mod matrix;
mod mcp;
mod naming;
mod output;
mod plan;
mod prune;
mod redact;
mod repair;
mod restore;
mod resume;
mod search;
mod settings;
mod setup;
mod show;
mod token;
mod tools;
mod tree;
mod ui;
mod usage;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::runtime::{self, Runtime};
use tokio_util::task::AbortOnDropHandle;

use self::{context::Context, settings::Override};
use crate::config::SettingsError;
use crate::rpc::Home;

/// A durable session store and broker for agents, on the Codex app-server's wire protocol
#[derive(Debug, Parser)]
#[command(name = "threadle", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Print JSON, for programs
    #[arg(long, global = true)]
    json: bool,
    /// Own the store in this process, with no daemon
    #[arg(long, global = true)]
    no_daemon: bool,
    /// Override a setting of config.toml. Keys that only Codex has are ignored
    #[arg(short, long, value_name = "KEY=VALUE", help_heading = "Global options")]
    config: Vec<Override>,
}

// Only the arguments of the command that is run are set up, which halves the time to start. A doc
// comment on a struct of arguments would then replace its command's description.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Take a tour, on a throw-away home and with no model
    Demo,
    /// List threads, the latest first
    List(list::Args),
    /// Print a thread
    Show(show::Args),
    /// Draw a thread's forks and branches
    Tree(tree::Args),
    /// Start a thread that shares another's history
    Fork(fork::Args),
    /// Carry on with a thread in Claude Code, Codex, Pi, Gemini CLI or OpenCode
    Resume(resume::Args),
    /// Make a thread's context smaller, and keep its history
    Compact(compact::Args),
    /// Remove threads for good
    Delete(delete::Args),
    /// Remove the threads of an owner or of an age, for good
    Prune(prune::Args),
    /// Remove a secret from everywhere that it is stored
    Redact(redact::Args),
    /// Serve the protocol on stdio, a websocket or a unix socket
    AppServer(app_server::Args),
    /// Send one request, and print its result as JSON
    Call(call::Args),
    /// Serve the web viewer, and open it in a browser
    Ui(ui::Args),
    /// Run a coding agent, to answer the turns that editors start
    Agent(agent::Args),
    /// Be the agent of an editor that speaks ACP, such as Zed, on stdio
    Acp(agent::Beside),
    /// Show what each compaction of a thread kept and dropped
    Audit(audit::Args),
    /// Write up a thread for another agent to carry on
    Handover(handover::Args),
    /// Make a thread from a handover
    Restore(restore::Args),
    /// Show how full each thread is, and whether to resume, fork or rebuild it
    Plan(plan::Args),
    /// Show what compaction keeps and loses in each tool
    Matrix(matrix::Args),
    /// Find what was said or done, in one thread or in all
    Search(search::Args),
    /// Sum the tokens that were spent, by day, model, folder, owner or thread
    Usage(usage::Args),
    /// Serve an agent the history of its session, over MCP on stdio
    Mcp(mcp::Args),
    /// Have Claude Code, Codex or Pi record its sessions, and get back what a compaction drops
    Setup(setup::Args),
    /// Check what is set up, trusted and reachable, and say what to do about the rest
    Doctor,
    /// Act on an agent's hook event, given on stdin. It always exits with 0
    Hook(hook::Args),
    /// Check every checksum and pointer in the store
    Verify,
    /// Keep what can be read of a damaged store, and set the damaged files aside
    Repair(repair::Args),
    /// Write all threads to one file, while the server runs
    Backup(backup::Args),
    /// Bring back the threads of a backup
    RestoreBackup(backup::Args),
    /// Give back the space of what was deleted or redacted, and erase its bytes
    Vacuum,
    /// Bring in the sessions of Codex, Claude Code and other tools
    Import(import::Args),
    /// Write a thread as a file for threadle, Claude Code, Codex or Pi, or as Markdown
    Export(export::Args),
    /// Manage the tokens by which others connect
    #[command(subcommand)]
    Token(token::Command),
    /// Manage the process that owns the store
    #[command(subcommand)]
    Daemon(daemon::Command),
    /// Print a script that completes threadle's arguments in a shell
    Completions(completions::Args),
}

impl Command {
    async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Demo => demo::run(context).await,
            Self::List(args) => list::run(args, context).await,
            Self::Show(args) => show::run(args, context).await,
            Self::Tree(args) => tree::run(args, context).await,
            Self::Fork(args) => fork::run(args, context).await,
            Self::Resume(args) => resume::run(args, context).await,
            Self::Compact(args) => compact::run(args, context).await,
            Self::Delete(args) => delete::run(args, context).await,
            Self::Prune(args) => prune::run(args, context).await,
            Self::Usage(args) => usage::run(args, context).await,
            Self::Token(command) => token::run(command, context).await,
            Self::Redact(args) => redact::run(args, context).await,
            Self::AppServer(args) => app_server::run(args, context).await,
            Self::Call(args) => call::run(args, context).await,
            Self::Ui(args) => ui::run(args, context).await,
            Self::Agent(args) => agent::run(args, context).await,
            Self::Acp(args) => acp::run(args, context).await,
            Self::Audit(args) => audit::run(args, context).await,
            Self::Handover(args) => handover::run(args, context).await,
            Self::Restore(args) => restore::run(args, context).await,
            Self::Plan(args) => plan::run(args, context).await,
            Self::Matrix(args) => matrix::run(args, context),
            Self::Search(args) => search::run(args, context).await,
            Self::Mcp(args) => mcp::run(args, context).await,
            Self::Setup(args) => setup::run(args, context).await,
            Self::Doctor => doctor::run(context).await,
            Self::Hook(_) => unreachable!("a hook is run before anything that could fail"),
            Self::Verify => care::verify(context).await,
            Self::Repair(args) => repair::run(args, context).await,
            Self::Backup(args) => backup::backup(args, context).await,
            Self::RestoreBackup(args) => backup::restore(args, context).await,
            Self::Vacuum => care::vacuum(context).await,
            Self::Import(args) => import::run(args, context).await,
            Self::Export(args) => export::run(args, context).await,
            Self::Daemon(command) => daemon::run(command, context).await,
            Self::Completions(args) => completions::run(&args),
        }
    }
}

/// A call that cannot be right, whatever is stored. It exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // Whoever reads the output has seen enough, as `head` does.
    if error
        .downcast_ref()
        .is_some_and(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    output::error(format_args!("{error:#}"));
    let is_wrong_setting = matches!(error.downcast_ref(), Some(SettingsError::Invalid(_)));
    ExitCode::from(if is_wrong_setting || error.is::<WrongCall>() { 2 } else { 1 })
}

fn run(Cli { command, mut global }: Cli) -> Result<()> {
    if let Command::Hook(args) = command {
        hook::run(args, global);
        return Ok(());
    }
    if let Command::Daemon(daemon::Command::Detach) = command {
        return Ok(crate::rpc::daemon::detach()?);
    }
    let options = match &command {
        // The command that started it has read the settings, and handed over those that a daemon needs.
        Command::Daemon(daemon::Command::Serve) => settings::from_environment()?,
        // A mistake in the settings must not keep anyone from stopping a daemon.
        Command::Daemon(daemon::Command::Status | daemon::Command::Stop)
        | Command::Demo
        | Command::Doctor
        | Command::Completions(_) => settings::defaults()?,
        Command::AppServer(args) => {
            global.config.extend_from_slice(&args.config);
            settings::load(&global.config)?
        }
        _ => settings::load(&global.config)?,
    };
    let is_pipe = matches!(command, Command::AppServer(_) | Command::Call(_)) && !global.no_daemon;
    let runtime = runtime(is_pipe)?;
    let context = Context::new(options, &global);
    let outcome = runtime.block_on(async {
        let home = Home::at(&context.options.home);
        let _reporting = AbortOnDropHandle::new(tokio::spawn(daemon::report_migration(home)));
        let outcome = command.run(&context).await;
        context.close().await;
        outcome
    });
    // A read of standard input that is still waiting must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// A process that only carries bytes is quicker and smaller with no workers.
fn runtime(is_pipe: bool) -> io::Result<Runtime> {
    let mut builder = if is_pipe {
        runtime::Builder::new_current_thread()
    } else {
        runtime::Builder::new_multi_thread()
    };
    builder.enable_all().build()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_keeps_its_description_once_its_arguments_are_set_up() {
        let (listed, mut built) = (Cli::command(), Cli::command());
        built.build();
        for (listed, built) in listed.get_subcommands().zip(built.get_subcommands()) {
            assert_eq!(built.get_about(), listed.get_about(), "{}", listed.get_name());
        }
    }
}
