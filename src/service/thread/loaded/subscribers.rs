//! A thread's subscribers: joining and leaving.

use std::{sync::Arc, time::Instant};

use super::{LoadedThread, State};
use crate::{
    model::ThreadStatus,
    protocol::ThreadClosedNotification,
    service::connections::{Notice, Peer, PeerId},
};

impl State {
    pub(super) fn send(&self, notice: &Notice) {
        for subscriber in &self.subscribers {
            subscriber.send(notice);
        }
    }
}

impl LoadedThread {
    /// Sends a notification that is no durable change to the subscribers.
    pub fn send(&self, notice: &Notice) {
        self.state.lock().send(notice);
    }

    /// Subscribes the peer, and sends it the text streamed so far and the questions still open.
    pub(in crate::service::thread) fn subscribe(&self, peer: &Arc<Peer>) {
        let mut state = self.state.lock();
        // A call that stepped aside may outlast its connection.
        if peer.is_closed()
            || peer.config().is_stateless
            || state.subscribers.iter().any(|subscriber| subscriber.id() == peer.id())
        {
            return;
        }
        state.subscribers.push(Arc::clone(peer));
        if let Some(turn) = &mut state.turn {
            turn.stream.so_far().for_each(|notice| peer.send(&notice));
            turn.requests.iter_mut().for_each(|ask| ask.put_to(peer));
        }
    }

    /// Counts the thread as loaded. A new thread is so from its start, and nobody is told.
    pub fn mark_loaded(&self) {
        let mut state = self.state.lock();
        match (&state.status, &state.snapshot) {
            (ThreadStatus::NotLoaded, None) => state.status = ThreadStatus::Idle,
            (ThreadStatus::NotLoaded, Some(_)) => self.set_status(&mut state, ThreadStatus::Idle),
            _ => {}
        }
    }

    pub fn mark_unloaded(&self) {
        self.set_status(&mut self.state.lock(), ThreadStatus::NotLoaded);
    }

    /// Drops the subscribers, and counts the thread as not loaded.
    pub fn unload(&self) {
        self.state.lock().subscribers.clear();
        self.mark_unloaded();
    }

    /// Says that the thread has left memory for want of use.
    pub fn close(&self) {
        if self.last_seen().is_some()
            && matches!(self.status(), ThreadStatus::Idle | ThreadStatus::SystemError)
        {
            self.unload();
            self.broadcast(&Notice::new(&ThreadClosedNotification { thread_id: self.id }));
        }
    }

    /// Returns whether the peer was subscribed. The cached context goes with the last subscriber.
    pub fn unsubscribe(&self, peer: PeerId) -> bool {
        let mut state = self.state.lock();
        let Some(index) = state.subscribers.iter().position(|subscriber| subscriber.id() == peer)
        else {
            return false;
        };
        state.subscribers.remove(index);
        state.last_used = Instant::now();
        if let Some(snapshot) = &state.snapshot
            && state.subscribers.is_empty()
            && state.turn.is_none()
        {
            snapshot.window.clear();
        }
        true
    }
}
