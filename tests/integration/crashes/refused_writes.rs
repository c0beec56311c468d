//! Writes that the system refuses.

use std::{fs, process::Command};

use super::{daemon_of, record, run};
use crate::harness::*;

/// A client that writes to one thread, and remembers what was acknowledged.
pub struct Writer<'a> {
    home: &'a Home,
    pub client: Connection,
    pub thread: String,
    acknowledged: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(home: &'a Home) -> Self {
        let mut client = home.connect();
        let thread = client.start_thread();
        client.call("thread/unsubscribe", json!({"threadId": thread}));
        Self { home, client, thread, acknowledged: Vec::new() }
    }

    pub fn write(&mut self, bytes: usize) -> Result<(), Value> {
        let said = noise(self.acknowledged.len(), bytes);
        record(&mut self.client, &self.thread, &said).map(|()| self.acknowledged.push(said))
    }

    pub fn write_until_refused(&mut self) -> Value {
        let error = (0..100).find_map(|_| self.write(200_000).err()).expect("a write is refused");
        assert!(!self.acknowledged.is_empty());
        error
    }

    /// The write-ahead log may be refused first, with sled still on its way to the same limit.
    #[cfg(target_os = "linux")]
    fn write_until_sled_fails(&mut self) -> Value {
        let (error, log) = (self.write_until_refused(), self.home.data.join("daemon.log"));
        let has_failed = || fs::read_to_string(&log).unwrap().contains("sled cannot be written");
        eventually("sled has failed", has_failed);
        error
    }

    #[track_caller]
    pub fn assert_reads(&mut self) {
        assert!(self.client.history(&self.thread) == self.acknowledged);
    }

    /// Writing works again, and what was acknowledged, and nothing else, survives a crash.
    #[track_caller]
    pub fn assert_recovers(mut self) {
        eventually("a write is taken", || self.write(100).is_ok());
        self.assert_reads();
        self.home.kill_daemon();
        self.client = self.home.connect();
        self.assert_reads();
        self.home.ok(&["verify"]);
    }
}

/// Starts a daemon, and gives a way to limit the size of its files. No check of free space
/// foresees that, so it is sled's own write that fails.
#[cfg(target_os = "linux")]
fn file_size_limiter(home: &Home) -> impl Fn(Option<u64>) {
    use rustix::process::{Resource, Rlimit, prlimit};

    // The daemon inherits this, and gets an error where it would have got a signal.
    let mut starter = Command::new("/bin/sh");
    starter.args(["-c", r#"trap '' XFSZ; exec "$0" list"#, BINARY]).env_clear();
    run(starter.env("HOME", &home.user).env("THREADLE_HOME", &home.data));
    let daemon = Some(daemon_of(home));
    move |current| {
        prlimit(daemon, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_size_limit_fails_writes_until_it_is_lifted() {
    let home = Home::new();
    let (limit, mut writer) = (file_size_limiter(&home), Writer::new(&home));
    limit(Some(1 << 20));
    for error in [writer.write_until_sled_fails(), writer.write(100).unwrap_err()] {
        assert_eq!(error["data"]["kind"], "storageFull", "{error}");
    }
    limit(None);
    writer.assert_recovers();
}

#[test]
#[cfg(target_os = "linux")]
fn a_store_that_cannot_be_reopened_after_a_failed_write_is_tried_again() {
    let home = Home::new();
    let (limit, mut writer) = (file_size_limiter(&home), Writer::new(&home));
    limit(Some(1 << 20));
    writer.write_until_sled_fails();
    let (database, away) = (home.data.join("store/sled.1"), home.scratch().join("away"));
    fs::rename(&database, &away).unwrap();
    limit(None);
    writer.write(100).unwrap_err();
    fs::rename(&away, &database).unwrap();
    eventually("the store is open again", || home.run(&["list"]).code == 0);
    writer.assert_recovers();
}
