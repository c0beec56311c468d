//! Joins calls with their results.
//!
//! A call is held back, so that it is stored once, whole, if its result comes next. Anything else,
//! such as a parallel call, releases it as it stands, and the result then completes it.

use rustc_hash::FxHashMap;

use super::{
    Recorder,
    tools::{Outcome, finished, typed},
};
use crate::{
    model::{FunctionCallOutput, ItemBody, ItemId, Json, ThreadItem},
    protocol::ThreadChange,
};

#[derive(Default)]
pub(super) struct Calls {
    /// The harness's id for the call that is held back, and its time.
    held: Option<(String, i64)>,
    /// The calls that have no result, by the harness's id.
    running: FxHashMap<String, Running>,
    /// The turn of the latest call, and how many of its calls have no result.
    unanswered: (usize, usize),
}

struct Running {
    id: ItemId,
    turn: usize,
    tool: String,
    body: ItemBody,
}

impl Calls {
    pub fn is_any_running(&self, turn: usize) -> bool {
        self.unanswered.0 == turn && self.unanswered.1 > 0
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
        calls.running.insert(call_id.clone(), Running { id, turn, tool: tool.to_owned(), body });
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

    /// A call's result. A repeat is ignored, and one that no call in this turn awaits stands alone.
    pub fn answer(&mut self, call_id: &str, outcome: Outcome) {
        match self.calls.running.remove(call_id) {
            Some(call) if Some(call.turn) == self.turns.current_index() => {
                self.complete(call_id, call, outcome)
            }
            Some(call) => self.stray_result(call.tool, &outcome),
            None if self.has_id(call_id) => {}
            None => self.stray_result("unknown".to_owned(), &outcome),
        }
    }

    fn complete(&mut self, call_id: &str, call: Running, outcome: Outcome) {
        self.touch_turn();
        self.calls.unanswered.1 = self.calls.unanswered.1.saturating_sub(1);
        let change = ThreadChange::Item(finished(call.id, call.body, outcome));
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
            && let Some(Running { id, body, .. }) = self.calls.running.get(&call_id)
        {
            self.send(at_ms, ThreadChange::Item(ThreadItem::new(id.clone(), body.clone())));
        }
    }
}
