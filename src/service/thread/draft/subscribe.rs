//! Subscribing to a thread. It takes a draft for its lock, so that no change can slip between a
//! snapshot and a subscription.

use std::sync::Arc;

use super::Draft;
use crate::{
    model::{Depth, Seq, Settings, Thread, Turn},
    protocol::Result,
    service::{
        connections::{Caller, Notice, Peer},
        history::ThreadSnapshot,
    },
};

/// A client that has missed more than this reads the thread anew.
const REPLAY_CHANGES: usize = 20_000;
const REPLAY_BYTES: usize = 32 << 20;

/// A path with fewer entries than this is read sooner than its lock is given up and taken again.
const SHORT_THREAD: Depth = 256;
/// How often a read is tried that too many writes overtake, before the writes are made to wait.
const UNLOCKED_READS: usize = 3;

/// A thread was written to while its turns were read.
pub(crate) struct Overtaken {
    /// The thread that the turns are of.
    pub read: ThreadSnapshot,
    /// The notifications that bring a client up to date from there.
    pub since: Vec<Notice>,
}

impl Draft {
    /// Sends the peer what it has `missed`, and subscribes it.
    pub fn subscribe(&self, peer: &Arc<Peer>, missed: &[Notice]) {
        missed.iter().for_each(|notice| peer.send(notice));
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

    /// Reads every turn. Others may write to a long thread meanwhile, so the draft must have no
    /// changes yet, and a new one is returned.
    pub async fn read_turns(
        mut self,
        extended: bool,
    ) -> Result<(Self, Vec<Turn>, Option<Overtaken>)> {
        for _ in 0..UNLOCKED_READS {
            if self.history().depth() < SHORT_THREAD {
                break;
            }
            let (thread, read) = (Arc::clone(&self.thread), self.snapshot.clone());
            drop(self);
            let turns = read.history.all_turns(extended).await?;
            self = thread.edit().await?;
            if self.seq() == read.seq() {
                return Ok((self, turns, None));
            }
            if let Some(since) = self.missed(read.seq()).await? {
                return Ok((self, turns, Some(Overtaken { read, since })));
            }
        }
        let turns = self.history().all_turns(extended).await?;
        Ok((self, turns, None))
    }

    /// Commits the draft and subscribes the caller, as the last act of a start or a fork. Gives the
    /// thread and its settings as the caller sees them. `with_turns` is [`read_turns`](Self::read_turns).
    pub async fn commit_and_subscribe(
        mut self,
        caller: &Caller,
        with_turns: bool,
    ) -> Result<(Thread, Settings)> {
        let (loaded, peer) = (Arc::clone(&self.thread), caller.peer());
        let (mut turns, mut overtaken) = (Vec::new(), None);
        if with_turns {
            (self, turns, overtaken) = self.read_turns(peer.extended_items()).await?;
        }
        loaded.mark_loaded();
        let (read, since) = overtaken.map(|Overtaken { read, since }| (read, since)).unzip();
        let since = since.unwrap_or_default();
        let committed =
            self.commit_joining(caller, false, |draft| draft.subscribe(peer, &since)).await?;
        let shown = read.unwrap_or(committed);
        Ok((
            Thread { turns, ..loaded.describe(&shown) },
            caller.config().effective(&shown.settings),
        ))
    }
}
