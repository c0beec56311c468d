//! A user of threadle, with folders of their own.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::{Connection, Listener, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_threadle");

/// A scratch `HOME`, `THREADLE_HOME` and working folder. Its daemon ends with it.
pub struct Home {
    root: TempDir,
    /// `THREADLE_HOME`
    pub data: PathBuf,
    /// `HOME`
    pub user: PathBuf,
    /// The working folder of every command.
    pub project: PathBuf,
    env: Vec<(OsString, OsString)>,
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().expect("the command ends without a signal");
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Home {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = |name| {
            let path = root.path().canonicalize().unwrap().join(name);
            fs::create_dir(&path).unwrap();
            path
        };
        let (data, user, project) = (folder("data"), folder("user"), folder("project"));
        Self { root, data, user, project, env: Vec::new() }
    }

    /// Sets a variable for every command from now on.
    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    /// A folder for the test's own files.
    pub fn scratch(&self) -> &Path {
        self.root.path()
    }

    /// The binary, in a bare environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.project).stdin(Stdio::null()).env_clear();
        command.env("HOME", &self.user).env("THREADLE_HOME", &self.data).envs(self.env.clone());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.code, 0, "threadle {args:?}: {}", ran.stderr);
        ran.stdout
    }

    /// The output of a command that must succeed, under `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// The complaint of a command that must exit with `code`.
    #[track_caller]
    pub fn fails(&self, code: i32, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.code, code, "threadle {args:?}: {ran:?}");
        ran.stderr
    }

    /// A stdio connection, initialized with `extendedItems`.
    pub fn connect(&self) -> Connection {
        self.open().initialized()
    }

    /// A stdio connection that has not been initialized.
    pub fn open(&self) -> Connection {
        Connection::stdio(&mut self.command(&["app-server"]))
    }

    /// A websocket listener on a free loopback port.
    pub fn listen(&self, flags: &[&str]) -> Listener {
        let args = [&["app-server", "--listen", "ws://127.0.0.1:0"], flags].concat();
        Listener::start(&mut self.command(&args))
    }

    pub fn daemon_pid(&self) -> Option<i32> {
        let status = self.run(&["daemon", "status", "--json"]).stdout;
        serde_json::from_str::<Value>(&status).ok()?["pid"].as_i64()?.try_into().ok()
    }

    /// `kill -9`. The next connection starts a new daemon.
    #[track_caller]
    pub fn kill_daemon(&self) {
        let pid = self.daemon_pid().and_then(Pid::from_raw).expect("a daemon is running");
        kill_process(pid, Signal::KILL).unwrap();
        eventually("the daemon is dead", || !self.is_owned());
    }

    /// Ends the daemon in good order, if there is one.
    #[track_caller]
    pub fn stop_daemon(&self) {
        self.ok(&["daemon", "stop"]);
    }

    /// Whether a process holds the home.
    pub fn is_owned(&self) -> bool {
        File::open(self.data.join("owner.lock")).is_ok_and(|lock| lock.try_lock().is_err())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some(pid) = self.daemon_pid().and_then(Pid::from_raw) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
