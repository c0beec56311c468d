//! What each method does.
//!
//! Each folder is a layer, and uses only those below it in `docs/architecture.md`. [`Service`]
//! holds one part from each, and only the handlers in [`methods`] see it.

mod background;
mod backup;
mod compaction;
mod connections;
mod error;
mod history;
mod indexing;
pub(crate) mod methods;
mod redaction;
mod tasks;
mod thread;
mod transfer;
mod turns;

use std::{path::PathBuf, sync::Arc};

pub(crate) use self::connections::{Caller, Identity, Peer};
use self::{
    background::{Replication, Sweeper},
    backup::Backups,
    compaction::Compactor,
    connections::Hub,
    indexing::Indexer,
    redaction::Redactor,
    tasks::{Tasks, off_thread},
    thread::{Answer, Threads, TurnOwner},
    turns::Broker,
};
use crate::{
    protocol::Result,
    store::{self, Store},
};

pub(crate) struct ServiceConfig {
    pub home: PathBuf,
    pub store_url: Option<String>,
}

/// The server's state.
pub(crate) struct Service {
    broker: Arc<Broker>,
    compactor: Compactor,
    redactor: Redactor,
    backups: Backups,
    indexer: Arc<Indexer>,
    sweeper: Arc<Sweeper>,
    threads: Arc<Threads>,
    hub: Arc<Hub>,
    tasks: Tasks,
    store: Arc<dyn Store>,
}

impl Service {
    pub async fn open(config: ServiceConfig) -> Result<Self> {
        let store = open_store(&config).await?;
        let (tasks, hub) = (Tasks::default(), Arc::<Hub>::default());
        let threads = Arc::new(Threads::new(store.clone(), hub.clone()));
        let sweeper = Arc::new(Sweeper::new(threads.clone(), tasks.clone()));
        let indexer =
            Arc::new(Indexer::new(config.home.join("index"), threads.clone(), sweeper.clone()));
        let compactor = Compactor::new(tasks.clone());
        let broker =
            Broker::new(threads.clone(), compactor.clone(), indexer.clone(), tasks.clone());
        let service = Self {
            broker: Arc::new(broker),
            compactor,
            redactor: Redactor::new(threads.clone()),
            backups: Backups::new(threads.clone(), sweeper.clone()),
            indexer,
            sweeper,
            threads,
            hub,
            tasks,
            store,
        };
        service.start_background_work();
        Ok(service)
    }

    fn start_background_work(&self) {
        self.tasks.spawn(self.sweeper.clone().run());
        let (tasks, indexer, commits) =
            (self.tasks.clone(), self.indexer.clone(), self.hub.commits());
        self.tasks.spawn(async move { tasks.unless_stopped(indexer.run(commits)).await });
        if self.store.is_shared() {
            let (threads, tasks) = (self.threads.clone(), self.tasks.clone());
            self.tasks.spawn(Replication { threads, tasks }.run());
        }
    }

    pub fn connect(&self, peer: &Arc<Peer>) {
        self.hub.join(peer);
    }

    /// Takes a client's answer to a request from the server.
    pub fn on_answer(&self, peer: &Arc<Peer>, id: u64, answer: Answer) {
        self.broker.take_answer(peer, id, answer);
    }

    /// Forgets a connection, and interrupts the turns that it owns.
    pub async fn disconnect(&self, peer: &Arc<Peer>) {
        let id = peer.id();
        self.broker.forget(id);
        self.backups.forget(id);
        for loaded in self.threads.all_in_memory() {
            loaded.unsubscribe(id);
            if loaded.is_owned_by(id) {
                loaded.interrupt_if(|| loaded.is_owned_by(id)).await;
            }
        }
        self.hub.leave(id);
    }

    /// Whether stopping would end a running turn or an ephemeral thread.
    pub fn is_busy(&self) -> bool {
        self.threads.all_in_memory().iter().any(|loaded| loaded.is_busy())
    }

    /// Interrupts the running turns, waits for every task, and closes the store.
    pub async fn shutdown(&self) {
        self.tasks.stop();
        for loaded in self.threads.all_in_memory() {
            let is_owned =
                || loaded.owner().is_some_and(|owner| !matches!(owner, TurnOwner::Nobody));
            if is_owned() {
                loaded.interrupt_if(is_owned).await;
            }
            if let Some(TurnOwner::Task(control)) = loaded.owner() {
                control.ended.cancel();
            }
        }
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
    Ok(off_thread(move || store::open_sled(&path)).await??)
}
