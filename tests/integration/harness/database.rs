//! Scratch space on the PostgreSQL server that `THREADLE_TEST_POSTGRES` names. The store's unit
//! tests and the benchmarks include this file too.

use std::process::Command;

/// A schema of its own, which is dropped with it.
pub struct Database {
    /// A value for `THREADLE_STORE`.
    pub url: String,
    schema: String,
}

impl Database {
    pub fn new() -> Self {
        let server = std::env::var("THREADLE_TEST_POSTGRES")
            .expect("THREADLE_TEST_POSTGRES holds the URL of a scratch PostgreSQL database");
        let schema = format!("test_{}", uuid::Uuid::new_v4().simple());
        let joint = if server.contains('?') { '&' } else { '?' };
        let database =
            Self { url: format!("{server}{joint}options=-csearch_path%3D{schema}"), schema };
        database.sql(&format!("CREATE SCHEMA {}", database.schema));
        database
    }

    /// What `psql` prints for `sql`.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        let ran = self.psql(sql).output().expect("psql is on PATH");
        assert!(ran.status.success(), "{sql}: {}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8_lossy(&ran.stdout).trim().to_owned()
    }

    fn psql(&self, sql: &str) -> Command {
        let mut psql = Command::new("psql");
        psql.args([
            "--no-psqlrc",
            "--no-password",
            "-qtA",
            "--dbname",
            &self.url,
            "--command",
            sql,
        ]);
        psql
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self.psql(&format!("DROP SCHEMA {} CASCADE", self.schema)).output();
    }
}
