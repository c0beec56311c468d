//! Making a draft durable, and then known.

use std::{sync::Arc, time::Instant};

use super::{Basis, Draft};
use crate::{
    model::{Seq, now_ms},
    protocol::Result,
    service::{
        connections::Caller,
        history::ThreadSnapshot,
        thread::{events::Event, info::check_listed, loaded::Committed},
    },
    store::{Change, Commit, ThreadInfo},
};

impl Draft {
    /// Stores the draft, tells whoever should hear of it, and returns the thread as it now is.
    ///
    /// The future must be polled to its end: once the store has the write, only this tells the
    /// thread's subscribers.
    pub async fn commit(mut self) -> Result<ThreadSnapshot> {
        let events = self.store(false).await?;
        self.publish(events);
        Ok(self.snapshot)
    }

    /// [`commit`](Self::commit) as a handler's last act. The reply goes out before the events.
    pub async fn commit_for(self, caller: &Caller) -> Result<ThreadSnapshot> {
        self.commit_joining(caller, false, |_| ()).await
    }

    /// [`commit_for`](Self::commit_for), with `join` run under the lock once the reply has its
    /// place: before the events if the caller `hears_it`, and otherwise after.
    pub async fn commit_joining(
        mut self,
        caller: &Caller,
        hears_it: bool,
        join: impl Fn(&Self),
    ) -> Result<ThreadSnapshot> {
        let events = self.store(hears_it).await?;
        caller.reply_next();
        if hears_it {
            join(&self);
        }
        self.publish(events);
        if !hears_it {
            join(&self);
        }
        Ok(self.snapshot)
    }

    fn publish(&mut self, events: Option<Vec<(Seq, Event)>>) {
        let Some(events) = events else { return };
        let (started, owner, interrupts) =
            (self.basis.started(), self.owner.take(), self.interrupts);
        self.thread.publish(Committed {
            snapshot: self.snapshot.clone(),
            events,
            started,
            owner,
            interrupts,
        });
    }

    /// Writes to the store, if there is anything to write.
    async fn store(&mut self, has_new_listener: bool) -> Result<Option<Vec<(Seq, Event)>>> {
        self.update_record().await?;
        let (before, source) = match &self.basis {
            Basis::Stored(before) if *before == self.snapshot.record => return Ok(None),
            Basis::Stored(before) => (Some(before.clone()), None),
            Basis::New { source, .. } => (None, source.as_ref().map(|source| source.id)),
        };
        let first = self.seq() + 1 - self.changes.len() as u64;
        let numbered: Vec<_> = (first..).zip(self.changes.iter().cloned()).collect();
        let events = self.thread.events(&self.snapshot, &numbered, has_new_listener).await?;
        if self.changes.iter().any(Change::is_redaction) {
            self.snapshot.window = Default::default();
        }

        let staged = self.snapshot.history.ancestry.take_staged();
        let commit = Commit {
            before,
            after: self.snapshot.record.clone(),
            started: self.basis.started(),
            source,
            lanes: staged.lanes.into_iter().collect(),
            entries: staged.entries.into_iter().collect(),
            redacted: staged.rewritten.into_iter().collect(),
            changes: std::mem::take(&mut self.changes),
        };
        let began = Instant::now();
        self.history()
            .ancestry
            .store()
            .commit(commit)
            .await
            .inspect_err(|_| self.thread.doubt())?;
        self.thread.note_sync(began.elapsed());
        Ok(Some(events))
    }

    /// Brings the record in line with the path.
    async fn update_record(&mut self) -> Result<()> {
        let (head, turn_count, changed) =
            (self.history().head(), self.history().marks.turn_count, !self.changes.is_empty());
        let is_stale = changed && self.snapshot.is_preview_stale(self.record().state.head.depth);
        let state = &mut self.snapshot.record.state;
        (state.head, state.turn_count) = (head, turn_count);
        if changed || matches!(self.basis, Basis::New { .. }) {
            // A time that is still to come was taken from a wrong clock.
            state.updated_at_ms = state.updated_at_ms.max(self.now_ms).min(now_ms());
        }
        if self.moved || is_stale || matches!(self.basis, Basis::New { .. }) {
            let preview = self.snapshot.preview().await?;
            if preview != self.snapshot.record.info.preview {
                self.info_mut().preview = preview;
            }
        }
        let (settings, info) = (Arc::clone(&self.snapshot.settings), &self.snapshot.record.info);
        let ThreadInfo { cwd, model, model_provider, effort, .. } = &**info;
        if (cwd, model, model_provider, effort)
            != (&settings.cwd, &settings.model, &settings.model_provider, &settings.effort)
        {
            let info = self.info_mut();
            (info.cwd, info.model) = (settings.cwd.clone(), settings.model.clone());
            (info.model_provider, info.effort) =
                (settings.model_provider.clone(), settings.effort.clone());
        }
        let before = match &self.basis {
            // Older settings come back as they were.
            _ if self.moved => return Ok(()),
            Basis::Stored(before) => Some(&*before.info),
            Basis::New { source, .. } => source.as_deref(),
        };
        check_listed(before, &self.snapshot.record.info)
    }
}
