//! What the benchmarks share: a scratch home served by the real binary, and ways to measure.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;
use threadle::{Options, client::Client};

const BINARY: &str = env!("CARGO_BIN_EXE_threadle");

/// Runs an asynchronous benchmark.
pub fn block_on<T>(benchmark: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(benchmark)
}

/// A scratch home. Its daemon ends with it.
pub struct Home {
    pub options: Options,
    folder: TempDir,
}

impl Home {
    pub fn new() -> Result<Self> {
        // Beside the build, because /tmp may be memory, where a sync costs nothing.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut options = Options::new(folder.path().join("home"));
        options.executable = BINARY.into();
        Ok(Self { options, folder })
    }

    /// A connection to the daemon, which is started if need be.
    pub async fn connect(&self) -> Result<Client> {
        Ok(Client::connect(&self.options, "benchmark").await?)
    }

    /// The binary, in a bare environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).stdin(Stdio::null()).env_clear();
        command.env("HOME", self.folder.path()).env("THREADLE_HOME", &self.options.home);
        command
    }

    pub fn daemon_pid(&self) -> Result<u32> {
        let status = self.command(&["daemon", "status", "--json"]).output()?.stdout;
        let pid = serde_json::from_slice::<Value>(&status)?["pid"].as_u64();
        Ok(pid.context("no daemon is running")?.try_into()?)
    }

    pub fn stop_daemon(&self) -> Result<()> {
        self.command(&["daemon", "stop"]).output()?;
        Ok(())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = self.stop_daemon();
    }
}

/// A process's memory in MB, by its name in Linux's `/proc`: `VmRSS` now, or `VmHWM` at its peak.
pub fn memory_mb(pid: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find(|line| line.starts_with(field));
    let kib = line.and_then(|line| line.split_whitespace().nth(1)).context("no such field")?;
    Ok(kib.parse::<f64>()? * 1024.0 / 1e6)
}

/// The time that `percent` of `times` do not exceed, in milliseconds.
pub fn percentile_ms(times: &mut [Duration], percent: usize) -> f64 {
    times.sort_unstable();
    let rank = (times.len() * percent).div_ceil(100).max(1);
    times[rank - 1].as_secs_f64() * 1e3
}
