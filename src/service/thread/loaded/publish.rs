//! Making a durable change known: the new snapshot and its events take effect together.

use std::sync::Arc;

use super::{ActiveTurn, LoadedThread, State, TurnOwner};
use crate::{
    model::{Json, Seq, ThreadStartReason, ThreadStatus},
    protocol::{
        Result, ThreadDeletedNotification, ThreadStatusChangedNotification,
        ThreadTreeChangedNotification,
    },
    service::{
        connections::Notice,
        history::{History, ThreadSnapshot, describe_whole},
        thread::events::{Event, Reporter},
    },
    store::{Ancestry, Change, ItemRole, Lease, ThreadRecord},
};

/// What a commit did.
pub(crate) struct Committed {
    pub snapshot: ThreadSnapshot,
    pub events: Vec<(Seq, Event)>,
    /// Set if it created the thread.
    pub started: Option<ThreadStartReason>,
    /// Set if it opened or took over the turn that is now open.
    pub owner: Option<TurnOwner>,
    pub interrupts: bool,
}

impl LoadedThread {
    /// The events of `changes`, less what nobody would hear. The caller holds the write lock.
    pub async fn events(
        &self,
        snapshot: &ThreadSnapshot,
        changes: &[(Seq, Change)],
        has_new_listener: bool,
    ) -> Result<Vec<(Seq, Event)>> {
        // What is remembered of a stream must learn of the items that finish.
        let heard = has_new_listener || {
            let state = self.state.lock();
            !state.subscribers.is_empty()
                || !state.early.is_empty()
                || state.turn.as_ref().is_some_and(|turn| !turn.stream.is_empty())
        };
        let mut reporter = self.reporter(snapshot);
        let mut events = Vec::new();
        for (seq, change) in
            changes.iter().filter(|(_, change)| heard || !matches!(change, Change::Added { .. }))
        {
            events.push((*seq, reporter.report(*seq, change).await?));
            if matches!(change, Change::Reverted | Change::CheckedOut) {
                let changed = Notice::new(&ThreadTreeChangedNotification { thread_id: self.id });
                events.push((*seq, Event::Global(changed)));
            }
            if change.is_redaction()
                && let Some(turn) = &mut self.state.lock().turn
            {
                turn.stream = Default::default();
            }
        }
        Ok(events)
    }

    pub fn reporter<'a>(&self, snapshot: &'a ThreadSnapshot) -> Reporter<'a> {
        Reporter { snapshot, status: self.status(), ephemeral: self.ephemeral, last: None }
    }

    pub fn publish(&self, committed: Committed) {
        let Committed { snapshot, events, started, owner, interrupts } = committed;
        let mut state = self.state.lock();
        let turn_ends = |state: &State| {
            owner.is_some()
                || state.turn.as_ref().is_some_and(|turn| snapshot.running_turn() != Some(&turn.id))
        };
        if turn_ends(&state) {
            self.withdraw_requests(&mut state);
        }
        if let Some(reason) = started {
            let thread = describe_whole(&snapshot.record, state.status.clone(), self.ephemeral);
            self.hub.announce(thread, reason);
        }
        let last_turn_event =
            events.iter().rposition(|(_, event)| matches!(event, Event::Turn(..)));
        for (index, (seq, event)) in events.into_iter().enumerate() {
            state.release_early(seq);
            self.tell(&mut state, event, Some(index) == last_turn_event);
        }
        if turn_ends(&state) {
            if let Some(ended) = state.turn.take() {
                ended.dismiss_owner(self.id, &self.hub, interrupts);
            }
            state.turn = snapshot
                .running_turn()
                .zip(owner)
                .map(|(id, owner)| ActiveTurn::new(id.clone(), owner));
        }
        self.settle_status(&mut state, &snapshot);
        if !self.ephemeral {
            self.hub.list_changed(|| describe_whole(&snapshot.record, state.status.clone(), false));
            self.hub.note_commit();
        }
        let next = snapshot.seq() + 1;
        (state.snapshot, state.in_doubt) = (Some(snapshot), false);
        state.release_early(next);
    }

    fn tell(&self, state: &mut State, event: Event, status_lasts: bool) {
        match event {
            Event::Local(notice) => state.send(&notice),
            Event::Global(notice) => self.broadcast(&notice),
            Event::Turn(status, notices) => {
                if status_lasts {
                    self.set_status(state, status);
                } else if status != state.status {
                    // One that is over within the same write is of use to subscribers alone.
                    state.send(&self.status_notice(status.clone()));
                    state.status = status;
                }
                notices.iter().for_each(|notice| state.send(notice));
            }
            Event::Item { id, started, stored, open } => {
                let stream = state.turn.as_mut().map(|turn| &mut turn.stream);
                let was_streamed = stream
                    .is_some_and(|stream| stream.restart(&id, started.as_ref().filter(|_| open)));
                if let Some(started) = started.filter(|_| !open && !was_streamed) {
                    state.send(&started);
                }
                state.send(&stored);
            }
        }
    }

    /// Tells the status that the path implies, if the events have not.
    fn settle_status(&self, state: &mut State, snapshot: &ThreadSnapshot) {
        let is_active = matches!(state.status, ThreadStatus::Active { .. });
        match snapshot.running_turn() {
            Some(_) if !is_active => {
                self.set_status(state, ThreadStatus::Active { active_flags: Vec::new() })
            }
            None if is_active => self.set_status(state, ThreadStatus::Idle),
            _ => {}
        }
    }

    pub(super) fn set_status(&self, state: &mut State, status: ThreadStatus) {
        if status != state.status {
            self.broadcast(&self.status_notice(status.clone()));
            state.status = status;
        }
    }

    fn status_notice(&self, status: ThreadStatus) -> Notice {
        Notice::new(&ThreadStatusChangedNotification { thread_id: self.id, status })
    }

    /// Publishes what another server wrote since `known`.
    pub(super) async fn publish_foreign(
        &self,
        known: Option<ThreadSnapshot>,
        record: ThreadRecord,
    ) -> Result<()> {
        let after = known.as_ref().map_or(record.state.seq, ThreadSnapshot::seq);
        let missed = usize::try_from(record.state.seq.saturating_sub(after)).unwrap_or(usize::MAX);
        let changes = self.store.changes(self.id, after, missed).await?;
        let mut ancestry = Ancestry::new(Arc::clone(&self.store), self.family, record.state.head);
        if !changes.is_empty()
            && changes.iter().all(|(_, change)| matches!(change, Change::Added { .. }))
        {
            ancestry.read_ahead(changes.len()).await?;
        }
        let mut snapshot = ThreadSnapshot::over(record, History::load(ancestry).await?).await?;
        if let Some(known) =
            known.filter(|_| !changes.iter().any(|(_, change)| change.is_redaction()))
        {
            snapshot.window = known.window;
        }
        let events = self.events(&snapshot, &changes, false).await?;
        let lease = snapshot.record.state.open_turn;
        let is_run_here = lease == Some(Lease::Node(self.store.node()));
        let steers = if is_run_here { steers(&snapshot, &changes).await? } else { Vec::new() };
        snapshot.history.ancestry.take_staged();
        let was_archived = snapshot.record.info.archived
            && changes.iter().any(|(_, change)| *change == Change::Archived);
        let owner = {
            let mut state = self.state.lock();
            if !is_run_here && state.turn.as_ref().is_some_and(|turn| turn.owner.is_here()) {
                self.withdraw_requests(&mut state);
                state.turn.take().inspect(|lost| lost.dismiss_owner(self.id, &self.hub, true));
            }
            let detached =
                state.turn.as_ref().filter(|turn| matches!(turn.owner, TurnOwner::Nobody));
            let is_known = detached.map(|turn| &turn.id) == snapshot.running_turn();
            (lease == Some(Lease::Detached) && !is_known).then_some(TurnOwner::Nobody)
        };
        self.publish(Committed { snapshot, events, started: None, owner, interrupts: true });
        steers.into_iter().for_each(|input| self.steer(input));
        if was_archived {
            self.unload();
        }
        Ok(())
    }

    /// Tells everyone that the thread is gone, and forgets it.
    pub fn publish_deletion(&self, seq: Seq) {
        let mut state = self.state.lock();
        self.withdraw_requests(&mut state);
        if let Some(turn) = state.turn.take() {
            turn.dismiss_owner(self.id, &self.hub, true);
        }
        state.snapshot = None;
        state.subscribers.clear();
        state.guards.clear();
        self.set_status(&mut state, ThreadStatus::NotLoaded);
        self.broadcast(&Notice::new(&ThreadDeletedNotification { thread_id: self.id, seq }));
        self.hub.note_commit();
    }
}

/// The input of each user's message among `changes`. In a turn that is run here, another server
/// stores one only to steer.
async fn steers(snapshot: &ThreadSnapshot, changes: &[(Seq, Change)]) -> Result<Vec<Vec<Json>>> {
    #[derive(serde::Deserialize)]
    struct Said {
        content: Vec<Json>,
    }

    let mut steers = Vec::new();
    for (_, change) in changes {
        let &Change::Added { depth, part: 0, .. } = change else { continue };
        if (snapshot.history.marks.turn..=snapshot.history.depth()).contains(&depth) {
            let entry = snapshot.history.ancestry.entry(depth).await?;
            if entry.items().iter().any(|item| item.role == ItemRole::UserMessage) {
                steers.extend(entry.body.parse().ok().map(|Said { content }| content));
            }
        }
    }
    Ok(steers)
}
