//! Hands each message from the server to whoever waits for it.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{SetOnce, mpsc, oneshot};

use super::{Error, Event, Events, RequestId, Result};
use crate::{model::Json, protocol, rpc::ServerError, wire::envelope::Message};

/// Replies never wait behind events, so events that nobody reads must be cut off somewhere.
const MAX_UNREAD_EVENTS: usize = 1 << 18;

#[derive(Debug, Default)]
pub(super) struct Inbox {
    waiting: Mutex<Waiting>,
    ending: SetOnce<Result<()>>,
}

#[derive(Debug, Default)]
struct Waiting {
    next_id: u64,
    replies: BTreeMap<u64, oneshot::Sender<Result<Json>>>,
    events: Option<mpsc::Sender<Event>>,
}

impl Inbox {
    /// A new request's id, and its reply. That fails once the connection has ended.
    pub fn expect_reply(&self) -> (u64, oneshot::Receiver<Result<Json>>) {
        let (sender, reply) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        waiting.next_id += 1;
        let id = waiting.next_id;
        if !self.has_ended() {
            waiting.replies.insert(id, sender);
        }
        (id, reply)
    }

    pub fn subscribe(self: &Arc<Self>) -> Events {
        let (sender, queue) = mpsc::channel(MAX_UNREAD_EVENTS);
        let mut waiting = self.waiting.lock();
        waiting.events = (!self.has_ended()).then_some(sender);
        Events { queue, inbox: self.clone() }
    }

    pub fn receive(&self, text: &str) {
        let message = Message::parse(text);
        let mut waiting = self.waiting.lock();
        match message {
            Message::Call { id, method, params } => {
                let event = Event { id: id.map(RequestId), method, params };
                waiting.events.take_if(|events| events.try_send(event).is_err());
            }
            Message::Answer { id, outcome } => {
                let caller = id.read().and_then(|id: u64| waiting.replies.remove(&id));
                let outcome = outcome.map_err(|error| {
                    error.parse::<protocol::Error>().map_or_else(Error::from, Error::from)
                });
                // The caller may have stopped waiting.
                let _ = caller.map(|caller| caller.send(outcome));
            }
            Message::Invalid { error, .. } => tracing::warn!(%error, "skipped a message"),
        }
    }

    /// Records how the connection ended, and wakes all who wait on it. The first ending stands.
    pub fn end(&self, ending: Result<()>) {
        let mut waiting = self.waiting.lock();
        let _ = self.ending.set(ending);
        *waiting = Waiting::default();
    }

    pub fn has_ended(&self) -> bool {
        self.ending.initialized()
    }

    pub async fn ended(&self) -> Result<()> {
        self.ending.wait().await.clone()
    }

    /// The error for whatever needs a connection that has ended.
    pub async fn failure(&self) -> Error {
        let closed = || ServerError::Disconnected("the connection was closed".into()).into();
        self.ended().await.err().unwrap_or_else(closed)
    }
}
