//! A `psql` that stays connected, to hold locks or to act as a node of another version.

use std::{
    io::{BufRead, BufReader, PipeReader, Write},
    process::{Child, Command, Stdio},
};

use crate::harness::eventually;

pub struct Session {
    psql: Child,
    output: BufReader<PipeReader>,
}

impl Session {
    pub fn new(url: &str) -> Self {
        let (output, printed) = std::io::pipe().unwrap();
        let psql = Command::new("psql")
            .args(["--no-psqlrc", "--no-password", "-qtA", "--dbname", url])
            .stdin(Stdio::piped())
            .stdout(printed.try_clone().unwrap())
            .stderr(printed)
            .spawn()
            .expect("psql is on PATH");
        Self { psql, output: BufReader::new(output) }
    }

    /// What `sql` prints, errors too.
    pub fn try_run(&mut self, sql: &str) -> String {
        writeln!(self.psql.stdin.as_ref().unwrap(), "{sql};\n\\echo (end)").unwrap();
        let lines = (&mut self.output).lines().map(Result::unwrap);
        lines.take_while(|line| line != "(end)").collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> String {
        let printed = self.try_run(sql);
        assert!(!printed.to_lowercase().contains("error:"), "{printed}");
        printed
    }

    /// Waits until `count` connections, at least, wait for this session's locks.
    pub fn wait_until_blocking(&mut self, count: usize) {
        let blocked = "SELECT count(*) FROM pg_locks
                       WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))";
        eventually("others wait for the lock", || {
            self.run(blocked).parse::<usize>().unwrap() >= count
        });
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.psql.kill();
        let _ = self.psql.wait();
    }
}
