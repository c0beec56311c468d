//! Where turns begin and end.

use serde::{Deserialize, Serialize};

use super::{Position, Recorder};
use crate::{
    model::{ItemBody, ItemId, TokenUsage, TurnError, TurnId, TurnStatus},
    protocol::ThreadChange,
};

/// Every turn so far, on any branch, since a new branch may leave from any of them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    all: Vec<Turn>,
    /// The turn that the next item joins, unless it is a prompt.
    current: Option<usize>,
    /// Whether the events so far leave it open.
    is_open: bool,
    /// The id and time of a turn that the harness has announced, and that has no item yet.
    announced: Option<(Option<String>, i64)>,
    /// The model call whose usage was reported last, and what was reported.
    last_report: Option<(String, TokenUsage)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Turn {
    id: TurnId,
    /// Whether the harness will mark its end, so that a prompt meanwhile only steers it.
    is_marked: bool,
    /// Whether anybody has spoken in it.
    has_begun: bool,
    status: TurnStatus,
    /// Kept only until the turn has ended.
    error: Option<String>,
    usage: Option<TokenUsage>,
    last_item: Option<ItemId>,
    active_ms: i64,
}

impl Turns {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn current_index(&self) -> Option<usize> {
        self.current
    }

    pub fn holds_text(&self) -> bool {
        self.current.is_some_and(|index| self.all[index].error.is_some())
    }

    /// Makes the turn at `target` current again. If only its start is on the path, that is a turn
    /// of its own, which was cut short.
    pub fn return_to(&mut self, target: Option<&Position>) {
        self.current = target.map(|target| {
            let turn = &self.all[target.turn];
            if turn.last_item.as_ref() == Some(&target.item) {
                return target.turn;
            }
            let start =
                Turn { status: TurnStatus::Interrupted, error: None, usage: None, ..turn.clone() };
            self.all.push(start);
            self.all.len() - 1
        });
    }

    fn current(&mut self) -> Option<&mut Turn> {
        self.all.get_mut(self.current?)
    }

    fn settle_usage(&mut self) {
        if let Some((_, usage)) = self.last_report.take()
            && let Some(turn) = self.current()
        {
            turn.usage = Some(turn.usage.unwrap_or_default() + usage);
        }
    }
}

impl Recorder<'_> {
    /// The harness says that a turn starts. It lasts until [`Self::end_turn`].
    pub fn start_turn(&mut self, id: Option<String>) {
        self.end_turn();
        self.turns.announced = Some((id, self.now_ms));
    }

    /// Says how the turn ends, unless the agent goes on.
    pub fn conclude(&mut self, status: TurnStatus, error: Option<String>) {
        self.touch_turn();
        if let Some(turn) = self.turns.current() {
            (turn.status, turn.error) = (status, error);
        }
    }

    /// The harness says that the turn is over. A failure that it reported before stands.
    pub fn complete_turn(&mut self) {
        self.touch_turn();
        if let Some(turn) =
            self.turns.current().filter(|turn| turn.status == TurnStatus::InProgress)
        {
            turn.status = TurnStatus::Completed;
        }
        self.end_turn();
    }

    /// Counts a model call's tokens. A further report for the same `call` replaces this one.
    pub fn count_usage(&mut self, call: Option<&str>, usage: TokenUsage) {
        if self.turns.last_report.as_ref().is_some_and(|(last, _)| Some(last.as_str()) != call) {
            self.turns.settle_usage();
        }
        if usage != TokenUsage::default() {
            let total_tokens = usage.input_tokens.saturating_add(usage.output_tokens);
            let usage = TokenUsage { total_tokens, ..usage };
            self.turns.last_report = Some((call.unwrap_or_default().to_owned(), usage));
        }
    }

    /// Notes that the turn was still running at this time.
    pub fn touch_turn(&mut self) {
        if let Some(turn) = self.turns.current() {
            turn.active_ms = turn.active_ms.max(self.now_ms);
        }
    }

    pub fn end_turn(&mut self) {
        self.release_call();
        self.turns.settle_usage();
        self.turns.announced = None;
        self.turns.is_open = false;
        let Some(index) = self.turns.current.take() else { return };
        let turn = &mut self.turns.all[index];
        let status = match turn.status {
            TurnStatus::InProgress => TurnStatus::Interrupted,
            TurnStatus::Completed if !turn.is_marked && self.calls.is_any_running(index) => {
                TurnStatus::Interrupted
            }
            status => status,
        };
        let error = turn.error.take().map(|message| TurnError { message, ..TurnError::default() });
        let (turn_id, at_ms) = (turn.id.clone(), turn.active_ms);
        if let Some(turn) = turn.usage {
            // No single call is reported: the harness sent more than the context that is kept here.
            self.send(at_ms, ThreadChange::Usage { turn_id: turn_id.clone(), turn, last: None });
        }
        self.send(at_ms, ThreadChange::TurnEnded { turn_id, status, error, cut_off: false });
    }

    pub(super) fn make_way_for_prompt(&mut self) {
        let is_steerable = self.turns.is_open;
        if self
            .turns
            .current()
            .is_some_and(|turn| turn.has_begun && !(turn.is_marked && is_steerable))
        {
            self.end_turn();
        }
    }

    /// Puts an item in the current turn, which it opens if need be.
    pub(super) fn join_turn(&mut self, id: &ItemId, body: &ItemBody) -> usize {
        let index = self.open_turn();
        let turn = &mut self.turns.all[index];
        turn.last_item = Some(id.clone());
        if !matches!(
            body,
            ItemBody::Custom(_) | ItemBody::BranchSummary(_) | ItemBody::ContextCompaction(_)
        ) {
            turn.has_begun = true;
            turn.active_ms = turn.active_ms.max(self.now_ms);
            turn.status =
                if turn.is_marked { TurnStatus::InProgress } else { TurnStatus::Completed };
            turn.error = None;
        }
        index
    }

    pub(super) fn open_turn(&mut self) -> usize {
        let index = self.turns.current.unwrap_or_else(|| self.add_turn());
        if !self.turns.is_open {
            self.turns.is_open = true;
            let Turn { id, active_ms, .. } = &self.turns.all[index];
            self.send(*active_ms, ThreadChange::TurnStarted { turn_id: id.clone() });
        }
        index
    }

    fn add_turn(&mut self) -> usize {
        let is_marked = self.turns.announced.is_some();
        let (id, active_ms) = self.turns.announced.take().unwrap_or((None, self.now_ms));
        let index = self.turns.all.len();
        let id = id.unwrap_or_else(|| self.numbered_id("turn", index + 1));
        let id = TurnId::adopt(&self.unique_id(Some(&id), "turn"));
        self.turns.all.push(Turn {
            id,
            is_marked,
            has_begun: false,
            status: if is_marked { TurnStatus::InProgress } else { TurnStatus::Completed },
            error: None,
            usage: None,
            last_item: None,
            active_ms,
        });
        self.turns.current = Some(index);
        index
    }
}
