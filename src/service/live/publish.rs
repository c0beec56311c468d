//! Making a durable change known: the new snapshot and its news take effect together.

use std::sync::Arc;

use super::{ActiveTurn, Live, Owner, State};
use crate::{
    model::{Json, Seq, ThreadStatus},
    protocol::*,
    service::{
        Notice, Path, describe,
        news::{News, Reporter},
    },
    store::{Change, ItemRole, Lease, ThreadRecord},
};

/// What a commit did.
pub(in crate::service) struct Committed {
    pub path: Path,
    pub news: Vec<News>,
    /// Set if it created the thread.
    pub started: Option<ThreadStartReason>,
    /// Set if it opened or took over the turn that is now open.
    pub owner: Option<Owner>,
    pub interrupts: bool,
}

impl Live {
    /// The news of `changes`, less what nobody would hear. The caller holds the write lock.
    pub(in crate::service) async fn news(
        &self,
        path: &Path,
        changes: &[(Seq, Change)],
        has_new_listener: bool,
    ) -> Result<Vec<News>> {
        // What is remembered of a stream must learn of the items that finish.
        let heard = has_new_listener || {
            let state = self.state.lock();
            !state.subscribers.is_empty()
                || state.turn.as_ref().is_some_and(|turn| !turn.stream.is_empty())
        };
        let mut reporter = self.reporter(path);
        let mut news = Vec::new();
        for (seq, change) in
            changes.iter().filter(|(_, change)| heard || !matches!(change, Change::Added { .. }))
        {
            news.push(reporter.report(*seq, change).await?);
            if matches!(change, Change::Reverted | Change::CheckedOut) {
                news.push(News::Global(Notice::new(&ThreadTreeChangedNotification {
                    thread_id: self.id,
                })));
            }
            if matches!(change, Change::Redacted { .. })
                && let Some(turn) = &mut self.state.lock().turn
            {
                turn.stream = Default::default();
            }
        }
        Ok(news)
    }

    pub(super) fn reporter<'a>(&self, path: &'a Path) -> Reporter<'a> {
        Reporter { path, status: self.status(), ephemeral: self.ephemeral, last: None }
    }

    pub(in crate::service) fn publish(&self, committed: Committed) {
        let Committed { path, news, started, owner, interrupts } = committed;
        let mut state = self.state.lock();
        let turn_ends = owner.is_some()
            || state.turn.as_ref().is_some_and(|turn| path.running_turn() != Some(&turn.id));
        if turn_ends {
            self.withdraw_asks(&mut state);
        }
        if let Some(reason) = started {
            let thread = describe(&path.record, state.status.clone(), self.ephemeral);
            self.hub.broadcast(&Notice::new(&ThreadStartedNotification {
                thread,
                reason,
                seq: path.seq(),
            }));
        }
        let last_turn_news = news.iter().rposition(|news| matches!(news, News::Turn(..)));
        for (index, news) in news.into_iter().enumerate() {
            self.tell(&mut state, news, Some(index) == last_turn_news);
        }
        if turn_ends {
            if let Some(ended) = state.turn.take() {
                ended.dismiss_owner(self.id, &self.hub, interrupts);
            }
            state.turn = path
                .running_turn()
                .zip(owner)
                .map(|(id, owner)| ActiveTurn::new(id.clone(), owner));
        }
        self.settle_status(&mut state, &path);
        if !self.ephemeral {
            self.hub.list_changed(|| describe(&path.record, state.status.clone(), false));
            self.hub.note_commit();
        }
        (state.path, state.in_doubt) = (Some(path), false);
    }

    fn tell(&self, state: &mut State, news: News, status_lasts: bool) {
        match news {
            News::Local(notice) => state.send(&notice),
            News::Global(notice) => self.hub.broadcast(&notice),
            News::Turn(status, notices) => {
                if status_lasts {
                    self.set_status(state, status);
                } else if status != state.status {
                    // One that is over within the same write is of use to subscribers alone.
                    state.send(&self.status_notice(status.clone()));
                    state.status = status;
                }
                notices.iter().for_each(|notice| state.send(notice));
            }
            News::Item { id, started, stored, open } => {
                let stream = state.turn.as_mut().map(|turn| &mut turn.stream);
                let was_streamed = stream
                    .is_some_and(|stream| stream.stored(&id, started.as_ref().filter(|_| open)));
                if let Some(started) = started.filter(|_| !open && !was_streamed) {
                    state.send(&started);
                }
                state.send(&stored);
            }
        }
    }

    /// Tells the status that the path implies, if the news has not.
    fn settle_status(&self, state: &mut State, path: &Path) {
        let is_active = matches!(state.status, ThreadStatus::Active { .. });
        match path.running_turn() {
            Some(_) if !is_active => {
                self.set_status(state, ThreadStatus::Active { active_flags: Vec::new() })
            }
            None if is_active => self.set_status(state, ThreadStatus::Idle),
            _ => {}
        }
    }

    pub(super) fn set_status(&self, state: &mut State, status: ThreadStatus) {
        if status != state.status {
            self.hub.broadcast(&self.status_notice(status.clone()));
            state.status = status;
        }
    }

    fn status_notice(&self, status: ThreadStatus) -> Notice {
        Notice::new(&ThreadStatusChangedNotification { thread_id: self.id, status })
    }

    /// Publishes what another server wrote since `known`.
    pub(super) async fn publish_foreign(
        &self,
        known: Option<Path>,
        record: ThreadRecord,
    ) -> Result<()> {
        let mut path = Path::load(Arc::clone(&self.store), record).await?;
        let after = known.as_ref().map_or(path.seq(), Path::seq);
        let missed = usize::try_from(path.seq().saturating_sub(after)).unwrap_or(usize::MAX);
        let changes = self.store.changes(self.id, after, missed).await?;
        if let Some(known) = known.filter(|_| {
            !changes.iter().any(|(_, change)| matches!(change, Change::Redacted { .. }))
        }) {
            path.window = known.window;
        }
        let news = self.news(&path, &changes, false).await?;
        let lease = path.record.state.open_turn;
        let is_run_here = lease == Some(Lease::Node(self.store.node()));
        let steers = if is_run_here { steers(&path, &changes).await? } else { Vec::new() };
        let was_archived = path.record.info.archived
            && changes.iter().any(|(_, change)| *change == Change::Archived);
        let owner = {
            let mut state = self.state.lock();
            if !is_run_here
                && state.turn.as_ref().is_some_and(|turn| !matches!(turn.owner, Owner::Nobody))
            {
                self.withdraw_asks(&mut state);
                state.turn.take().inspect(|lost| lost.dismiss_owner(self.id, &self.hub, true));
            }
            let is_known = state.turn.as_ref().map(|turn| &turn.id) == path.running_turn();
            (lease == Some(Lease::Detached) && !is_known).then_some(Owner::Nobody)
        };
        self.publish(Committed { path, news, started: None, owner, interrupts: true });
        steers.into_iter().for_each(|input| self.steer(input));
        if was_archived {
            self.unload();
        }
        Ok(())
    }

    /// Tells everyone that the thread is gone, and forgets it.
    pub(in crate::service) fn publish_deletion(&self, seq: Seq) {
        let mut state = self.state.lock();
        self.withdraw_asks(&mut state);
        if let Some(turn) = state.turn.take() {
            turn.dismiss_owner(self.id, &self.hub, true);
        }
        state.path = None;
        state.subscribers.clear();
        self.set_status(&mut state, ThreadStatus::NotLoaded);
        self.hub.broadcast(&Notice::new(&ThreadDeletedNotification { thread_id: self.id, seq }));
        self.hub.note_commit();
    }
}

/// The input of each user's message among `changes`. In a turn that is run here, another server
/// stores one only to steer.
async fn steers(path: &Path, changes: &[(Seq, Change)]) -> Result<Vec<Vec<Json>>> {
    #[derive(serde::Deserialize)]
    struct Said {
        content: Vec<Json>,
    }

    let mut steers = Vec::new();
    for (_, change) in changes {
        let &Change::Added { depth, part: 0, .. } = change else { continue };
        if (path.marks.turn..=path.depth()).contains(&depth) {
            let entry = path.trail.entry(depth).await?;
            if entry.items().iter().any(|item| item.role == ItemRole::UserMessage) {
                steers.extend(entry.body.parse().ok().map(|Said { content }| content));
            }
        }
    }
    Ok(steers)
}
