//! How long an agent waits for `threadle hook`. The size is the transcript's, in MB.
//!
//! The transcripts are those of the benchmark `import`, and grow by a turn before each call. The
//! hook is started through a shell, as the tools start it. A cold call finds no daemon running.

use std::{
    fs::{self, File},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    import::{Session, TOOLS},
    support::{Home, percentile_ms},
};

const ROUNDS: usize = 10;
const RULE: &str = "Never touch the billing cron.";

pub fn run(size: Option<usize>) -> Result<()> {
    let megabytes = size.unwrap_or(20);
    println!("| Transcript of {megabytes} MB | Hook | Daemon | Median ms | Slowest ms |");
    println!("|---|---|---|--:|--:|");
    for (tool, add_turn) in TOOLS {
        let (home, folder) = (Home::new()?, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
        let path = folder.path().join(format!("{}.jsonl", uuid::Uuid::from_u64_pair(0, u64::MAX)));
        let mut session = Session::create(&path, 0)?;
        session.next_prompt = Some(RULE.to_owned());
        while session.bytes < megabytes * 1_000_000 {
            add_turn(&mut session)?;
        }
        session.save()?;
        home.command(&["import"]).arg(&path).output()?;
        for (name, event) in [("A turn", "Stop"), ("The brief", "SessionStart")] {
            let input = folder.path().join(event);
            let payload =
                json!({"hook_event_name": event, "source": "compact", "transcript_path": path});
            fs::write(&input, payload.to_string())?;
            for daemon in ["running", "cold"] {
                let mut times = Vec::new();
                for _ in 0..ROUNDS {
                    let before = settle(&home)?;
                    add_turn(&mut session)?;
                    session.save()?;
                    if daemon == "cold" {
                        home.stop_daemon()?;
                    }
                    let mut hook = in_shell(&home.command(&["hook"]));
                    let began = Instant::now();
                    let output = hook.stdin(File::open(&input)?).output()?;
                    times.push(began.elapsed());
                    let is_briefed = String::from_utf8(output.stdout)?.contains(RULE);
                    ensure!(is_briefed == (event == "SessionStart"), "the brief lacks the rule");
                    wait_until("the turn is recorded", || Ok(turns(&home)? > before))?;
                }
                let [median, slowest] = [50, 100].map(|percent| percentile_ms(&mut times, percent));
                println!("| {tool} | {name} | {daemon} | {median:.1} | {slowest:.1} |");
            }
        }
    }
    Ok(())
}

fn in_shell(command: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#""$0" "$@" || true"#]).arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

/// Waits for the last recording and for the index, as the time between two turns would. Gives the
/// number of turns that are stored.
fn settle(home: &Home) -> Result<u64> {
    wait_until("no hook is connected", || {
        Ok(json(home, &["daemon", "status", "--json"])?["connections"] == 0)
    })?;
    home.command(&["search", "anything"]).output()?;
    turns(home)
}

fn turns(home: &Home) -> Result<u64> {
    Ok(json(home, &["call", "thread/list"])?["data"][0]["turnCount"].as_u64().unwrap_or(0))
}

fn json(home: &Home, args: &[&str]) -> Result<Value> {
    Ok(serde_json::from_slice(&home.command(args).output()?.stdout)?)
}

fn wait_until(what: &str, holds: impl Fn() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !holds()? {
        ensure!(began.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
