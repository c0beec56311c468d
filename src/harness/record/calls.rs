//! Joins calls with their results.
//!
//! A call is held back, so that it is stored once, whole, if its result comes next. Anything else,
//! such as a parallel call, releases it as it stands, and the result then completes it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    Recorder,
    tools::{Outcome, finished, typed},
};
use crate::{
    model::{
        FileUpdateChange, FunctionCallOutput, ItemBody, ItemId, ItemStatus, Json, PatchChangeKind,
        ThreadItem,
    },
    protocol::ThreadChange,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// The harness's id for the call that is held back, and its time.
    held: Option<(String, i64)>,
    /// The calls that have no result, by the harness's id.
    running: FxHashMap<String, Running>,
    /// The turn of the latest call, and how many of its calls have no result.
    unanswered: (usize, usize),
    /// The commands that went on after their calls had returned, by the harness's id for each.
    processes: FxHashMap<String, ItemId>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Running {
    id: ItemId,
    turn: usize,
    tool: String,
    /// A bookmark leaves it out: by then the call's turn is over.
    #[serde(skip)]
    body: Option<ItemBody>,
}

impl Calls {
    pub fn is_any_running(&self, turn: usize) -> bool {
        self.unanswered.0 == turn && self.unanswered.1 > 0
    }

    /// Whether a call may yet be sent, for the first time or with its result.
    pub fn holds_text(&self, turn: Option<usize>) -> bool {
        self.held.is_some() || self.running.values().any(|call| Some(call.turn) == turn)
    }
}

impl Recorder<'_> {
    /// A call to a tool, typed by the tool's name. Gives the id that its result must name.
    pub fn call(&mut self, call_id: Option<&str>, tool: &str, arguments: Option<Json>) -> String {
        let body = typed(tool, arguments, self.cwd());
        let call_id = call_id.filter(|id| !id.is_empty());
        self.release_call();
        let id = self.begin_item(call_id, &body);
        let call_id = call_id.unwrap_or(id.as_str()).to_owned();
        let turn = self.open_turn();
        let calls = &mut self.calls;
        let others = if calls.unanswered.0 == turn { calls.unanswered.1 } else { 0 };
        calls.unanswered = (turn, others + 1);
        calls.held = Some((call_id.clone(), self.now_ms));
        let call = Running { id, turn, tool: tool.to_owned(), body: Some(body) };
        calls.running.insert(call_id.clone(), call);
        call_id
    }

    /// A call together with its result.
    pub fn called(
        &mut self,
        id: Option<&str>,
        tool: &str,
        arguments: Option<Json>,
        outcome: Outcome,
    ) {
        let call_id = self.call(id, tool, arguments);
        self.answer(&call_id, outcome);
    }

    pub fn is_running(&self, call_id: &str) -> bool {
        self.calls.running.contains_key(call_id)
    }

    /// A call that has no result yet, for what a harness tells of it apart from its arguments.
    pub fn call_body(&mut self, call_id: &str) -> Option<&mut ItemBody> {
        self.calls.running.get_mut(call_id)?.body.as_mut()
    }

    /// Gives an edit of one file the hunks of the unified diff that the tool made, with their lines.
    /// A file that was written over has such a diff too.
    pub fn place_edit(&mut self, call_id: &str, patch: &str) {
        let after_header = || patch.find("\n@@ -").map(|at| &patch[at + 1..]);
        let hunks = Some(patch).filter(|patch| patch.starts_with("@@ -")).or_else(after_header);
        if let (Some(ItemBody::FileChange(edit)), Some(hunks)) = (self.call_body(call_id), hunks)
            && let [FileUpdateChange { kind, diff, .. }] = edit.changes.as_mut_slice()
        {
            match kind {
                PatchChangeKind::Update { .. } => {}
                PatchChangeKind::Add if !hunks.starts_with("@@ -0,0") => {
                    *kind = PatchChangeKind::Update { move_path: None };
                }
                _ => return,
            }
            hunks.clone_into(diff);
        }
    }

    /// A call's result. A repeat is ignored, and one that no call in this turn awaits stands alone.
    pub fn answer(&mut self, call_id: &str, outcome: Outcome) {
        self.complete(call_id, outcome, |item| item);
    }

    /// A result of which the model saw only `preview`.
    pub fn answer_in_full(&mut self, call_id: &str, outcome: Outcome, preview: String) {
        self.complete(call_id, outcome, |item| item.with_output_preview(&preview));
    }

    /// The result of a call whose command goes on. It is in progress until [`Self::end_process`].
    pub fn leave_running(&mut self, call_id: &str, process_id: &str, outcome: Outcome) {
        if !matches!(self.call_body(call_id), Some(ItemBody::CommandExecution(_))) {
            return self.answer(call_id, outcome);
        }
        let outcome = Outcome { status: ItemStatus::InProgress, exit_code: None, ..outcome };
        let id = self.complete(call_id, outcome, |item| item.with_process_id(process_id));
        self.calls.processes.extend(id.map(|id| (process_id.to_owned(), id)));
    }

    /// How a command that was left running has ended, with its further output. An outcome that is in
    /// progress only adds the output.
    pub fn end_process(&mut self, process_id: &str, outcome: Outcome) {
        let output = Some(outcome.text()).filter(|text| !text.is_empty());
        let Outcome { status, exit_code, .. } = outcome;
        let item_id = match status {
            ItemStatus::InProgress if output.is_none() => None,
            ItemStatus::InProgress => self.calls.processes.get(process_id).cloned(),
            _ => self.calls.processes.remove(process_id),
        };
        if let Some(item_id) = item_id {
            self.emit(ThreadChange::CommandUpdated { item_id, status, exit_code, output });
        }
    }

    /// Gives the id of the item that the result completes.
    fn complete(
        &mut self,
        call_id: &str,
        outcome: Outcome,
        amend: impl FnOnce(ThreadItem) -> ThreadItem,
    ) -> Option<ItemId> {
        match self.calls.running.remove(call_id) {
            Some(Running { id, turn, body: Some(body), .. })
                if Some(turn) == self.turns.current_index() =>
            {
                self.send_result(call_id, amend(finished(id.clone(), body, outcome)));
                return Some(id);
            }
            Some(call) => self.stray_result(call.tool, &outcome),
            None if self.has_id(call_id) => {}
            None => self.stray_result("unknown".to_owned(), &outcome),
        }
        None
    }

    fn send_result(&mut self, call_id: &str, item: ThreadItem) {
        self.touch_turn();
        self.calls.unanswered.1 = self.calls.unanswered.1.saturating_sub(1);
        let change = ThreadChange::Item(item);
        match self.calls.held.take_if(|(held, _)| held == call_id) {
            Some((_, at_ms)) => self.send(at_ms, change),
            None => {
                self.open_turn();
                self.emit(change);
            }
        }
    }

    fn stray_result(&mut self, name: String, outcome: &Outcome) {
        let output = Json::of(&outcome.text());
        self.item(None, FunctionCallOutput { name, namespace: None, output });
    }

    pub(super) fn release_call(&mut self) {
        if let Some((call_id, at_ms)) = self.calls.held.take()
            && let Some(Running { id, body: Some(body), .. }) = self.calls.running.get(&call_id)
        {
            self.send(at_ms, ThreadChange::Item(ThreadItem::new(id.clone(), body.clone())));
        }
    }
}
