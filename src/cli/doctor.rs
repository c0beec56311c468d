//! `threadle doctor`

use std::{fs, io::Write, time::Duration};

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use super::{
    Context, hook,
    output::{self, DIM, GREEN, RED, paint},
    setup::{self, Tool},
};
use crate::{model::now_ms, protocol::ThreadListParams};

const PATIENCE: Duration = Duration::from_secs(10);

/// How one thing stands, and what to do about it.
#[derive(Serialize)]
pub(super) struct Finding {
    status: Status,
    detail: String,
    next: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Ok,
    /// Not installed or not set up, which the user may well have meant.
    Absent,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: String,
    #[serde(flatten)]
    finding: Finding,
}

impl Finding {
    pub fn ok(detail: impl Into<String>) -> Self {
        Self { status: Status::Ok, detail: detail.into(), next: None }
    }

    pub fn absent(detail: impl Into<String>) -> Self {
        Self { status: Status::Absent, ..Self::ok(detail) }
    }

    pub fn problem(detail: impl Into<String>) -> Self {
        Self { status: Status::Problem, ..Self::ok(detail) }
    }

    pub fn next(self, step: impl Into<String>) -> Self {
        Self { next: Some(step.into()), ..self }
    }
}

/// `context` has the default settings, since a mistake in the user's is something to report.
pub(super) async fn run(context: &Context) -> Result<()> {
    let mut checks = Vec::new();
    let mut add = |name: &str, finding: Result<Finding>| {
        let finding = finding.unwrap_or_else(|error| Finding::problem(format!("{error:#}")));
        checks.push(Check { name: name.to_owned(), finding });
    };
    match context.with_settings() {
        Err(error) => {
            let step = "correct that; until then no hook records anything";
            add("settings", Ok(Finding::problem(format!("{error:#}")).next(step)));
        }
        Ok(context) => {
            add("settings", Ok(settings(&context)));
            add("store", store(&context).await);
            context.close().await;
        }
    }
    add("hooks", Ok(last_hook(context)));
    for &tool in Tool::value_variants() {
        add(&output::wire_name(tool), setup::examine(tool, context).await);
    }
    context.print(&json!({"checks": checks}), |out| {
        checks.iter().try_for_each(|Check { name, finding: Finding { status, detail, next } }| {
            let mark = match status {
                Status::Ok => paint(GREEN, "ok"),
                Status::Absent => paint(DIM, "-"),
                Status::Problem => paint(RED, "problem"),
            };
            writeln!(out, "{mark:8} {name:12} {}", output::safe(detail))?;
            next.iter().try_for_each(|step| writeln!(out, "{:21} Next: {step}", ""))
        })
    })?;
    match checks.iter().filter(|check| check.finding.status == Status::Problem).count() {
        0 => Ok(()),
        problems => bail!("{} found", output::count(problems as u64, "problem")),
    }
}

fn settings(context: &Context) -> Finding {
    let options = &context.options;
    let excluded = match options.excluded.folders() {
        [] => "no folder is excluded".to_owned(),
        _ if options.excluded.covers(&options.cwd) => "this folder is excluded".to_owned(),
        folders => {
            let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            format!("excluded: {}", folders.join(", "))
        }
    };
    Finding::ok(format!("the home is {}; {excluded}", options.home.display()))
}

async fn store(context: &Context) -> Result<Finding> {
    let read = async {
        let client = context.connect().await?;
        client.call(ThreadListParams { limit: Some(1), ..Default::default() }).await?;
        Ok(Finding::ok("it answers"))
    };
    tokio::time::timeout(PATIENCE, read).await.unwrap_or_else(|_| {
        let step = format!(
            "see {}; it is safe to kill the daemon, whose process id is in owner.lock beside it",
            context.home()?.log().display()
        );
        Ok(Finding::problem(format!("no answer in {PATIENCE:?}")).next(step))
    })
}

fn last_hook(context: &Context) -> Finding {
    let note = hook::failure_note(&context.options.home);
    let Ok(written) = note.metadata().and_then(|note| note.modified()) else {
        return Finding::ok("no failure is on record");
    };
    let age = written.elapsed().unwrap_or_default().as_secs().cast_signed();
    let when = output::ago(now_ms() / 1000 - age);
    let why = fs::read_to_string(note).ok().filter(|why| !why.is_empty());
    let why = why.unwrap_or_else(|| "the disk had no room to say why".to_owned());
    Finding::problem(format!("the last one failed {when}: {why}"))
        .next("once that is mended, a session's next turn records what it missed")
}
