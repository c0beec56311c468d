//! `threadle resume`

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use tokio::process::Command;

use super::{Context, fork::Point, naming, output, tools};
use crate::{
    client::Client,
    harness::{Foreign, shell_word},
    model::ThreadId,
    platform,
    resume::{Carried, Session, catch_up},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    thread: naming::Which,
    /// The tool to carry on in
    #[arg(long = "in", value_name = "TOOL", value_enum)]
    tool: Foreign,
    #[command(flatten, next_help_heading = "To go on from an earlier point, in a fork")]
    point: Point,
    /// The folder to work in [default: the thread's]
    #[arg(long, value_name = "DIR", help_heading = None)]
    cwd: Option<PathBuf>,
    /// The window of the model that goes on, in tokens [default: the tool's usual one]
    #[arg(long, value_name = "N", help_heading = None, value_parser = clap::value_parser!(u64).range(1000..))]
    context_window: Option<u64>,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let Args { thread, tool, point, cwd, context_window } = args;
    let link = context.backend_for_agent().await?.open().await?;
    let (client, home) = (Client::over(link, "threadle").await?, &context.options.home);
    let source = thread.find(context, &client).await?;
    let cwd = folder(cwd, Path::new(&source.cwd))?;
    catch_up(&client, home, source.id).await?;
    let thread_id = match point.is_given() {
        true => point.fork(&client, source.id).await?.thread.id,
        false => source.id,
    };
    let mut carried = Carried::before(&client, thread_id, None, Some(tool), context_window)
        .await
        .with_context(|| format!("cannot make the context of {thread_id} ready"))?;
    carried.transcript.settings.cwd = cwd.to_string_lossy().into_owned();
    if let Some(before) = carried.compacted_from {
        let (before, after) = (output::number(before), output::number(carried.tokens));
        output::note(format_args!(
            "Compacted the context from {before} to {after} tokens, to fit. The history is whole."
        ));
    }
    let session =
        Session::write(&client, &tools::places(context), tool, &mut carried, false).await?;
    if context.json {
        let report = json!({
            "threadId": thread_id, "sessionId": session.id, "cwd": cwd.to_string_lossy(),
            "argv": session.argv(),
        });
        return Ok(output::json(&report)?);
    }
    let (title, id) = (output::title(&source, 48), output::short_id(thread_id));
    let place = if thread_id == source.id { "thread" } else { "the new fork" };
    output::note(format_args!(
        "Carrying on with \"{title}\" in {}. What is said there comes back to {place} {id}.\n\
         Files on disk are not rewound: they are as they are now.",
        tool.harness()
    ));
    // The daemon is free to exit or be upgraded meanwhile.
    drop(client);
    start(&session, thread_id, context).await
}

/// The real path of the folder that is given, or else of the thread's.
fn folder(given: Option<PathBuf>, own: &Path) -> Result<PathBuf> {
    let real = |path: &Path| path.canonicalize().ok().filter(|path| path.is_dir());
    match given {
        Some(path) => real(&path).with_context(|| format!("{} is not a folder", path.display())),
        // The root stands for the folder of a session that named none.
        None if own.parent().is_none() => bail!("the thread has no folder; name one with --cwd"),
        None => real(own).with_context(|| {
            format!("the thread's folder {} is gone; name another with --cwd", own.display())
        }),
    }
}

/// Runs the tool on this terminal until it ends, and then imports what was said.
async fn start(session: &Session, thread_id: ThreadId, context: &Context) -> Result<()> {
    let argv = session.argv();
    // Ctrl-C is for the tool, which gets it too.
    let _caught = platform::termination()?;
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).current_dir(&session.cwd).env("PWD", &session.cwd);
    let status = match command.status().await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(
            "`{}` is not on the PATH; the session is ready, for: {}",
            argv[0],
            command_line(session)
        ),
        status => status.with_context(|| format!("cannot run `{}`", argv[0]))?,
    };
    let back = session.bring_back(&context.connect().await?, &context.options.home).await;
    back.context("what was said is not in the thread yet; `threadle import --all` tries again")?;
    ensure!(status.success(), "`{}` ended with {status}", argv[0]);
    output::note(format_args!("Thread {} is up to date.", output::short_id(thread_id)));
    Ok(())
}

/// What resumes the session, as one would type it.
pub(super) fn command_line(session: &Session) -> String {
    let words: Vec<_> = session.argv().iter().map(|word| shell_word(word)).collect();
    format!("cd {} && {}", shell_word(&session.cwd.to_string_lossy()), words.join(" "))
}
