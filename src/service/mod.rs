//! What each method does.
//!
//! A handler finds its thread ([`Live`]), and then either reads a snapshot ([`Path`]) or makes a
//! [`Draft`] and commits it. Committing is the only way that anything changes.

mod agents;
mod blocking;
mod care;
mod compact;
mod continuity;
mod draft;
mod error;
mod follow;
mod history;
mod hub;
mod incoming;
mod live;
mod methods;
mod news;
mod path;
mod peer;
mod redact;
mod registry;
mod relay;
mod runner;
mod running;
mod search;
mod transfer;
mod upkeep;
mod window;

use std::{ops::Deref, path::PathBuf, sync::Arc};

use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{agents::Agents, hub::Hub, registry::Registry, relay::Awaited, window::WindowCache};
pub(crate) use self::{
    draft::{Draft, Repeats, preview_of},
    error::*,
    history::*,
    incoming::{Incoming, append_key},
    live::{Control, Live, Owner},
    methods::{absolute, opened},
    path::*,
    peer::*,
    registry::NewThread,
    running::RunningTurn,
    search::recall,
};
use crate::{
    protocol::Result,
    store::{self, Store},
};

pub(crate) struct ServiceConfig {
    pub home: PathBuf,
    pub store_url: Option<String>,
}

/// The server's state. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Service(Arc<Shared>);

pub(crate) struct Shared {
    store: Arc<dyn Store>,
    threads: Registry,
    hub: Arc<Hub>,
    indexer: search::Indexer,
    agents: Agents,
    awaited: Awaited,
    care: care::Care,
    redacting: tokio::sync::Mutex<()>,
    /// Wakes the sweeper.
    deleted: Notify,
    /// Every task of the service. Shutdown waits for them.
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Deref for Service {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Service {
    pub async fn open(config: ServiceConfig) -> Result<Self> {
        let store = open_store(&config).await?;
        let service = Self(Arc::new(Shared {
            indexer: search::Indexer::new(config.home.join("index")),
            store,
            threads: Registry::default(),
            hub: Arc::default(),
            agents: Agents::default(),
            awaited: Awaited::default(),
            care: care::Care::default(),
            redacting: tokio::sync::Mutex::default(),
            deleted: Notify::new(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        }));
        service.tasks.spawn(service.clone().keep_up());
        service.tasks.spawn(service.clone().keep_indexing(service.hub.commits()));
        if service.store.is_shared() {
            service.tasks.spawn(service.clone().follow());
        }
        Ok(service)
    }

    pub fn connect(&self, peer: &Arc<Peer>) {
        self.hub.join(peer);
    }

    /// Forgets a connection, and interrupts the turns that it owns.
    pub async fn disconnect(&self, peer: &Arc<Peer>) {
        let id = peer.id();
        self.agents.remove(id);
        self.awaited.forget_agent(id);
        self.care.forget(id);
        for live in self.threads.all() {
            live.unsubscribe(id);
            if live.is_owned_by(id) {
                interrupt_if(&live, || live.is_owned_by(id)).await;
            }
        }
        self.hub.leave(id);
    }

    /// Whether stopping would end a running turn or an ephemeral thread.
    pub fn is_busy(&self) -> bool {
        self.threads.all().iter().any(|live| live.is_busy())
    }

    /// Interrupts the running turns, waits for every task, and closes the store.
    pub async fn shutdown(&self) {
        self.stopping.cancel();
        for live in self.threads.all() {
            let is_owned = || live.owner().is_some_and(|owner| !matches!(owner, Owner::Nobody));
            if is_owned() {
                interrupt_if(&live, is_owned).await;
            }
            if let Some(Owner::Task(control)) = live.owner() {
                control.ended.cancel();
            }
        }
        self.tasks.close();
        self.tasks.wait().await;
        self.indexer.close().await;
        self.store.close().await;
    }
}

async fn open_store(config: &ServiceConfig) -> Result<Arc<dyn Store>> {
    if let Some(url) = &config.store_url {
        return Ok(store::open_postgres(url, &config.home.join("node")).await?);
    }
    let path = config.home.join("store");
    Ok(blocking::off_thread(move || store::open_sled(&path)).await??)
}

/// Interrupts the open turn if `still_due` holds under the thread's lock.
async fn interrupt_if(live: &Arc<Live>, still_due: impl Fn() -> bool) {
    let interrupted = async {
        let mut draft = live.edit().await?;
        if still_due() {
            draft.interrupt_turn().await?;
        }
        draft.commit().await
    };
    if let Err(error) = interrupted.await {
        tracing::warn!(thread = %live.id(), kind = ?error.kind, "cannot interrupt a turn");
    }
}
