//! What a call's result holds beside its text: the user's words, a real diff, a command that goes
//! on, or the name of a file with the whole output.

use std::{fs, path::PathBuf, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;

use super::records::{Detail, Hunk, Record};
use crate::{
    harness::{
        reading::{Source, name_of, opens},
        record::{Outcome, Recorder},
    },
    model::{ItemBody, ItemStatus, Json, ToolOutput},
};

const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
    "Permission for this action was denied",
    "Permission to use ",
];
/// What comes before the user's own words in a refusal, and what may come after them.
const WORDS_START: &[&str] = &["he user said:", "the following reason for the rejection:"];
const WORDS_END: &[&str] = &["\n\nNote: The user's next message", "\n<system-reminder>"];
/// Claude Code's own text, which it puts where the user's words would be.
const STOCK_REPLY: &str = "The user wants to clarify these questions";
const MAX_OUTPUT_BYTES: u64 = 4 << 20;

static BACKGROUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\ACommand [^\n]*?background[^\n]*?ID: ([[:word:]-]+)"));
static SAVED_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\A(?:(?:Exit code [0-9]+\n)?<persisted-output>\n|Error: result \()",
        r"[^\n]*[/\\]([[:word:]-]+)[/\\]tool-results[/\\]([[:word:].-]*[[:word:]])",
    ))
});
static EXIT_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"exit code (-?[0-9]+)\)?\.?\z"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub(super) fn record_result(
    source: &Source<'_>,
    recorder: &mut Recorder<'_>,
    line: u64,
    record: &Record,
    call_id: &str,
    mut outcome: Outcome,
) {
    if recorder.has_id(call_id) && !recorder.is_running(call_id) {
        return;
    }
    let (text, none) = (outcome.text(), Detail::default());
    let detail = record.tool_use_result.0.as_ref().unwrap_or(&none);
    let (mut replies, mut ending, mut process_id) = (Vec::new(), None, None);
    let is_marked = record.holds_persons_words.0 == Some(true);
    match recorder.call_body(call_id) {
        _ if outcome.status == ItemStatus::Failed => {
            outcome.exit_code =
                text.lines().next().and_then(|line| line.strip_prefix("Exit code ")?.parse().ok());
            if is_marked || REFUSALS.iter().any(|start| text.starts_with(start)) {
                outcome.status = ItemStatus::Declined;
                replies.extend(words_in(&text, is_marked).map(|words| (None, words.to_owned())));
            }
        }
        Some(ItemBody::FileChange(_)) => {
            let hunks = detail.structured_patch.0.iter().flatten();
            recorder.place_edit(call_id, &hunks.map(Hunk::to_string).collect::<String>());
        }
        Some(ItemBody::CommandExecution(_)) => {
            let named = || Some(BACKGROUND.captures(&text)?[1].to_owned());
            process_id = detail.background_task_id.0.clone().or_else(named);
        }
        Some(ItemBody::DynamicToolCall(call)) if call.tool == "AskUserQuestion" => {
            replies = answers(call.arguments.parse().unwrap_or_default(), detail, &text);
        }
        Some(ItemBody::DynamicToolCall(call)) => {
            ending = call.arguments.read().and_then(|task| end_of(&call.tool, task, &text));
        }
        _ => {}
    }
    if let Some(process_id) = process_id {
        recorder.leave_running(call_id, &process_id, outcome);
    } else if let Some(whole) = saved_output(source, line, &text) {
        outcome.content.retain(|part| part.as_text().is_none());
        outcome.content.insert(0, ToolOutput::text(whole));
        recorder.answer_in_full(call_id, outcome, text);
    } else {
        recorder.answer(call_id, outcome);
    }
    for (question, words) in replies {
        recorder.respond(call_id, question.as_deref(), &words);
    }
    if let Some((process_id, outcome)) = ending {
        recorder.end_process(&process_id, outcome);
    }
}

/// What the user typed in a refusal. One that `is_marked` as theirs may be nothing else.
fn words_in(refusal: &str, is_marked: bool) -> Option<&str> {
    let quoted = WORDS_START.iter().find_map(|start| Some(refusal.split_once(start)?.1));
    let is_stock = REFUSALS.iter().any(|start| refusal.starts_with(start));
    let words = quoted.filter(|_| is_stock).or((is_marked && !is_stock).then_some(refusal))?;
    let end = WORDS_END.iter().filter_map(|end| words.find(end)).min().unwrap_or(words.len());
    Some(words[..end].trim()).filter(|words| !words.starts_with(STOCK_REPLY))
}

#[derive(Default, Deserialize)]
struct Questions {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
}

/// Each answer with its question. A sub-agent's record has them only in its text.
fn answers(asked: Questions, detail: &Detail, text: &str) -> Vec<(Option<String>, String)> {
    if let Some(answers) = &detail.answers.0 {
        let answer = |(question, given): (&String, &Json)| {
            let choices = || given.parse::<Vec<String>>().map(|choices| choices.join(", "));
            let notes = detail.annotations.0.as_ref().and_then(|all| all.get(question));
            let parts = given.parse().or_else(|_| choices()).ok().into_iter();
            let parts: Vec<String> = parts.chain(notes.and_then(|it| it.notes.clone())).collect();
            (Some(question.clone()), parts.join("\n"))
        };
        return answers.iter().map(answer).collect();
    }
    let (mut answers, mut rest) = (Vec::new(), text);
    for Question { question } in asked.questions.into_iter().rev() {
        if let Some((before, after)) = rest.rsplit_once(&format!("\"{question}\"=\"")) {
            let answer = after.rsplit_once('"').map_or(after, |(answer, _)| answer);
            answers.insert(0, (Some(question), answer.to_owned()));
            rest = before;
        }
    }
    answers
}

/// The arguments of a tool that looks at a background command, or stops it.
#[derive(Deserialize)]
struct Task {
    #[serde(alias = "bash_id", alias = "shell_id")]
    task_id: String,
}

fn end_of(tool: &str, task: Task, text: &str) -> Option<(String, Outcome)> {
    let outcome = match tool {
        "TaskStop" | "KillShell" | "KillBash" => ending("killed", None),
        "TaskOutput" | "BashOutput" => {
            let exit_code = field(text, "exit_code").and_then(|code| code.parse().ok());
            ending(field(text, "status")?, exit_code)
        }
        _ => None,
    };
    Some((task.task_id, outcome?))
}

/// Ends the background command that `text` is the notification for, if it is one.
pub(super) fn end_notified_command(recorder: &mut Recorder<'_>, text: &str) {
    if opens(text, "task-notification")
        && let (Some(id), Some(status)) = (field(text, "task-id"), field(text, "status"))
    {
        let stated = field(text, "summary").and_then(|summary| EXIT_CODE.captures(summary));
        if let Some(outcome) = ending(status, stated.and_then(|code| code[1].parse().ok())) {
            recorder.end_process(id, outcome);
        }
    }
}

fn ending(status: &str, exit_code: Option<i64>) -> Option<Outcome> {
    let status = match status {
        "completed" => ItemStatus::Completed,
        // Codex's type has no status for a command that was stopped.
        "failed" | "killed" | "stopped" => ItemStatus::Failed,
        _ => return None,
    };
    Some(Outcome { status, ..Outcome::default() }.exited(exit_code))
}

/// The text in the first such tag. What follows may quote others.
fn field<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The output that `text` is a preview of. Only a `tool-results` folder beside the transcript is
/// looked in, wherever the text says that it was.
fn saved_output(source: &Source<'_>, line: u64, text: &str) -> Option<String> {
    let (_, [session, name]) = SAVED_OUTPUT.captures(text)?.extract();
    let is_nested = name_of(source.folder(1)) == "subagents";
    let own = if is_nested { source.folder(2).to_owned() } else { source.path.with_extension("") };
    // A forked session still names the folder of its source.
    let file_in = |folder: PathBuf| {
        let path = folder.join("tool-results").join(name);
        let file = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
        Some((path, file.len()))
    };
    let read = match [own.clone(), own.with_file_name(session)].into_iter().find_map(file_in) {
        None => Err("it is missing".to_owned()),
        Some((_, bytes)) if bytes > MAX_OUTPUT_BYTES => Err("it is over 4 MiB".to_owned()),
        Some((path, _)) => fs::read(path).map_err(|cause| cause.to_string()),
    };
    let report = |cause| {
        source.warn(line, format!("only a preview of tool-results/{name} is kept: {cause}"));
    };
    Some(String::from_utf8_lossy(&read.map_err(report).ok()?).into_owned())
}
