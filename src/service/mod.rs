//! What each method does.
//!
//! Each folder is a layer, and uses only those below it in `docs/architecture.md`. [`Service`]
//! holds one part from each, and only the handlers in [`methods`] see it.

mod background;
mod backup;
mod compaction;
mod connections;
mod deletion;
mod error;
mod history;
mod indexing;
pub(crate) mod methods;
mod metrics;
mod redaction;
mod tasks;
#[cfg(test)]
mod tests;
mod thread;
mod tokens;
mod transfer;
mod turns;
mod usage;

use std::{path::PathBuf, sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

pub(crate) use self::connections::{Caller, Identity, Pass, Peer};
use self::{
    background::{Replication, Sweeper},
    backup::Backups,
    compaction::Compactor,
    connections::{Answer, Hub},
    indexing::{IndexFolder, Indexer},
    redaction::Redactor,
    tasks::Tasks,
    thread::{Threads, TurnOwner},
    tokens::Tokens,
    turns::Broker,
    usage::Ledger,
};
use crate::{
    model::{OwnerId, ThreadId, TokenDigest},
    platform::Anchor,
    protocol::{Error, ErrorKind, Result},
    store::{self, OnProgress, Store},
};

/// How often the service lets go of what clients began and never finished.
const TIDY_INTERVAL: Duration = Duration::from_secs(5);
/// How long a backup or a restore waits for its client to go on.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// How long the start waits for a redaction to be finished.
const REDACTION_PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct ServiceConfig {
    pub home: PathBuf,
    pub store_url: Option<String>,
    /// A file of the home, which shows whether that is still where it was.
    pub anchor: Arc<Anchor>,
    pub on_progress: OnProgress,
}

/// The server's state.
pub(crate) struct Service {
    broker: Arc<Broker>,
    compactor: Compactor,
    redactor: Arc<Redactor>,
    backups: Arc<Backups>,
    indexer: Arc<Indexer>,
    ledger: Arc<Ledger>,
    tokens: Arc<Tokens>,
    sweeper: Arc<Sweeper>,
    threads: Arc<Threads>,
    hub: Arc<Hub>,
    tasks: Tasks,
    store: Arc<dyn Store>,
    anchor: Arc<Anchor>,
}

impl Service {
    pub async fn open(config: ServiceConfig) -> Result<Self> {
        let store =
            store::open(&config.home, config.store_url.as_deref(), config.on_progress).await?;
        let index = IndexFolder::new(config.home.join("index"), config.anchor.clone());
        let (tasks, hub) = (Tasks::default(), Arc::<Hub>::default());
        let threads = Arc::new(Threads::new(store.clone(), hub.clone()));
        let sweeper = Arc::new(Sweeper::new(threads.clone(), tasks.clone()));
        let indexer = Arc::new(Indexer::new(index, threads.clone(), sweeper.clone()));
        let compactor = Compactor::new(tasks.clone());
        let broker =
            Broker::new(threads.clone(), compactor.clone(), indexer.clone(), tasks.clone());
        let service = Self {
            broker: Arc::new(broker),
            compactor,
            redactor: Arc::new(Redactor::new(threads.clone(), sweeper.clone())),
            backups: Arc::new(Backups::new(threads.clone(), sweeper.clone())),
            indexer,
            ledger: Arc::new(Ledger::new(threads.clone())),
            tokens: Arc::new(Tokens::new(store.clone())),
            sweeper,
            threads,
            hub,
            tasks,
            store,
            anchor: config.anchor,
        };
        service.start_background_work();
        service.finish_redactions().await;
        Ok(service)
    }

    fn start_background_work(&self) {
        self.tasks.spawn(self.sweeper.clone().run());
        let (tasks, indexer, commits) =
            (self.tasks.clone(), self.indexer.clone(), self.hub.commits());
        self.tasks.spawn(async move { tasks.unless_stopped(indexer.run(commits)).await });
        let (tasks, ledger, commits) =
            (self.tasks.clone(), self.ledger.clone(), self.hub.commits());
        self.tasks.spawn(async move { tasks.unless_stopped(ledger.run(commits)).await });
        let (tasks, tokens) = (self.tasks.clone(), self.tokens.clone());
        self.tasks.spawn(async move { tasks.unless_stopped(tokens.run()).await });
        let (tasks, broker, backups) =
            (self.tasks.clone(), self.broker.clone(), self.backups.clone());
        self.tasks.spawn(async move {
            while tasks.unless_stopped(sleep(TIDY_INTERVAL)).await.is_some() {
                broker.forget_ended_runs();
                backups.end_abandoned(ABANDONED_AFTER);
            }
        });
        if self.store.is_shared() {
            let (threads, tasks) = (self.threads.clone(), self.tasks.clone());
            self.tasks.spawn(Replication { threads, tasks }.run());
            let (tasks, broker) = (self.tasks.clone(), self.broker.clone());
            self.tasks
                .spawn(async move { tasks.unless_stopped(broker.follow_other_nodes()).await });
        }
    }

    /// Nobody should be shown what a redaction that was cut short has left, but a long one must not
    /// keep the server from starting.
    async fn finish_redactions(&self) {
        let redactor = self.redactor.clone();
        let finishing = self.tasks.spawn(async move {
            if let Err(error) = redactor.finish_interrupted().await {
                tracing::warn!(kind = ?error.kind, "cannot finish a redaction; a vacuum tries again");
            }
        });
        let _goes_on = timeout(REDACTION_PATIENCE, finishing).await;
    }

    /// Lets a connection in with a token.
    pub async fn admit(&self, token: TokenDigest) -> Result<Pass> {
        self.tokens.admit(token).await.inspect_err(|_| self.hub.metrics.note_refused_connection())
    }

    /// Counts a request that has been answered.
    pub fn note_request(&self, method: &'static str, took: Duration, error: Option<ErrorKind>) {
        self.hub.metrics.note_request(method, took, error);
    }

    /// Fails unless the thread is this owner's.
    pub async fn expect_owner(&self, thread: ThreadId, owner: OwnerId) -> Result<()> {
        self.threads.expect_owner(thread, owner).await
    }

    pub fn connect(&self, peer: &Arc<Peer>) {
        self.hub.join(peer);
    }

    /// Takes a client's answer to a request from the server.
    pub fn on_answer(&self, peer: &Arc<Peer>, id: u64, answer: Answer) {
        if let Some(answer) = peer.take_answer(id, answer).filter(|_| !peer.is_read_only()) {
            self.broker.take_answer(peer, id, answer);
        }
    }

    /// Forgets a connection, and interrupts the turns that it owns.
    pub async fn disconnect(&self, peer: &Arc<Peer>) {
        let id = peer.id();
        self.broker.forget(id);
        self.backups.forget(id);
        for loaded in self.threads.all_in_memory() {
            loaded.unsubscribe(id);
            loaded.unguard(id);
            if loaded.is_owned_by(id) {
                loaded.interrupt_if(turns::AGENT_LEFT, || loaded.is_owned_by(id)).await;
            }
        }
        self.hub.leave(id);
    }

    /// The error for a call on `thread` that a handler has failed with `error`.
    pub async fn explain(&self, thread: Option<ThreadId>, error: Error) -> Error {
        match thread {
            Some(id) => self.threads.explain(id, error).await,
            None => error,
        }
    }

    /// Whether stopping would end a running turn or an ephemeral thread.
    pub fn is_busy(&self) -> bool {
        self.threads.all_in_memory().iter().any(|loaded| loaded.is_busy())
    }

    /// Whether the home or the store has been moved or removed.
    pub fn is_displaced(&self) -> bool {
        !self.anchor.is_in_place() || self.store.is_displaced()
    }

    /// Interrupts the running turns, waits for every task, and closes the store.
    pub async fn shutdown(&self) {
        self.tasks.stop();
        for loaded in self.threads.all_in_memory() {
            let is_owned = || loaded.turn_owner().is_some_and(|owner| owner.is_here());
            if is_owned() {
                loaded.interrupt_if("the server stopped before the turn had ended", is_owned).await;
            }
            if let Some(TurnOwner::Task(control)) = loaded.turn_owner() {
                control.ended.cancel();
            }
        }
        self.tasks.wait().await;
        self.indexer.close().await;
        self.store.close().await;
    }
}
