//! Subscribing to a thread. It takes a draft for its lock, so that no change can slip between a
//! snapshot and a subscription.

use std::sync::Arc;

use super::Draft;
use crate::{
    model::{Seq, Settings, Thread},
    protocol::Result,
    service::connections::{Caller, Notice, Peer},
};

/// A client that has missed more than this reads the thread anew.
const REPLAY_CHANGES: usize = 20_000;
const REPLAY_BYTES: usize = 32 << 20;

impl Draft {
    pub fn subscribe(&self, peer: &Arc<Peer>) {
        self.thread.subscribe(peer);
    }

    /// The notifications of the changes after `after`, unless there are too many or `after` is
    /// not a `seq` that the thread has had.
    pub async fn missed(&self, after: Seq) -> Result<Option<Vec<Notice>>> {
        let count = self.seq().checked_sub(after).and_then(|count| usize::try_from(count).ok());
        let Some(count) = count.filter(|count| *count <= REPLAY_CHANGES) else { return Ok(None) };
        let changes = self.history().ancestry.store().changes(self.id(), after, count).await?;
        if changes.len() < count {
            return Ok(None);
        }
        let (mut reporter, mut notices, mut bytes) =
            (self.thread.reporter(&self.snapshot), Vec::new(), 0);
        for (seq, change) in &changes {
            for notice in reporter.report(*seq, change).await?.notices() {
                bytes += notice.size();
                notices.push(notice.clone());
            }
            if bytes > REPLAY_BYTES {
                return Ok(None);
            }
        }
        Ok(Some(notices))
    }

    /// Commits the draft and subscribes the caller, as the last act of a start or a fork. Gives the
    /// thread and its settings as the caller sees them.
    pub async fn commit_and_subscribe(
        self,
        caller: &Caller,
        with_turns: bool,
    ) -> Result<(Thread, Settings)> {
        let loaded = Arc::clone(&self.thread);
        loaded.mark_loaded();
        let extended = caller.peer().extended_items();
        let turns = if with_turns { self.history().all_turns(extended).await? } else { Vec::new() };
        let snapshot =
            self.commit_joining(caller, false, |draft| draft.subscribe(caller.peer())).await?;
        let settings = caller.config().effective(&snapshot.settings);
        Ok((Thread { turns, ..loaded.describe(&snapshot) }, settings))
    }
}
