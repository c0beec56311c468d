//! `threadle daemon`

use std::{
    io::{self, Write},
    panic,
    path::Path,
};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

use super::{Context, output};
use crate::platform;
use crate::rpc::daemon::{self, Daemon, Log, Status};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Run the daemon in the foreground, until it is stopped
    Run,
    /// Say whether a daemon is running, and what it is doing
    Status,
    /// End the daemon, once its writes in progress are stored
    Stop,
    #[command(name = daemon::DETACH, hide = true)]
    Detach,
    #[command(name = daemon::DETACHED, hide = true)]
    Serve,
}

pub(super) async fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Run => serve(context, false).await,
        Command::Serve => serve(context, true).await,
        Command::Detach => Ok(daemon::detach()?),
        Command::Status => status(context).await,
        Command::Stop => stop(context).await,
    }
}

async fn serve(context: &Context, detached: bool) -> Result<()> {
    platform::keep_files_private();
    let signal = platform::termination()?;
    let home = context.home()?;
    if detached {
        let home = home.clone();
        log_to(move || Log::new(&home));
    } else {
        log_to(io::stderr);
    }
    let started = Daemon::start(&context.options, &home).await;
    if detached {
        daemon::report_start(io::stdout(), started.as_ref().map(drop));
    }
    started?.run(context.options.idle_timeout, signal).await;
    Ok(())
}

fn log_to(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    // Other crates' events may quote what they carry.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let log = tracing_subscriber::fmt().with_writer(writer).with_target(false);
    log.log_internal_errors(false).finish().with(ours).init();
    // So may a panic's message.
    panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "a bug in threadle");
    }));
}

async fn status(context: &Context) -> Result<()> {
    #[derive(Serialize)]
    struct Report<'a> {
        running: bool,
        home: &'a str,
        #[serde(flatten)]
        daemon: Option<&'a Status>,
    }
    let home = context.home()?;
    let daemon = daemon::status(&home).await?;
    let (shown, daemon) = (home.path().to_string_lossy(), daemon.as_ref());
    context.print(&Report { running: daemon.is_some(), home: &shown, daemon }, |out| match daemon {
        Some(daemon) => describe(out, daemon, home.path()),
        None => writeln!(out, "No daemon is running in {shown}."),
    })
}

fn describe(out: &mut impl Write, daemon: &Status, home: &Path) -> io::Result<()> {
    let work = match (daemon.connections, daemon.busy) {
        (0, false) => "idle".to_owned(),
        (0, true) => "a running turn or an ephemeral thread".to_owned(),
        (connections, _) => output::count(connections as u64, "connection"),
    };
    writeln!(out, "The daemon is running: {work}.")?;
    writeln!(out, "  pid      {}", daemon.pid)?;
    writeln!(out, "  version  {}", daemon.version)?;
    writeln!(out, "  started  {}", output::ago(daemon.started_at))?;
    writeln!(out, "  home     {}", home.display())?;
    writeln!(out, "  store    {}", daemon.store)
}

async fn stop(context: &Context) -> Result<()> {
    let pid = daemon::stop(&context.home()?).await?.map(|daemon| daemon.pid);
    context.print(&json!({"stopped": pid.is_some(), "pid": pid}), |out| match pid {
        Some(pid) => writeln!(out, "Stopped the daemon (process {pid})."),
        None => writeln!(out, "No daemon is running."),
    })
}
