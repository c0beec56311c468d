//! Starting a daemon that keeps nothing of its starter's.
//!
//! A client runs a go-between, which starts the daemon and exits at once. So the daemon is nobody's
//! child, and outlives an editor that kills its whole process tree. Its standard output is a socket
//! made for the purpose, on which it says whether it came up.

use std::{
    env,
    ffi::OsStr,
    io::{self, Write},
    process::{self, Stdio},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::platform;
use crate::{
    config::Options,
    rpc::{Home, ServerError},
    wire::Line,
};

/// The `daemon` subcommand of the go-between.
pub(crate) const DETACH: &str = "detach";
/// The `daemon` subcommand of the daemon that it starts.
pub(crate) const DETACHED: &str = "serve";

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Starts a daemon, and waits until one listens.
pub(super) async fn start(options: &Options, home: &Home) -> Result<(), ServerError> {
    let action = format!("start a daemon from `{}`", options.executable.display());
    let report = run_go_between(options, home).await.map_err(ServerError::io(action))?;
    let outcome: Result<(), String> = serde_json::from_str(&report).unwrap_or_else(|_| {
        Err(format!("the daemon died as it started; see {}", home.log().display()))
    });
    outcome.map_err(ServerError::Refused)
}

async fn run_go_between(options: &Options, home: &Home) -> io::Result<String> {
    let (ours, theirs) = platform::stream_from_child()?;
    let idle = options.idle_timeout.unwrap_or(DEFAULT_IDLE_TIMEOUT);
    let mut go_between = Command::new(&options.executable)
        .args(["daemon", DETACH])
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| is_inherited(name)))
        .env("THREADLE_HOME", home.path())
        .env("THREADLE_IDLE_SECONDS", idle.as_secs().max(1).to_string())
        .envs(options.store_url.iter().map(|url| ("THREADLE_STORE", url)))
        .envs(options.logging.variables())
        .stdin(Stdio::null())
        .stdout(theirs)
        .stderr(Stdio::null())
        .spawn()?;
    let mut report = String::new();
    BufReader::new(ours).read_line(&mut report).await?;
    go_between.wait().await?;
    Ok(report)
}

/// Whether a variable describes the machine, rather than the starter's own work or secrets.
fn is_inherited(name: &OsStr) -> bool {
    const NAMES: [&str; 5] = ["HOME", "PATH", "TMPDIR", "TZ", "LD_LIBRARY_PATH"];
    let name = name.to_string_lossy().to_ascii_uppercase();
    NAMES.contains(&name.as_str()) || name.starts_with("SSL_CERT_") || name.ends_with("_PROXY")
}

/// The go-between's whole job.
pub(crate) fn detach() -> io::Result<()> {
    platform::leave_session();
    platform::withhold_inherited_files();
    let mut daemon = process::Command::new(env::current_exe()?);
    daemon.args(["daemon", DETACHED]).current_dir("/").spawn().map(drop)
}

/// Tells the client that started this daemon whether to connect, or what went wrong.
pub(crate) fn report_start(mut client: impl Write, outcome: Result<(), &ServerError>) {
    let outcome = match outcome {
        // One that was started by hand got there first, and serves as well.
        Ok(()) | Err(ServerError::DaemonOwnsHome { .. }) => Ok(()),
        Err(error) => Err(error.to_string()),
    };
    // A client that has gone needs no report.
    let _ = client.write_all(Line::of(&outcome).bytes());
}
