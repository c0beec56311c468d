//! A connection, as the service sees it.

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use rustc_hash::FxHashSet;
use tokio_util::sync::CancellationToken;

use super::{Notice, outbox::Outbox};
use crate::config::ClientConfig;

/// Tells a connection from every other that this process has had. Later ones are greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PeerId(u64);

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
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
    config: ClientConfig,
    identity: OnceLock<Identity>,
    outbox: Outbox,
    closed: CancellationToken,
}

impl Peer {
    pub fn new(config: ClientConfig) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            id: PeerId(NEXT.fetch_add(1, Ordering::Relaxed)),
            config,
            identity: OnceLock::new(),
            outbox: Outbox::default(),
            closed: CancellationToken::new(),
        })
    }

    pub fn id(&self) -> PeerId {
        self.id
    }

    pub fn config(&self) -> &ClientConfig {
        &self.config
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

    /// Queues a notice, unless the client has opted out of it. Never blocks: a client that is too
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
