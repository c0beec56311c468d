//! Making a draft durable, and then known.

use std::sync::Arc;

use super::{Draft, Origin};
use crate::{
    model::ItemBody,
    protocol::Result,
    service::{Caller, Path, live::Committed, news::News},
    store::{Change, Commit, ThreadInfo},
};

const PREVIEW_CHARS: usize = 200;

impl Draft {
    /// Stores the draft, tells whoever should hear of it, and returns the thread as it now is.
    ///
    /// The future must be polled to its end: once the store has the write, only this tells the
    /// thread's subscribers.
    pub async fn commit(mut self) -> Result<Path> {
        let news = self.store(false).await?;
        self.publish(news);
        Ok(self.path)
    }

    /// [`commit`](Self::commit) as a handler's last act. The reply goes out before the news.
    pub async fn commit_for(self, caller: &Caller) -> Result<Path> {
        self.commit_joining(caller, false, |_| ()).await
    }

    /// [`commit_for`](Self::commit_for), with `join` run under the lock once the reply has its
    /// place: before the news if the caller `hears_it`, and otherwise after.
    pub async fn commit_joining(
        mut self,
        caller: &Caller,
        hears_it: bool,
        join: impl Fn(&Self),
    ) -> Result<Path> {
        let news = self.store(hears_it).await?;
        caller.reply_next();
        if hears_it {
            join(&self);
        }
        self.publish(news);
        if !hears_it {
            join(&self);
        }
        Ok(self.path)
    }

    fn publish(&mut self, news: Option<Vec<News>>) {
        let Some(news) = news else { return };
        let (started, owner, interrupts) =
            (self.origin.started(), self.owner.take(), self.interrupts);
        self.live.publish(Committed { path: self.path.clone(), news, started, owner, interrupts });
    }

    /// Writes to the store, if there is anything to write.
    async fn store(&mut self, has_new_listener: bool) -> Result<Option<Vec<News>>> {
        self.update_record().await?;
        let (before, source) = match &self.origin {
            Origin::Stored(before) if *before == self.record => return Ok(None),
            Origin::Stored(before) => (Some(before.clone()), None),
            Origin::New { source, .. } => (None, *source),
        };
        let first = self.seq() + 1 - self.changes.len() as u64;
        let numbered: Vec<_> = (first..).zip(self.changes.iter().cloned()).collect();
        let news = self.live.news(&self.path, &numbered, has_new_listener).await?;
        if self.changes.iter().any(|change| matches!(change, Change::Redacted { .. })) {
            self.path.window = Default::default();
        }

        let staged = self.path.history.trail.take_staged();
        let commit = Commit {
            before,
            after: self.record.clone(),
            started: self.origin.started(),
            source,
            lanes: staged.lanes.into_iter().collect(),
            entries: staged.entries.into_iter().collect(),
            redacted: staged.rewritten.into_iter().collect(),
            changes: std::mem::take(&mut self.changes),
        };
        self.trail.store().commit(commit).await.inspect_err(|_| self.live.doubt())?;
        Ok(Some(news))
    }

    /// Brings the record in line with the path.
    async fn update_record(&mut self) -> Result<()> {
        let (head, turn_count, changed) =
            (self.head(), self.marks.turn_count, !self.changes.is_empty());
        let state = &mut self.path.record.state;
        let first_message_is_new = self.path.history.marks.first_user_message > state.head.depth;
        (state.head, state.turn_count) = (head, turn_count);
        if changed {
            state.updated_at_ms = state.updated_at_ms.max(self.now_ms);
        }
        if self.moved || first_message_is_new || matches!(self.origin, Origin::New { .. }) {
            let preview = self.preview().await?;
            if preview != self.record.info.preview {
                self.info_mut().preview = preview;
            }
        }
        let (settings, info) = (Arc::clone(&self.settings), &self.record.info);
        let ThreadInfo { cwd, model, model_provider, effort, .. } = &**info;
        if (cwd, model, model_provider, effort)
            != (&settings.cwd, &settings.model, &settings.model_provider, &settings.effort)
        {
            let info = self.info_mut();
            (info.cwd, info.model) = (settings.cwd.clone(), settings.model.clone());
            (info.model_provider, info.effort) =
                (settings.model_provider.clone(), settings.effort.clone());
        }
        Ok(())
    }
}

impl Path {
    /// The start of the first user message.
    pub async fn preview(&self) -> Result<String> {
        let items = self.items_at(self.marks.first_user_message).await?;
        let text = items.iter().find_map(|found| match found.item.body() {
            ItemBody::UserMessage(message) => Some(message.text()),
            _ => None,
        });
        Ok(text.map(|text| preview_of(&text)).unwrap_or_default())
    }
}

pub(crate) fn preview_of(text: &str) -> String {
    text.trim().chars().take(PREVIEW_CHARS).collect()
}
