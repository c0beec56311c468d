//! How fast `threadle import` is, and how much memory it takes. The size is the history's, in MB.
//!
//! The history is made up, in Claude Code's format: each turn is a prompt, four calls with about
//! 4 KB of output each, and an answer. As in real files, every output is written twice.
//!
//! A second table has the time to import one more turn, as a hook would, for Codex's format too. Its
//! files are of 100 MB unless a size is given.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use threadle::protocol::{ItemSearchParams, SearchProgressNotification};

use crate::support::{Home, block_on, memory_mb, percentile_ms};

/// Enough for the checkpoint to be moved several times.
const FURTHER_TURNS: usize = 40;

type Turn = fn(&mut Session) -> Result<()>;
pub const TOOLS: [(&str, Turn); 2] =
    [("Claude Code", Session::claude_code_turn), ("Codex", Session::codex_turn)];

pub fn run(size: Option<usize>) -> Result<()> {
    let megabytes = size.unwrap_or(1000);
    println!("| History | Run | Seconds | MB/s | Command's peak MB | Daemon's peak MB |");
    println!("|---|---|--:|--:|--:|--:|");
    for files in [1, megabytes.div_ceil(2)] {
        let (home, folder) = (Home::new()?, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
        let mut bytes = 0;
        for number in 0..files {
            bytes += write_session(folder.path(), number as u64, megabytes * 1_000_000 / files)?;
        }
        let size = bytes as f64 / 1e6;
        for run in ["first", "unchanged"] {
            let (seconds, command) = import(&home, folder.path())?;
            let (speed, daemon) = (size / seconds, memory_mb(home.daemon_pid()?, "VmHWM")?);
            println!(
                "| {size:.0} MB in {files} | {run} | {seconds:.2} | {speed:.0} | {command:.0} | {daemon:.0} |"
            );
        }
        let seconds = block_on(first_sign_of_search(&home))?;
        println!(
            "| {size:.0} MB in {files} | a search answers or shows progress | {seconds:.2} | | | |"
        );
    }
    one_more_turn(size.unwrap_or(100))
}

/// The seconds until a search of everything is answered, or tells how far the index has got.
async fn first_sign_of_search(home: &Home) -> Result<f64> {
    let client = home.connect().await?;
    let (mut events, began) = (client.events(), Instant::now());
    let search = ItemSearchParams { query: "anything".to_owned(), ..Default::default() };
    tokio::select! {
        answer = client.call(search) => answer.map(drop)?,
        progress = events.wait_for::<SearchProgressNotification>() => progress.map(drop)?,
    }
    Ok(began.elapsed().as_secs_f64())
}

fn one_more_turn(megabytes: usize) -> Result<()> {
    println!("\n| One more turn of | MB | Median ms | Slowest ms |");
    println!("|---|--:|--:|--:|");
    for (tool, add_turn) in TOOLS {
        let (home, folder) = (Home::new()?, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
        let path = folder.path().join(format!("{}.jsonl", uuid::Uuid::from_u64_pair(0, u64::MAX)));
        let mut session = Session::create(&path, 0)?;
        while session.bytes < megabytes * 1_000_000 {
            add_turn(&mut session)?;
        }
        session.save()?;
        import(&home, &path)?;
        // A search waits for the index, which would otherwise be built beside what is timed.
        home.command(&["search", "anything"]).output()?;
        let mut times = Vec::new();
        for _ in 0..FURTHER_TURNS {
            add_turn(&mut session)?;
            session.save()?;
            let began = Instant::now();
            let report = home.command(&["import", "--json"]).arg(&path).output()?.stdout;
            times.push(began.elapsed());
            let report: Value = serde_json::from_slice(&report)?;
            ensure!(report["threads"][0]["status"] == "updated", "the turn was not imported");
        }
        let [median, slowest] = [50, 100].map(|percent| percentile_ms(&mut times, percent));
        println!("| {tool} | {megabytes} | {median:.1} | {slowest:.1} |");
    }
    Ok(())
}

/// The seconds that it took, and the command's peak memory.
fn import(home: &Home, folder: &Path) -> Result<(f64, f64)> {
    let (began, mut peak) = (Instant::now(), 0.0);
    let mut command = home.command(&["import"]).arg(folder).stdout(Stdio::null()).spawn()?;
    loop {
        peak = memory_mb(command.id(), "VmHWM").unwrap_or(peak);
        if let Some(status) = command.try_wait()? {
            ensure!(status.success(), "the import failed");
            return Ok((began.elapsed().as_secs_f64(), peak));
        }
        thread::sleep(Duration::from_millis(5));
    }
}

fn write_session(folder: &Path, number: u64, bytes: usize) -> Result<usize> {
    let mut session = Session::create(&folder.join(format!("{number}.jsonl")), number)?;
    while session.bytes < bytes {
        session.claude_code_turn()?;
    }
    session.save()?;
    Ok(session.bytes)
}

pub struct Session {
    file: BufWriter<File>,
    number: u64,
    records: u64,
    pub bytes: usize,
    /// What the user says next, in place of made-up words.
    pub next_prompt: Option<String>,
    random: u64,
}

impl Session {
    pub fn create(path: &Path, number: u64) -> Result<Self> {
        let file = BufWriter::new(File::create(path)?);
        Ok(Self { file, number, records: 0, bytes: 0, next_prompt: None, random: number + 1 })
    }

    pub fn save(&mut self) -> Result<()> {
        self.file.flush()?;
        Ok(self.file.get_ref().sync_all()?)
    }

    fn claude_code_turn(&mut self) -> Result<()> {
        let prompt = self.prompt();
        self.record("user", json!(prompt), None)?;
        for _ in 0..4 {
            let (id, command) = (format!("toolu_{:024}", self.records), self.text(80));
            let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
            self.record("assistant", json!([call]), None)?;
            let output = self.text(4000);
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
            self.record("user", json!([result]), Some(&output))?;
        }
        let answer = self.text(800);
        self.record("assistant", json!([{"type": "text", "text": answer}]), None)
    }

    fn codex_turn(&mut self) -> Result<()> {
        if self.records == 0 {
            self.rollout("session_meta", json!({"id": "benchmark", "cwd": "/srv/shop"}))?;
        }
        let message = |role, r#type, text| json!({"type": "message", "role": role, "content": [{"type": r#type, "text": text}]});
        let turn_id = uuid::Uuid::from_u64_pair(self.number, self.records);
        self.rollout("event_msg", json!({"type": "task_started", "turn_id": turn_id}))?;
        let prompt = self.prompt();
        self.rollout("response_item", message("user", "input_text", prompt))?;
        for _ in 0..4 {
            let (id, command) =
                (format!("call_{:024}", self.records), json!({"cmd": self.text(80)}));
            let call = json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": command.to_string()});
            self.rollout("response_item", call)?;
            let output = format!("Exit code: 0\nOutput:\n{}", self.text(4000));
            self.rollout("event_msg", json!({"type": "exec_command_end", "stdout": output}))?;
            let result = json!({"type": "function_call_output", "call_id": id, "output": output});
            self.rollout("response_item", result)?;
        }
        let answer = self.text(800);
        self.rollout("response_item", message("assistant", "output_text", answer))?;
        self.rollout("event_msg", json!({"type": "task_complete", "turn_id": turn_id}))
    }

    fn rollout(&mut self, kind: &str, payload: Value) -> Result<()> {
        self.write(
            &json!({"timestamp": "2026-03-01T10:00:00.000Z", "type": kind, "payload": payload}),
        )
    }

    fn record(&mut self, role: &str, content: Value, output: Option<&str>) -> Result<()> {
        let uuid = |record| uuid::Uuid::from_u64_pair(self.number, record);
        let usage =
            json!({"input_tokens": 9, "cache_read_input_tokens": 40_000, "output_tokens": 90});
        let line = json!({
            "parentUuid": self.records.checked_sub(1).map(uuid),
            "isSidechain": false,
            "cwd": "/srv/shop",
            "sessionId": uuid(u64::MAX),
            "type": role,
            "message": {"id": format!("msg_{:024}", self.records), "role": role, "content": content, "usage": usage},
            "toolUseResult": {"stdout": output},
            "uuid": uuid(self.records),
            "timestamp": "2026-03-01T10:00:00.000Z",
        });
        self.write(&line)
    }

    fn write(&mut self, line: &Value) -> Result<()> {
        let line = format!("{line}\n");
        (self.records, self.bytes) = (self.records + 1, self.bytes + line.len());
        Ok(self.file.write_all(line.as_bytes())?)
    }

    fn prompt(&mut self) -> String {
        self.next_prompt.take().unwrap_or_else(|| self.text(200))
    }

    /// Lines of words from a vocabulary of 65,536, where a few words are far more common than most.
    fn text(&mut self, bytes: usize) -> String {
        let mut text = String::with_capacity(bytes + 16);
        while text.len() < bytes {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let rank = (self.random >> 48) >> ((self.random >> 44) % 16);
            let spelling = (rank + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            text.extend(
                spelling.to_be_bytes()[..3 + rank as usize % 6]
                    .iter()
                    .map(|byte| char::from(b'a' + byte % 26)),
            );
            text.push(if (self.random >> 32).is_multiple_of(10) { '\n' } else { ' ' });
        }
        text
    }
}
