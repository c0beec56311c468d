//! A connection, as the service sees it.

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Grant, Notice, Pass, outbox::Outbox};
use crate::{
    config::ClientConfig,
    model::{Json, OwnerId},
    protocol::{Error, ErrorKind, ServerRequest},
};

const MAX_OWNER_BYTES: usize = 256;

/// A client's result, or its error object.
pub(crate) type Answer = Result<Json, Json>;

/// Tells a connection from every other that this process has had. Later ones are greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    pub strict_params: bool,
    pub opted_out: FxHashSet<String>,
}

/// A connection.
#[derive(Debug)]
pub(crate) struct Peer {
    id: PeerId,
    config: ClientConfig,
    /// None may do everything.
    pass: Option<Pass>,
    identity: OnceLock<Identity>,
    outbox: Outbox,
    /// The requests that were put to this client alone, and whose answers are awaited.
    asked: Mutex<FxHashMap<u64, oneshot::Sender<Answer>>>,
    closed: CancellationToken,
}

impl Peer {
    pub fn new(mut config: ClientConfig, pass: Option<Pass>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        // The model and its key are the operator's.
        config.model.take_if(|_| pass.as_ref().is_some_and(|it| !it.grant.token.shared_agents));
        Arc::new(Self {
            id: PeerId(NEXT.fetch_add(1, Ordering::Relaxed)),
            config,
            pass,
            identity: OnceLock::new(),
            outbox: Outbox::default(),
            asked: Mutex::default(),
            closed: CancellationToken::new(),
        })
    }

    pub fn id(&self) -> PeerId {
        self.id
    }

    pub fn config(&self) -> &ClientConfig {
        &self.config
    }

    pub fn grant(&self) -> Option<&Grant> {
        self.pass.as_ref().map(|pass| &*pass.grant)
    }

    /// The owner that it is confined to.
    pub fn owner(&self) -> Option<&str> {
        self.grant()?.token.owner.as_deref()
    }

    pub fn owner_id(&self) -> Option<OwnerId> {
        self.grant()?.owner
    }

    /// Whether it may know of a thread or an agent that has this owner.
    pub fn sees(&self, owner: Option<OwnerId>) -> bool {
        self.owner_id().is_none_or(|own| owner == Some(own))
    }

    /// The owner that a request is about, given the one that it `names`.
    pub fn acting_for(&self, names: Option<String>) -> Result<Option<String>, Error> {
        match (self.owner(), names) {
            (_, Some(name)) if name.is_empty() || name.len() > MAX_OWNER_BYTES => {
                let message = format!("owner takes 1 to {MAX_OWNER_BYTES} bytes");
                Err(Error::new(ErrorKind::InvalidParams, message))
            }
            (Some(own), Some(name)) if name != own => {
                let message =
                    "owner: this token reaches only its own owner's threads; leave it out";
                Err(Error::new(ErrorKind::Forbidden, message))
            }
            (own, name) => Ok(name.or(own.map(str::to_owned))),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.grant().is_some_and(|grant| grant.token.read_only)
    }

    /// Whether its turns may go to agents that no owner has attached.
    pub fn shares_agents(&self) -> bool {
        self.grant().is_none_or(|grant| grant.token.shared_agents)
    }

    pub fn wants_strict_params(&self) -> bool {
        self.identity.get().is_some_and(|identity| identity.strict_params)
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
        let wanted = !self.config.is_stateless
            && self.identity.get().is_some_and(|identity| notice.is_for(identity));
        if wanted && self.outbox.push_notice(notice.line()).is_err() {
            self.evict();
        }
    }

    /// Sends a request, and gives its answer unless the client leaves first. A caller that stops
    /// waiting must [`withdraw`](Self::withdraw) it.
    pub async fn ask<R: ServerRequest + Sync>(&self, id: u64, request: &R) -> Option<Answer> {
        let (reply, answer) = oneshot::channel();
        self.asked.lock().insert(id, reply);
        self.send(&Notice::request(id, R::METHOD, request));
        tokio::select! {
            // A client may answer and leave at once.
            biased;
            answer = answer => answer.ok(),
            () = self.closed() => None,
        }
    }

    /// Stops waiting for an answer, and says whether it was still to come.
    pub fn withdraw(&self, id: u64) -> bool {
        self.asked.lock().remove(&id).is_some()
    }

    /// Hands an answer to [`ask`](Self::ask), or gives it back if it is to another request.
    pub fn take_answer(&self, id: u64, answer: Answer) -> Option<Answer> {
        match self.asked.lock().remove(&id) {
            Some(reply) => reply.send(answer).err(),
            None => Some(answer),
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

    /// Waits until its token is revoked or has expired.
    pub async fn revoked(&self) {
        match self.grant() {
            Some(grant) => grant.ended.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Waits until the client is gone.
    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }
}
