//! A connection as the service sees it, and one request on it.

mod notice;
mod outbox;
#[cfg(test)]
mod tests;

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

pub(crate) use self::{notice::*, outbox::*};
use crate::provider::ModelConfig;

/// Tells a connection from every other that this process has had. Later ones are greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PeerId(u64);

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The settings of the process that a connection came in through.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Door {
    pub cwd: String,
    pub model: Option<ModelConfig>,
    pub context_window: Option<u64>,
}

/// What a client said of itself in `initialize`.
#[derive(Debug, Default)]
pub(crate) struct Identity {
    pub name: String,
    pub extended_items: bool,
    pub opted_out: FxHashSet<String>,
}

/// A connection.
#[derive(Debug)]
pub(crate) struct Peer {
    id: PeerId,
    door: Door,
    identity: OnceLock<Identity>,
    outbox: Outbox,
    closed: CancellationToken,
}

impl Peer {
    pub fn new(door: Door) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            id: PeerId(NEXT.fetch_add(1, Ordering::Relaxed)),
            door,
            identity: OnceLock::new(),
            outbox: Outbox::default(),
            closed: CancellationToken::new(),
        })
    }

    pub fn id(&self) -> PeerId {
        self.id
    }

    pub fn door(&self) -> &Door {
        &self.door
    }

    /// Takes the client's identity. False if it already has one.
    pub fn identify(&self, identity: Identity) -> bool {
        self.identity.set(identity).is_ok()
    }

    pub fn is_initialized(&self) -> bool {
        self.identity.get().is_some()
    }

    pub fn client_name(&self) -> &str {
        self.identity.get().map_or("", |identity| &identity.name)
    }

    /// Whether it sees and writes item types that Codex does not have.
    pub fn extended_items(&self) -> bool {
        self.identity.get().is_some_and(|identity| identity.extended_items)
    }

    /// Queues a notice, unless the client has no wish for it. Never blocks: a client that is too
    /// far behind is closed instead.
    pub fn send(&self, notice: &Notice) {
        let wanted = self.identity.get().is_some_and(|identity| notice.is_for(identity));
        if wanted && self.outbox.push_notice(notice.line()).is_err() {
            self.evict();
        }
    }

    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    /// Marks the client as gone. Replies that are still to come are delivered if it reads on.
    pub fn close(&self) {
        self.closed.cancel();
    }

    /// Closes the connection, and drops all that waits to be sent to it.
    pub fn evict(&self) {
        self.outbox.discard();
        self.close();
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    /// Waits until the client is gone.
    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }
}

/// One request on a connection.
pub(crate) struct Caller {
    peer: Arc<Peer>,
    /// False in a batch, which is answered as a whole, and for a call that has no id.
    has_own_reply: bool,
    place: OnceLock<Place>,
    /// While this lives, the connection's later requests on the thread wait.
    precedence: Mutex<Option<Box<dyn Send>>>,
}

impl Caller {
    pub fn new(peer: Arc<Peer>, has_own_reply: bool, precedence: impl Send + 'static) -> Self {
        let precedence = Mutex::new(Some(Box::new(precedence) as _));
        Self { peer, has_own_reply, place: OnceLock::new(), precedence }
    }

    pub fn peer(&self) -> &Arc<Peer> {
        &self.peer
    }

    /// Reserves the reply's place: whatever the peer is sent from now on follows the reply. That
    /// holds up the whole connection, so nothing slow may come between this and returning.
    pub fn reply_next(&self) {
        if self.has_own_reply {
            self.place.get_or_init(|| self.peer.outbox.reserve());
        }
    }

    /// Says that the request has taken effect and now only waits, as for an approval. Later
    /// requests on the thread go ahead, and the connection may close: watch [`Peer::closed`].
    pub fn step_aside(&self) {
        self.precedence.lock().take();
    }

    /// Sends the reply, in its reserved place if it has one.
    pub fn reply(&self, line: Line) {
        match self.place.get() {
            Some(place) => self.peer.outbox.fill(place, line),
            None => self.peer.outbox.push_reply(line),
        }
    }
}
