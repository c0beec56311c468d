//! What compactions and handovers keep of real sessions.
//!
//! `THREADLE_BENCH_SESSIONS` names a folder of other tools' session files.

mod carry_over;
mod quarter;
mod rules;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    compaction::call,
    support::{Home, block_on},
};

/// An imported thread.
struct Session {
    name: String,
    id: Value,
    cwd: Value,
    turns: Vec<Value>,
}

/// The last table has the sessions whose context has at least `tokens`.
pub fn run(tokens: Option<usize>) -> Result<()> {
    let Ok(folder) = std::env::var("THREADLE_BENCH_SESSIONS") else {
        println!("Skipped: set THREADLE_BENCH_SESSIONS to a folder of session files.");
        return Ok(());
    };
    let home = Home::new()?;
    let imported: Value =
        serde_json::from_slice(&home.command(&["import", "--json", &folder]).output()?.stdout)?;
    block_on(async {
        let (client, mut sessions) = (home.connect().await?, Vec::new());
        for thread in imported["threads"].as_array().context("nothing was imported")? {
            let source = thread["source"].as_str().unwrap_or_default();
            let params = json!({"threadId": thread["id"], "includeTurns": true});
            let mut thread = call(&client, "thread/read", params).await?["thread"].take();
            sessions.push(Session {
                name: source.trim_start_matches(&folder).trim_start_matches('/').to_owned(),
                id: thread["id"].take(),
                cwd: thread["cwd"].take(),
                turns: serde_json::from_value(thread["turns"].take())?,
            });
        }
        sessions.sort_by(|a, b| a.name.cmp(&b.name));
        carry_over::run(&client, &sessions).await?;
        rules::run(&client, &sessions).await?;
        quarter::run(&client, &sessions, tokens.unwrap_or(10_000) as u64).await
    })
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
