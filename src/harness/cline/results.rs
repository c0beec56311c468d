//! What Cline tells the model of a call. The outcome is mostly in the wording.

use serde::Deserialize;

use crate::{
    harness::{
        reading::{Block, parse},
        record::{Outcome, Recorder},
    },
    model::{ItemStatus, Json, ToolOutput},
};

const REFUSALS: &[&str] =
    &["The user denied", "Skipping tool due to user", "Tool was interrupted and not executed"];
const FAILURES: &[&str] = &["The tool execution failed", "Command terminated by signal"];
const STILL_RUNNING: &[&str] = &[
    "Command is still running",
    "Command is running in the background",
    "Command execution timed out",
];

/// The tool and the result in text such as `[read_file for 'a.txt'] Result:`.
pub(super) fn under_a_heading(text: &str) -> Option<(&str, &str)> {
    let (heading, result) = text.strip_prefix('[')?.split_once("] Result:")?;
    let tool = heading
        .split(' ')
        .next()
        .filter(|tool| tool.chars().all(|c| c.is_ascii_lowercase() || c == '_'))?;
    Some((tool, result.trim_start_matches('\n')))
}

/// Gives a call its result, and says whether the user refused it.
pub(super) fn answer(recorder: &mut Recorder<'_>, call_id: &str, mut outcome: Outcome) -> bool {
    let text = outcome.text();
    let begins = |starts: &[&str]| starts.iter().any(|start| text.trim_start().starts_with(start));
    let is_refused = begins(REFUSALS);
    if is_refused {
        outcome.status = ItemStatus::Declined;
    } else if begins(FAILURES) {
        outcome.status = ItemStatus::Failed;
    }
    match begins(STILL_RUNNING) {
        // Cline gives the command no id, and never says how it ended.
        true => recorder.leave_running(call_id, call_id, outcome),
        false => recorder.answer(call_id, outcome.exited(exit_code(&text))),
    }
    is_refused
}

/// Reads a first line such as `Command failed with exit code 2.` or `[Command exited with code 2]`.
fn exit_code(result: &str) -> Option<i64> {
    let line = result.lines().next()?.trim_start_matches('[').strip_prefix("Command ")?;
    line.split_once(" code ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// What a `tool_result` block says, without the heading that repeats its call.
pub(super) fn outcome(block: &Block) -> Outcome {
    let mut outcome =
        block.content.as_ref().and_then(entries).unwrap_or_else(|| Outcome::of_block(block));
    let first = outcome.content.first().and_then(ToolOutput::as_text);
    if let Some(result) = first.and_then(under_a_heading).map(|(_, result)| result.to_owned()) {
        outcome.content.splice(..1, (!result.is_empty()).then(|| ToolOutput::text(result)));
    }
    outcome
}

/// The CLI's own tools answer with an entry for each command or file.
fn entries(content: &Json) -> Option<Outcome> {
    #[derive(Deserialize)]
    struct Entry {
        result: String,
        error: Option<String>,
        success: bool,
    }
    let text = content.parse::<String>().unwrap_or_else(|_| content.to_string());
    let entries: Vec<Entry> = parse(&text).or_else(|_| parse(&text).map(|one| vec![one])).ok()?;
    let has_failed = entries.iter().any(|entry| !entry.success);
    let text =
        |entry: Entry| entry.error.filter(|_| entry.result.is_empty()).unwrap_or(entry.result);
    Some(Outcome::new(entries.into_iter().map(text).map(ToolOutput::text).collect(), has_failed))
}
