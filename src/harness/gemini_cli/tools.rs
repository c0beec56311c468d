//! The results of tool calls.

use super::records::{Part, ToolCall};
use crate::{
    harness::{
        reading::{inside, opens, parse},
        record::{Outcome, Recorder},
    },
    model::{ItemBody, ItemStatus, Json, ToolOutput},
};

/// How many lines of a command's result may follow its output.
const TRAILER_LINES: usize = 5;
const BACKGROUND_STARTS: &[&str] =
    &["Command moved to background (PID: ", "Command is running in background. PID: "];

/// Records the result that a call holds, if it has one yet.
pub(super) fn answer(recorder: &mut Recorder<'_>, id: &str, call: &ToolCall) {
    let result = outcome(&call.result);
    let status = match call.status.as_deref() {
        Some("error") => ItemStatus::Failed,
        Some("cancelled") => ItemStatus::Declined,
        Some("success") => result.status,
        _ if call.result.is_empty() => return,
        _ => result.status,
    };
    if let Some(edit) = &call.shown.0 {
        recorder.place_edit(id, &edit.file_diff);
    }
    finish(recorder, id, Outcome { status, ..result });
}

/// Records a result that a user's message holds. Most only repeat the call's own.
pub(super) fn respond(recorder: &mut Recorder<'_>, id: &str, part: &Part) {
    if recorder.is_running(id) {
        finish(recorder, id, outcome(std::slice::from_ref(part)));
    }
}

fn finish(recorder: &mut Recorder<'_>, id: &str, outcome: Outcome) {
    let text = outcome.text();
    let framed = inside(&text, "untrusted_context").filter(|_| opens(&text, "untrusted_context"));
    let text = framed.unwrap_or(&text).trim();
    match recorder.call_body(id) {
        Some(ItemBody::CommandExecution(_)) => match background_pid(text) {
            Some(pid) => recorder.leave_running(id, pid, outcome),
            None => recorder.answer(id, outcome.exited(exit_code(text))),
        },
        Some(ItemBody::DynamicToolCall(call)) if call.tool == "ask_user" => {
            let arguments: serde_json::Value = call.arguments.parse().unwrap_or_default();
            let given: serde_json::Value = parse(text).unwrap_or_default();
            recorder.answer(id, outcome);
            for (index, asked) in
                arguments["questions"].as_array().into_iter().flatten().enumerate()
            {
                let answer = given["answers"][index.to_string()].as_str().unwrap_or_default();
                recorder.respond(id, asked["question"].as_str(), answer);
            }
        }
        Some(ItemBody::DynamicToolCall(call)) if call.tool == "exit_plan_mode" => {
            recorder.answer(id, outcome);
            let feedback = text.strip_prefix("Plan rejected. User feedback: ").unwrap_or_default();
            let advice = feedback.rfind("\n\nThe plan is stored at: ").unwrap_or(feedback.len());
            recorder.respond(id, None, &feedback[..advice]);
        }
        _ => recorder.answer(id, outcome),
    }
}

fn background_pid(result: &str) -> Option<&str> {
    let rest = BACKGROUND_STARTS.iter().find_map(|start| result.strip_prefix(start))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()
}

/// The call succeeds whatever the command does, and only the result's text has the code.
fn exit_code(result: &str) -> Option<i64> {
    let mut trailer = result.lines().rev().take(TRAILER_LINES);
    trailer.find_map(|line| line.strip_prefix("Exit Code: "))?.parse().ok()
}

fn outcome(parts: &[Part]) -> Outcome {
    let mut outcome = Outcome::default();
    for part in parts {
        outcome
            .content
            .extend(part.image_url().map(|image_url| ToolOutput::InputImage { image_url }));
        outcome.content.extend(part.text.clone().map(ToolOutput::text));
        if let Some(response) = part.function_response.as_ref().map(|it| &it.response) {
            if response.contains_key("error") {
                outcome.status = ItemStatus::Failed;
            }
            let known =
                response.get("output").or(response.get("error")).and_then(|text| text.read());
            outcome
                .content
                .push(ToolOutput::text(known.unwrap_or_else(|| Json::of(response).to_string())));
        }
    }
    outcome
}
