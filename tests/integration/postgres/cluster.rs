//! A PostgreSQL server of a test's own, for those that stop it or set it up otherwise.

use std::{
    fs,
    net::TcpListener,
    os::unix::{fs::chown, process::CommandExt},
    path::PathBuf,
    process::Command,
};

use tempfile::TempDir;

use crate::harness::Ran;

pub const PASSWORD: &str = "correct-horse-battery";
/// The server refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Cluster {
    folder: TempDir,
    pub port: u16,
}

impl Cluster {
    /// A server that has not been started.
    pub fn new() -> Self {
        let cluster = Self::empty();
        let port = cluster.port;
        fs::write(cluster.path("password"), PASSWORD).unwrap();
        cluster.run(
            "initdb -D data -U threadle -A scram-sha-256 --pwfile password --no-sync --no-locale",
        );
        // Threadle must not let a server's lax default cost it an acknowledged write.
        cluster.set(&format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nsynchronous_commit = off"));
        cluster
    }

    /// A server that follows this running one, and has not been started.
    pub fn standby(&self) -> Self {
        let (standby, source) = (Self::empty(), self.url("127.0.0.1", ""));
        standby.run(&format!("pg_basebackup -D data -R -c fast --no-sync -d {source}"));
        standby.set(&format!("port = {}", standby.port));
        standby
    }

    fn empty() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder: tempfile::tempdir().unwrap(), port };
        chown(cluster.folder.path(), owner(), owner()).unwrap();
        cluster
    }

    pub fn url(&self, host: &str, query: &str) -> String {
        format!("postgres://threadle:{PASSWORD}@{host}:{}/postgres?{query}", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds lines to its configuration.
    pub fn set(&self, lines: &str) {
        let path = self.path("data/postgresql.conf");
        fs::write(&path, fs::read_to_string(&path).unwrap() + lines + "\n").unwrap();
    }

    pub fn start(&self) {
        self.run("pg_ctl start -D data -l log");
    }

    /// Ends every process at once, so that the next start must recover.
    pub fn crash(&self) {
        self.run("pg_ctl stop -D data -m immediate");
    }

    /// Runs a program in its folder, as its owner.
    #[track_caller]
    pub fn run(&self, line: &str) {
        let ran = Ran::of(&mut self.command(line));
        assert_eq!(ran.code, 0, "{line}: {ran:?}");
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.folder.path());
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        if let Some(owner) = owner() {
            command.uid(owner).gid(owner);
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl stop -D data -m immediate").output();
    }
}

fn owner() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}
