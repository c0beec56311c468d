//! `threadle daemon`

use std::{
    io::{self, Write},
    path::Path,
    time::Duration,
};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{Context, logging, output};
use crate::{
    platform,
    rpc::{
        Home,
        daemon::{self, Daemon, Log, Status},
    },
};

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
        Command::Detach => unreachable!("the go-between needs no runtime, and has run"),
        Command::Status => status(context).await,
        Command::Stop => stop(context).await,
    }
}

async fn serve(context: &Context, detached: bool) -> Result<()> {
    platform::keep_files_private();
    let signal = platform::termination()?;
    let home = context.home()?;
    if detached {
        let log = Log::new(&home)?;
        logging::start(context.options.logging, move || log.clone());
    } else {
        logging::start(context.options.logging, io::stderr);
    }
    let started = Daemon::start(&context.options, &home).await;
    if detached {
        daemon::report_start(io::stdout(), started.as_ref().map(drop));
    }
    started?.run(context.options.idle_timeout, signal).await;
    Ok(())
}

/// Says on standard error how the store's migration gets on, until the store is open.
pub(super) async fn report_migration(home: Home) {
    const POLL: Duration = Duration::from_millis(500);
    /// The daemon may not have started yet, or its note may be half written.
    const QUIET_POLLS: u32 = 10;
    // What is there already may be the last word of a process that was killed.
    let (mut said, mut quiet) = (home.opening().1.map(|progress| progress.to_string()), 0);
    while quiet < QUIET_POLLS {
        tokio::time::sleep(POLL).await;
        let (is_opening, migration) = home.opening();
        quiet = if is_opening { 0 } else { quiet + 1 };
        let progress = migration.map(|progress| progress.to_string());
        if progress.is_some() && progress != said {
            progress.iter().for_each(output::note);
            said = progress;
        }
    }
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
    let pid = daemon::stop(&context.home()?).await?;
    context.print(&json!({"stopped": pid.is_some(), "pid": pid}), |out| match pid {
        Some(pid) => writeln!(out, "Stopped the daemon (process {pid})."),
        None => writeln!(out, "No daemon is running."),
    })
}
