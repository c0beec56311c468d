//! Applying the events of an import. An export's events give one entry each, as they came.

mod commands;

use super::{Basis, Draft, Repeats};
use crate::{
    model::*,
    protocol::{Error, ErrorKind, Result, ThreadChange, ThreadEvent},
    service::{
        error::{conflict, invalid},
        history::{Annotation, ExactCut, Found, Incoming, ThreadSnapshot},
        thread::loaded::TurnOwner,
    },
    store::{Change, EntryKind, Key, Lease, MessageHead},
};

impl Draft {
    pub async fn replay(&mut self, ThreadEvent { at_ms, change }: ThreadEvent) -> Result<()> {
        self.set_time(at_ms);
        match change {
            ThreadChange::Settings(settings) => self.set_settings(*settings).await,
            ThreadChange::Goal(goal) => self.set_goal(goal.as_ref()).await,
            ThreadChange::TurnStarted { turn_id } => self.start_turn(turn_id).await,
            ThreadChange::TurnEnded { turn_id, status, error, cut_off } => {
                self.conclude(&turn_id, status, error.as_ref(), cut_off).await
            }
            ThreadChange::Item(item) => self.replay_item(item).await,
            ThreadChange::CommandUpdated { item_id, status, exit_code, output } => {
                self.update_command(&item_id, status, exit_code, output).await
            }
            ThreadChange::Injected(item) => {
                self.inject(vec![Incoming::Item { item, named: false }]).await
            }
            ThreadChange::Message { format, message, model, item_ids, injected } => {
                self.replay_message(Message { format, json: message, model }, item_ids, injected)
                    .await
            }
            ThreadChange::Usage { turn_id, turn, last } => {
                self.set_usage(&turn_id, turn, last).await
            }
            ThreadChange::Compacted { item, kept, cut } => {
                self.replay_compaction(item, &kept, cut).await
            }
            ThreadChange::Annotated { item_id, turn_id, pinned, label } => {
                let Some(found) = self.on_path(&item_id, turn_id.as_ref()).await? else {
                    return Ok(());
                };
                let was_pinned =
                    self.history().annotation(found.spot.depth, &item_id).await?.pinned;
                let annotation = Annotation { pinned: pinned.unwrap_or(was_pinned), label };
                self.annotate(found.spot.depth, &item_id, &annotation).await
            }
            ThreadChange::HeadMoved { item_id: None } => {
                self.move_head(self.history().up_to(1).await?, Change::CheckedOut).await
            }
            ThreadChange::HeadMoved { item_id: Some(id) } => {
                let (found, branch) = self.snapshot.find_item_anywhere(&id, None).await?;
                self.move_head(branch.through_message(found.spot.depth).await?, Change::CheckedOut)
                    .await
            }
            ThreadChange::Rewound { entries } => self.rewind(entries).await,
        }
    }

    /// Fails unless the last batch reached the expected cursor, and nobody is at work in the thread.
    pub fn expect_import(&self, reached: Option<&str>, expected: Option<&str>) -> Result<()> {
        let id = self.id();
        if reached != expected {
            return Err(conflict(format!(
                "thread {id} is not at `expectedCursor`; ask for its cursor, and go on from there"
            )));
        }
        match self.snapshot.record.state.open_turn {
            Some(Lease::Node(_)) => Err(Error::new(
                ErrorKind::Busy,
                format!("thread {id} has a running turn; import it again once that has ended"),
            )),
            _ => Ok(()),
        }
    }

    /// Ends a batch whose latest event was at `newest_ms`.
    pub fn end_batch(&mut self, newest_ms: i64) {
        if matches!(self.basis, Basis::New { .. }) {
            self.start_log_here();
        } else if self.changes.is_empty() {
            // The cursor is a durable change too, and two servers must not both move it.
            self.log(Change::MetadataUpdated);
        }
        self.snapshot.record.state.updated_at_ms = newest_ms;
        self.set_time(newest_ms);
    }

    async fn start_turn(&mut self, id: TurnId) -> Result<()> {
        if self.snapshot.last_turn.as_ref() == Some(&id) {
            return self.continue_turn(TurnOwner::Nobody).await;
        }
        self.close_cut_turn().await?;
        // The source goes on with a turn that the thread has since gone past.
        let is_taken = self.history().find_turn(&id).await?.is_some();
        self.open_turn(if is_taken { TurnId::generate() } else { id }, TurnOwner::Nobody).await
    }

    async fn conclude(
        &mut self,
        id: &TurnId,
        status: TurnStatus,
        error: Option<&TurnError>,
        cut_off: bool,
    ) -> Result<()> {
        if status == TurnStatus::InProgress {
            return Err(invalid("a turn cannot end with the status `inProgress`"));
        }
        if !self.history().marks.turn_is_open() {
            if self.snapshot.last_turn.as_ref() != Some(id) {
                return Ok(());
            }
            let closing = self.history().ancestry.entry(self.history().marks.turn_end).await?;
            if matches!(closing.kind, EntryKind::TurnClosed { status: was, timed } if was == status && (!timed || closing.at_ms == self.now_ms))
            {
                return Ok(());
            }
            self.continue_turn(TurnOwner::Nobody).await?;
        }
        if cut_off { self.close_cut_turn().await } else { self.close_turn(status, error).await }
    }

    async fn replay_message(
        &mut self,
        message: Message,
        ids: Vec<ItemId>,
        injected: bool,
    ) -> Result<()> {
        if message.format == Format::Items {
            return Err(invalid(
                "a message's `format` is a provider's; a typed item is an `item` event",
            ));
        }
        if !injected && !self.history().marks.turn_is_open() {
            return Err(invalid("a message needs an open turn; send `turnStarted` first"));
        }
        let (mut head, json) =
            self.head_for(Incoming::from_export(message, &ids)?, Repeats::AreNew).await?;
        for (item, id) in head.items.iter_mut().zip(ids).filter(|(item, _)| item.finishes.is_none())
        {
            item.id = id;
        }
        self.push(EntryKind::Message(MessageHead { injected, ..head }), Some(&json)).await
    }

    async fn set_usage(
        &mut self,
        id: &TurnId,
        turn: TokenUsage,
        last: Option<TokenUsage>,
    ) -> Result<()> {
        let earlier = self.history().usage().await?;
        let so_far = earlier
            .filter(|earlier| earlier.opened == self.history().marks.turn)
            .map(|earlier| earlier.turn);
        if last.is_none() && (so_far == Some(turn) || self.snapshot.last_turn.as_ref() != Some(id))
        {
            return Ok(());
        }
        let total = earlier.map(|earlier| earlier.total).unwrap_or_default()
            - so_far.unwrap_or_default()
            + turn;
        self.push(EntryKind::Usage { last: last.unwrap_or_default(), turn, total }, None).await
    }

    async fn replay_compaction(
        &mut self,
        item: ThreadItem,
        kept: &[ItemId],
        exact: Option<Json>,
    ) -> Result<()> {
        let ItemBody::ContextCompaction(compaction) = item.body() else {
            return Err(invalid("a compaction's item has the type `contextCompaction`"));
        };
        let depth = self.history().depth() + 1;
        if let Some(exact) = exact
            .map(|json| json.parse::<ExactCut>())
            .transpose()?
            .filter(|exact| exact.depth == depth)
        {
            return self.compact(item, exact.cut).await;
        }
        let mut cut = Cut { from: depth, ..Cut::default() };
        if let Some(first) = &compaction.first_kept_item_id
            && let Some(found) = self.on_path(first, None).await?
        {
            cut.from = found.spot.depth;
        }
        for id in kept {
            cut.kept.extend(
                self.history()
                    .ancestry
                    .find(Key::item(id), None)
                    .await?
                    .into_iter()
                    .filter(|depth| *depth < cut.from),
            );
        }
        cut.kept.sort_unstable();
        cut.kept.dedup();
        self.compact(item, cut).await
    }

    async fn on_path(&self, id: &ItemId, turn: Option<&TurnId>) -> Result<Option<Found>> {
        match self.history().find_item(id, turn).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    async fn rewind(&mut self, depth: Depth) -> Result<()> {
        if !(1..=self.history().depth()).contains(&depth) {
            return Err(invalid(format!(
                "cannot rewind to entry {depth} of a path that has {}",
                self.history().depth()
            )));
        }
        let moved =
            ThreadSnapshot::over(self.snapshot.record.clone(), self.history().up_to(depth).await?)
                .await?;
        self.snapshot = ThreadSnapshot { window: self.snapshot.window.clone(), ..moved };
        let is_open = self.history().marks.turn_is_open();
        self.snapshot.record.state.open_turn = is_open.then_some(Lease::Detached);
        (self.owner, self.moved) = (is_open.then_some(TurnOwner::Nobody), true);
        if self.record().info.redactions.depth > depth {
            self.info_mut().redactions.depth = depth;
        }
        self.log(Change::CheckedOut);
        Ok(())
    }
}
