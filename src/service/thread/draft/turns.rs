//! Opening and ending turns.

use std::sync::Arc;

use super::Draft;
use crate::{
    model::{
        Json, ThreadItem, TokenUsage, ToolResult, TurnError, TurnId, TurnItemsView, TurnStatus,
    },
    protocol::Result,
    service::{
        connections::Peer,
        error::{conflict, turn_running},
        thread::loaded::TurnOwner,
    },
    store::{Entry, EntryKind, Lease},
};

impl Draft {
    /// Opens a new turn. Its id must not be on the path yet.
    pub async fn open_turn(&mut self, id: TurnId, owner: TurnOwner) -> Result<()> {
        if let Some(running) = self.snapshot.running_turn() {
            return Err(turn_running(self.id(), running));
        }
        self.push(EntryKind::TurnOpened { id: id.clone() }, None).await?;
        self.snapshot.last_turn = Some(id);
        self.lease_to(owner);
        Ok(())
    }

    /// Opens the latest turn again, or takes it over if it is open.
    pub async fn continue_turn(&mut self, owner: TurnOwner) -> Result<()> {
        self.interrupts = self.history().marks.turn_is_open();
        self.push(EntryKind::TurnContinued, None).await?;
        self.lease_to(owner);
        Ok(())
    }

    fn lease_to(&mut self, owner: TurnOwner) {
        self.snapshot.record.state.open_turn = Some(match owner {
            TurnOwner::Nobody => Lease::Detached,
            _ => Lease::Node(self.history().ancestry.store().node()),
        });
        self.owner = Some(owner);
    }

    /// Ends the open turn, if there is one.
    pub async fn close_turn(
        &mut self,
        status: TurnStatus,
        error: Option<&TurnError>,
    ) -> Result<()> {
        self.end_turn(EntryKind::TurnClosed { status, timed: true }, error.map(Json::of)).await
    }

    /// Ends a turn that a fork or a checkout cut in two, once its calls have their results.
    pub async fn close_at_cut(&mut self, finished_later: Vec<ThreadItem>) -> Result<()> {
        for call in finished_later {
            self.append_item(call).await?;
        }
        self.close_cut_turn().await
    }

    /// Ends an open turn that a crash, a fork or a checkout cut off.
    pub async fn close_cut_turn(&mut self) -> Result<()> {
        self.end_turn(EntryKind::TurnClosed { status: TurnStatus::Interrupted, timed: false }, None)
            .await
    }

    /// Ends the open turn, if there is one, and has its owner told. The built-in runner's calls
    /// fail, since nobody else would answer for them.
    pub async fn interrupt_turn(&mut self) -> Result<()> {
        self.interrupt_turn_for(None).await
    }

    /// The same, with a cause to give where nobody asked for it.
    pub async fn interrupt_turn_for(&mut self, cause: Option<&str>) -> Result<()> {
        let Some(turn) = self.snapshot.running_turn().cloned() else { return Ok(()) };
        self.keep_partial_reply().await?;
        for call_id in self.thread.unanswered_runner_calls(&turn) {
            let Ok(call) = self.history().find_item(&call_id, Some(&turn)).await else { continue };
            if call.item.is_in_progress() {
                let result = ToolResult::failure(
                    call_id,
                    "The turn was interrupted before the tool answered.",
                );
                self.append_item(call.item.with_result(&result)?).await?;
            }
        }
        self.interrupts = true;
        let error =
            cause.map(|cause| TurnError { message: cause.to_owned(), ..TurnError::default() });
        self.close_turn(TurnStatus::Interrupted, error.as_ref()).await
    }

    /// Interrupts a running turn in a write of its own, so that its subscribers hear it end before
    /// they are dropped.
    pub async fn with_no_running_turn(mut self) -> Result<Self> {
        while self.snapshot.running_turn().is_some() {
            let thread = Arc::clone(&self.thread);
            self.interrupt_turn().await?;
            self.commit().await?;
            self = thread.edit().await?;
        }
        Ok(self)
    }

    async fn end_turn(&mut self, kind: EntryKind, body: Option<Json>) -> Result<()> {
        if self.history().marks.turn_is_open() {
            self.push(kind, body.as_ref()).await?;
        }
        (self.snapshot.record.state.open_turn, self.owner) = (None, None);
        Ok(())
    }

    /// Opens a turn for an item that comes between turns, and says whether it had to.
    pub async fn open_turn_if_none(&mut self) -> Result<bool> {
        let needed = !self.history().marks.turn_is_open();
        if needed {
            self.open_turn(TurnId::generate(), TurnOwner::Nobody).await?;
        }
        Ok(needed)
    }

    pub async fn close_turn_if(&mut self, opened: bool) -> Result<()> {
        if opened { self.close_turn(TurnStatus::Completed, None).await } else { Ok(()) }
    }

    /// Opens the latest turn again if it was interrupted, and gives the entry that had ended it.
    pub async fn reopen_interrupted_turn(&mut self) -> Result<Option<Entry>> {
        if self.history().marks.turn_end == 0 {
            return Ok(None);
        }
        let ending = self.history().ancestry.entry(self.history().marks.turn_end).await?;
        if !matches!(ending.kind, EntryKind::TurnClosed { status: TurnStatus::Interrupted, .. }) {
            return Ok(None);
        }
        self.continue_turn(TurnOwner::Nobody).await?;
        Ok(Some(ending))
    }

    /// Ends a reopened turn as it ended before, at the same time and with the same error.
    pub async fn end_turn_again(&mut self, ending: Entry) -> Result<()> {
        let now_ms = std::mem::replace(&mut self.now_ms, ending.at_ms);
        self.end_turn(ending.kind, ending.body.parse()?).await?;
        self.now_ms = now_ms;
        Ok(())
    }

    /// Records what one model call of the latest turn used, if that was reported.
    pub async fn record_usage(&mut self, last: Option<TokenUsage>) -> Result<()> {
        let Some(last) = last else { return Ok(()) };
        let earlier = self.history().usage().await?;
        let turn = earlier
            .filter(|earlier| earlier.opened == self.history().marks.turn)
            .map_or(last, |earlier| earlier.turn + last);
        let total = earlier.map_or(last, |earlier| earlier.total + last);
        self.push(EntryKind::Usage { last, turn, total }, None).await
    }

    /// Fails unless `expected` is the open turn, which the caller wants to `verb`.
    pub fn expect_running(&self, expected: &TurnId, verb: &str) -> Result<()> {
        match self.snapshot.running_turn() {
            Some(running) if running == expected => Ok(()),
            Some(running) => {
                Err(conflict(format!("expected active turn id `{expected}` but found `{running}`")))
            }
            None => Err(conflict(format!("no active turn to {verb}"))),
        }
    }

    /// Fails unless `turn` is the open turn and `peer` may write to it.
    pub async fn expect_owner(&self, turn: &TurnId, peer: &Peer) -> Result<()> {
        if self.snapshot.running_turn() != Some(turn) {
            let next = match &self.snapshot.last_turn {
                Some(last) if last == turn => "turn/open with its id continues it",
                _ => "record in a new turn",
            };
            let span = self.history().span(self.snapshot.opening_of(turn).await?).await?;
            let how =
                match self.history().turn(&span, TurnItemsView::NotLoaded, false).await?.status {
                    TurnStatus::Interrupted => ", as it was interrupted",
                    _ => "",
                };
            return Err(conflict(format!("turn {turn} has ended{how}; {next}")));
        }
        if self.snapshot.record.state.open_turn == Some(Lease::Detached)
            || self.thread.is_owned_by(peer.id())
        {
            return Ok(());
        }
        Err(conflict(format!("turn {turn} has another owner; turn/open with its id takes it over")))
    }
}
