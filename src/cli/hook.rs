//! `threadle hook`. An agent waits for it, and takes the exit code 2 as a veto. So whatever
//! happens, it ends by its deadline and with 0.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result, anyhow};

use super::{Context, Global, output, settings};
use crate::{
    hooks::{Hook, Outcome, Payload, Task},
    platform,
};

const DEADLINE: Duration = Duration::from_secs(5);
/// Nobody waits for a recording in the background. One that is cut off goes on at the next turn.
const BACKGROUND_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// This is the process that another has left to record.
    #[arg(long, hide = true)]
    background: bool,
    /// A later version's arguments. Refusing them would be a veto.
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    unknown: Vec<OsString>,
}

pub(super) fn run(Args { background, .. }: Args, global: Global) {
    if io::stdin().is_terminal() {
        return output::note("This command is for an agent to run; see `threadle setup --help`.");
    }
    let deadline = if background { BACKGROUND_DEADLINE } else { DEADLINE };
    // On a thread of its own, so that neither a call that blocks nor a panic can outlast this one.
    let (done, outcome) = mpsc::sync_channel(1);
    let _worker = thread::Builder::new().spawn(move || done.send(work(background, &global)));
    let outcome = outcome.recv_timeout(deadline).unwrap_or_else(|cause| match cause {
        RecvTimeoutError::Timeout => Err(anyhow!("it gave up after {deadline:?}")),
        RecvTimeoutError::Disconnected => Err(anyhow!("it hit a bug in threadle")),
    });
    let failure = match outcome {
        Ok(None) => return,
        Ok(Some(Outcome { output, failure })) => {
            if let Some(text) = output {
                // A tool that no longer reads has no use for it.
                let _ = writeln!(io::stdout(), "{text}");
            }
            failure.map(|failure| failure.to_string())
        }
        Err(error) => Some(format!("{error:#}")),
    };
    failure.iter().for_each(output::warn);
    if let Ok(options) = settings::defaults() {
        // With a full disk there may be no room for the note either.
        let _ = match failure {
            Some(failure) => fs::write(failure_note(&options.home), failure),
            None => fs::remove_file(failure_note(&options.home)),
        };
    }
}

/// The file that says why the last hook failed, if it did. Agents show nothing of that.
pub(super) fn failure_note(home: &Path) -> PathBuf {
    home.join("hook-failure.txt")
}

/// None if there was nothing for this process to do.
fn work(background: bool, global: &Global) -> Result<Option<Outcome>> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).context("cannot read standard input")?;
    let payload = Payload::parse(&input).context("standard input is not a hook's payload")?;
    let Some(task) = payload.task().filter(|_| payload.transcript().is_some()) else {
        return Ok(None);
    };
    // Another process would have neither this one's store nor its overrides.
    if task == Task::Record && !background && !global.no_daemon && global.config.is_empty() {
        return hand_over(&payload).context("cannot start the recording").map(|()| None);
    }
    let context = Context::new(settings::load(&global.config)?, global);
    if payload.is_excluded(&context.options.excluded) {
        return Ok(None);
    }
    let runtime = super::runtime(false)?;
    let outcome = runtime.block_on(async {
        let (client, home) = (context.connect().await?, &context.options.home);
        let hook = Hook { client, home, payload: &payload };
        Ok(Some(match task {
            Task::Record => Outcome { output: None, failure: hook.record(background).await.err() },
            task => hook.run(task).await?,
        }))
    });
    runtime.block_on(context.close());
    outcome
}

/// Leaves the recording to a process that the agent does not wait for. So a turn costs the same
/// whether the daemon is busy, hung or yet to be started, and the agent may exit at once.
fn hand_over(payload: &Payload) -> io::Result<()> {
    platform::withhold_inherited_files();
    let mut command = Command::new(env::current_exe()?);
    command.args(["hook", "--background"]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let input = platform::in_own_group(&mut command).spawn()?.stdin;
    input.ok_or(io::ErrorKind::BrokenPipe)?.write_all(&serde_json::to_vec(payload)?)
}
