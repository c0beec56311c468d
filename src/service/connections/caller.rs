//! One request on a connection.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{outbox::Place, peer::Peer};
use crate::{config::ClientConfig, wire::Line};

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

    pub fn config(&self) -> &ClientConfig {
        self.peer.config()
    }

    /// Reserves the reply's place: whatever the peer is sent from now on follows the reply. That
    /// holds up the whole connection, so nothing slow may come between this and returning.
    pub fn reply_next(&self) {
        if self.has_own_reply {
            self.place.get_or_init(|| self.peer.outbox().reserve());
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
            Some(place) => self.peer.outbox().fill(place, line),
            None => self.peer.outbox().push_reply(line),
        }
    }
}
