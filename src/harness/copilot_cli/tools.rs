//! The results of tool calls. A shell's call succeeds whatever its command does.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Pending,
    records::{Data, ShellNotice},
};
use crate::{
    harness::record::{Outcome, Recorder},
    model::{ItemBody, ItemStatus, ToolOutput},
};

const ANSWER_STARTS: &[&str] = &["User selected: ", "User responded: "];

/// What the last line of a shell's result says, such as `<exited with exit code 1>`.
struct Trailer<'t> {
    shell: &'t str,
    exit_code: Option<i64>,
    is_running: bool,
}

impl<'t> Trailer<'t> {
    fn of(result: &'t str) -> Option<Self> {
        static SHELL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:Id|id): ([^\s>]+)").expect("a valid pattern"));
        let line = result.trim_end().lines().last()?.strip_prefix('<')?.strip_suffix('>')?;
        let shell = SHELL.captures(line).and_then(|it| it.get(1)).map_or("", |it| it.as_str());
        let exit_code = line.rsplit_once("with exit code ").and_then(|(_, code)| code.parse().ok());
        let is_running = line.contains("still running") || line.contains(" background");
        let is_known =
            exit_code.is_some() || (!shell.is_empty() && (is_running || line.ends_with("stopped")));
        is_known.then_some(Self { shell, exit_code, is_running: is_running && exit_code.is_none() })
    }
}

pub(super) fn complete(recorder: &mut Recorder<'_>, pending: &mut Pending, data: Data) {
    let id = &data.tool_call_id.0.unwrap_or_default();
    let answer = data.result.0.or(data.error.0).unwrap_or_default();
    let (text, feedback) = (&answer.content, pending.feedback.remove(id));
    let mut outcome = Outcome::of_text(text, data.success.0 == Some(false));
    let files = answer.binary_results_for_llm.0.into_iter().flatten();
    let images = files.filter_map(|file| pending.assets.image_url(&file));
    outcome.content.extend(images.map(|image_url| ToolOutput::InputImage { image_url }));
    if matches!(answer.code.as_deref(), Some("denied" | "rejected")) || feedback.is_some() {
        recorder.answer(id, Outcome { status: ItemStatus::Declined, ..outcome });
        let quoted = text.split_once("User feedback: ").map(|(_, words)| words);
        return recorder.respond(id, None, feedback.as_deref().or(quoted).unwrap_or_default());
    }
    recorder.place_edit(id, answer.detailed_content.as_deref().unwrap_or_default());
    match (recorder.call_body(id), Trailer::of(text)) {
        (Some(ItemBody::CommandExecution(_)), Some(end)) if end.is_running => {
            recorder.leave_running(id, end.shell, outcome);
        }
        (Some(ItemBody::CommandExecution(_)), Some(end)) => {
            recorder.answer(id, outcome.exited(end.exit_code));
        }
        (Some(ItemBody::DynamicToolCall(call)), Some(end)) if is_shells(&call.tool) => {
            recorder.answer(id, outcome);
            if !end.is_running {
                let rest = Outcome::of_text(text, end.exit_code.is_none());
                recorder.end_process(end.shell, rest.exited(end.exit_code));
            }
        }
        (Some(ItemBody::DynamicToolCall(call)), _) if call.tool == "ask_user" => {
            let arguments: serde_json::Value = call.arguments.parse().unwrap_or_default();
            let question = arguments["question"].as_str().or(arguments["message"].as_str());
            let words = ANSWER_STARTS.iter().find_map(|start| text.strip_prefix(start));
            recorder.answer(id, outcome);
            recorder.respond(id, question, words.unwrap_or_default());
        }
        _ => recorder.answer(id, outcome),
    }
}

/// Whether the tool reads, writes to or stops a shell that runs already.
fn is_shells(tool: &str) -> bool {
    tool.ends_with("_bash") || tool.ends_with("_powershell")
}

/// A notice with no exit code does not say how the command went.
pub(super) fn shell_ended(recorder: &mut Recorder<'_>, notice: ShellNotice) {
    if notice.exit_code.is_some() {
        recorder.end_process(&notice.shell_id, Outcome::default().exited(notice.exit_code));
    }
}
