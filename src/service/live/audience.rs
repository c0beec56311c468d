//! Subscribers: joining, catching up and leaving.

use std::{sync::Arc, time::Instant};

use super::{Live, State};
use crate::{
    model::{Seq, ThreadStatus},
    protocol::{Result, ThreadClosedNotification},
    service::{Draft, Notice, Peer, PeerId},
};

/// A client that has missed more than this reads the thread anew.
const REPLAY_CHANGES: usize = 20_000;
const REPLAY_BYTES: usize = 32 << 20;

impl State {
    pub(super) fn send(&self, notice: &Notice) {
        for subscriber in &self.subscribers {
            subscriber.send(notice);
        }
    }
}

impl Live {
    /// Sends a notification that is no durable change to the subscribers.
    pub fn send(&self, notice: &Notice) {
        self.state.lock().send(notice);
    }

    /// Counts the thread as loaded. A new thread is so from its start, and nobody is told.
    pub(in crate::service) fn mark_loaded(&self) {
        let mut state = self.state.lock();
        match (&state.status, &state.path) {
            (ThreadStatus::NotLoaded, None) => state.status = ThreadStatus::Idle,
            (ThreadStatus::NotLoaded, Some(_)) => self.set_status(&mut state, ThreadStatus::Idle),
            _ => {}
        }
    }

    pub(in crate::service) fn mark_unloaded(&self) {
        self.set_status(&mut self.state.lock(), ThreadStatus::NotLoaded);
    }

    /// Drops the subscribers, and counts the thread as not loaded.
    pub(in crate::service) fn unload(&self) {
        self.state.lock().subscribers.clear();
        self.mark_unloaded();
    }

    /// Says that the thread has left memory for want of use.
    pub(in crate::service) fn close(&self) {
        if self.snapshot().is_some()
            && matches!(self.status(), ThreadStatus::Idle | ThreadStatus::SystemError)
        {
            self.unload();
            self.hub.broadcast(&Notice::new(&ThreadClosedNotification { thread_id: self.id }));
        }
    }

    /// Returns whether the peer was subscribed.
    pub(in crate::service) fn unsubscribe(&self, peer: PeerId) -> bool {
        let mut state = self.state.lock();
        let Some(index) = state.subscribers.iter().position(|subscriber| subscriber.id() == peer)
        else {
            return false;
        };
        state.subscribers.remove(index);
        state.last_used = Instant::now();
        true
    }
}

/// These take a draft for its lock: no change can slip between a snapshot and a subscription.
impl Draft {
    /// Subscribes the peer, and sends it the text streamed so far and the questions still open.
    pub fn subscribe(&self, peer: &Arc<Peer>) {
        let mut state = self.live().state.lock();
        if state.subscribers.iter().any(|subscriber| subscriber.id() == peer.id()) {
            return;
        }
        state.subscribers.push(Arc::clone(peer));
        if let Some(turn) = &mut state.turn {
            turn.stream.so_far().for_each(|notice| peer.send(&notice));
            turn.asks.iter_mut().for_each(|ask| ask.put_to(peer));
        }
    }

    /// The notifications of the changes after `after`, unless there are too many or `after` is
    /// not a `seq` that the thread has had.
    pub async fn missed(&self, after: Seq) -> Result<Option<Vec<Notice>>> {
        let count = self.seq().checked_sub(after).and_then(|count| usize::try_from(count).ok());
        let Some(count) = count.filter(|count| *count <= REPLAY_CHANGES) else { return Ok(None) };
        let changes = self.trail.store().changes(self.id(), after, count).await?;
        if changes.len() < count {
            return Ok(None);
        }
        let (mut reporter, mut notices, mut bytes) = (self.live().reporter(self), Vec::new(), 0);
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
}
