//! What Codex tells the model of a call's end: a header or some JSON around the output.

use serde::Deserialize;

use crate::{
    harness::{reading::tool_output, record::Outcome},
    model::{ItemStatus, Json, ToolOutput},
};

const HEADER_STARTS: &[&str] = &["Chunk ID:", "Exit code:", "Wall time:", "Script failed"];
/// How the answer begins when a call was not carried out.
const FAILURE_STARTS: &[&str] = &[
    "apply_patch verification failed",
    "apply_patch handler received",
    "exec_command failed",
    "write_stdin failed",
    "failed in sandbox",
    "failed to parse function arguments",
    "execution error",
    "unsupported call",
    "unsupported custom tool call",
    "patch rejected",
];

/// A call's result.
pub(super) struct Output {
    pub outcome: Outcome,
    /// The id of a command that is still running.
    pub process: Option<String>,
}

impl Output {
    pub fn of(output: Option<&Json>) -> Self {
        let mut content = tool_output(output);
        let first = content.first().and_then(ToolOutput::as_text).unwrap_or_default();
        let status = bare_status(first);
        match wrapped_in_json(first).or_else(|| under_a_header(first)) {
            Some(mut parsed) => {
                parsed.outcome.content.extend(content.drain(1..));
                parsed
            }
            None => {
                Self { outcome: Outcome { content, status, ..Outcome::default() }, process: None }
            }
        }
    }
}

fn bare_status(text: &str) -> ItemStatus {
    let is_failure = FAILURE_STARTS.iter().any(|start| text.starts_with(start));
    let last_line = text.lines().take(2).last().unwrap_or_default();
    if text.starts_with("exec command rejected")
        || (is_failure && text.contains("rejected by user"))
    {
        ItemStatus::Declined
    } else if is_failure || text == "aborted" || last_line.starts_with("aborted by user") {
        ItemStatus::Failed
    } else {
        ItemStatus::Completed
    }
}

fn wrapped_in_json(text: &str) -> Option<Output> {
    #[derive(Deserialize)]
    struct Wrapped {
        output: String,
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        exit_code: Option<i64>,
        duration_seconds: Option<f64>,
    }
    let Wrapped { output, metadata } = serde_json::from_str(text).ok()?;
    let outcome = Outcome::of_text(output, false).exited(metadata.exit_code);
    let duration_ms = metadata.duration_seconds.map(milliseconds);
    Some(Output { outcome: Outcome { duration_ms, ..outcome }, process: None })
}

/// The output of a command, if the header says that it has ended or still runs.
pub(super) fn under_a_header(text: &str) -> Option<Output> {
    let (header, output) = after_command(text)?.split_once("\nOutput:")?;
    let output = output.strip_prefix('\n').unwrap_or(output);
    let field = |names: &[&str]| {
        header.lines().find_map(|line| names.iter().find_map(|name| line.strip_prefix(name)))
    };
    let code = field(&["Process exited with code ", "Exit code: "]);
    let process = field(&["Process running with session ID "]).map(str::to_owned);
    let has_failed = field(&["Script failed"]).is_some();
    if code.is_none() && process.is_none() && !has_failed {
        // A patch that was sent as a command has a header within the command's.
        return output.starts_with("Exit code: ").then(|| under_a_header(output))?;
    }
    let seconds = field(&["Wall time: ", "Duration: "]).and_then(|time| time.split(' ').next());
    let duration_ms = seconds.and_then(|seconds| seconds.parse().ok()).map(milliseconds);
    let outcome = Outcome::of_text(output, has_failed).exited(code.and_then(|it| it.parse().ok()));
    Some(Output { outcome: Outcome { duration_ms, ..outcome }, process })
}

/// The text from its header's first field on. A command before that may span lines, and say anything.
fn after_command(text: &str) -> Option<&str> {
    if !text.starts_with("Command: ") {
        return HEADER_STARTS.iter().any(|start| text.starts_with(start)).then_some(text);
    }
    let start = text.find("\nChunk ID: ").or_else(|| {
        HEADER_STARTS.iter().filter_map(|start| text.find(&format!("\n{start}"))).min()
    })?;
    Some(&text[start + 1..])
}

fn milliseconds(seconds: f64) -> i64 {
    (seconds * 1000.0).round() as i64
}
