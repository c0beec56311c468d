//! Tool calls, their results, and the commands that outlive them.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    output::{Output, under_a_header},
    records::{Edit, Ending, Item},
    session::Session,
};
use crate::{
    harness::{
        reading::{inside, opens, parse},
        record::{Outcome, patch_changes},
    },
    model::{FileChange, FileUpdateChange, ItemBody, ItemStatus, Json, PatchChangeKind},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Commands {
    /// The commands that still run, by the id of the call that began each.
    running: FxHashMap<String, Process>,
    /// The calls that the screen has shown as failed or declined, and that have no result yet.
    verdicts: FxHashMap<String, ItemStatus>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Process {
    id: String,
    /// How many bytes of its output are recorded.
    recorded: usize,
}

impl Session<'_> {
    pub(super) fn call(&mut self, call_id: Option<&str>, tool: &str, arguments: Option<Json>) {
        let call_id = self.recorder.call(call_id, tool, arguments);
        if let Some(body) = self.recorder.call_body(&call_id)
            && let ItemBody::CommandExecution(run) = body
            && let Some(changes) = patch_in(&run.command)
        {
            *body = FileChange { changes, status: ItemStatus::InProgress }.into();
        }
    }

    pub(super) fn result(&mut self, call_id: &str, item: &Item) {
        let Output { mut outcome, process } = Output::of(item.output.as_ref());
        let verdict = self.state.commands.verdicts.remove(call_id);
        outcome.status = verdict.unwrap_or(outcome.status);
        let (tool, arguments) = match self.recorder.call_body(call_id) {
            Some(ItemBody::DynamicToolCall(call)) => (call.tool.clone(), call.arguments.clone()),
            _ => Default::default(),
        };
        match (tool.as_str(), process) {
            ("write_stdin", process) => {
                self.polled(call_id, &arguments, outcome, process.is_some());
            }
            ("request_user_input", _) => self.answered(call_id, &arguments, outcome),
            (_, Some(id)) => {
                let process = Process { id, recorded: outcome.text().len() };
                self.recorder.leave_running(call_id, &process.id, outcome);
                self.state.commands.running.insert(call_id.to_owned(), process);
            }
            (_, None) => self.recorder.answer(call_id, outcome),
        }
    }

    /// A call that reads on in a running command's output. It is news of that command too.
    fn polled(&mut self, call_id: &str, arguments: &Json, outcome: Outcome, is_running: bool) {
        let arguments: serde_json::Value = arguments.parse().unwrap_or_default();
        let id = arguments["session_id"].to_string().trim_matches('"').to_owned();
        let (text, exit_code) = (outcome.text(), outcome.exit_code);
        self.recorder.answer(call_id, outcome);
        let running = &mut self.state.commands.running;
        if exit_code.is_some() {
            running.retain(|_, process| process.id != id);
            self.recorder.end_process(&id, Outcome::of_text(text, false).exited(exit_code));
        } else if is_running && let Some(process) = running.values_mut().find(|it| it.id == id) {
            process.recorded += text.len();
            let more = Outcome { status: ItemStatus::InProgress, ..Outcome::of_text(text, false) };
            self.recorder.end_process(&id, more);
        }
    }

    /// A call that put questions to the user. What they chose or typed is theirs.
    fn answered(&mut self, call_id: &str, arguments: &Json, outcome: Outcome) {
        #[derive(Deserialize)]
        struct Answers<T> {
            answers: T,
        }
        let given = parse::<Answers<IndexMap<String, Answers<Vec<String>>>>>(&outcome.text());
        self.recorder.answer(call_id, outcome);
        let arguments: serde_json::Value = arguments.parse().unwrap_or_default();
        let mut answers = given.map(|given| given.answers).unwrap_or_default();
        for asked in arguments["questions"].as_array().into_iter().flatten() {
            let Some(answer) = asked["id"].as_str().and_then(|id| answers.swap_remove(id)) else {
                continue;
            };
            let lines = answer.answers.iter().map(|line| line.trim_start_matches("user_note: "));
            let text = lines.collect::<Vec<_>>().join("\n");
            self.recorder.respond(call_id, asked["question"].as_str(), &text);
        }
    }

    /// The screen's account of a call. It comes before the result, unless the command outlived that.
    pub(super) fn call_ended(&mut self, ending: Ending) {
        let status = ending.status();
        if let Some(Process { id, recorded }) = self.state.commands.running.remove(&ending.id) {
            let output = ending.aggregated_output.0.unwrap_or_default();
            let rest = Outcome::of_text(output.get(recorded..).unwrap_or_default(), false);
            self.record_reply();
            self.recorder.end_process(&id, Outcome { status, ..rest }.exited(ending.exit_code.0));
        } else if let Some(body) = self.recorder.call_body(&ending.id) {
            if let (ItemBody::FileChange(edit), Some(made)) = (body, ending.changes.0) {
                edit.changes.iter_mut().for_each(|change| place_hunks(change, &made));
            }
            if status != ItemStatus::Completed {
                self.state.commands.verdicts.insert(ending.id, status);
            }
        }
    }

    /// Records a command that the user ran with `!`, and says whether the message is one.
    pub(super) fn users_command(&mut self, id: Option<&str>, text: &str) -> bool {
        let parts = text.split_once("\n</command>").filter(|_| opens(text, "user_shell_command"));
        let Some((command, result)) = parts else { return false };
        let command = inside(command, "command").unwrap_or_default().trim();
        let result = inside(result, "result").unwrap_or_default().trim_start();
        let result = result.strip_suffix('\n').unwrap_or(result);
        let outcome = under_a_header(result).map(|output| output.outcome);
        let outcome = outcome.unwrap_or_else(|| Outcome::of_text(result, false));
        self.go_on();
        self.recorder.called(id, "shell", Some(Json::of(&json!({"command": command}))), outcome);
        true
    }
}

/// The changes of a command that only applies a patch, which Codex carries out itself.
fn patch_in(command: &str) -> Option<Vec<FileUpdateChange>> {
    let argument = command.trim_start().strip_prefix("apply_patch")?;
    let patch = match argument.trim_start().starts_with("<<") {
        true => argument.to_owned(),
        false => shlex::split(argument)?.concat(),
    };
    let (patch, after) = patch.rsplit_once("*** End Patch")?;
    // At most the word that ends a here-document may follow.
    patch_changes(patch).filter(|_| after.split_whitespace().count() <= 1)
}

/// A patch says only what to replace. The diff that Codex made of it has the lines' numbers.
fn place_hunks(change: &mut FileUpdateChange, made: &IndexMap<String, Edit>) {
    let path = change.path.trim_start_matches("./");
    let paths = made.iter().filter(|(whole, _)| std::path::Path::new(whole).ends_with(path));
    let diff =
        paths.min_by_key(|(whole, _)| whole.len()).and_then(|(_, it)| it.unified_diff.clone());
    if let (PatchChangeKind::Update { .. }, Some(diff)) = (&change.kind, diff) {
        change.diff = diff;
    }
}
