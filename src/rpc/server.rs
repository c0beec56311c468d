//! The one owner of a home's store.

use std::{mem, sync::Arc, time::Duration};

use tokio::runtime::Handle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Home, ServerError, Visitor, connection::stream, dispatch::Dispatcher, home::Lock,
    limits::MAX_CONNECTIONS,
};
use crate::{
    config::{ClientConfig, Options},
    model::TokenDigest,
    platform::LocalStream,
    protocol,
    service::{Pass, Peer, Service, ServiceConfig},
};

/// How long a shutdown waits for requests in progress, and for clients to read their replies.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

/// A server inside this process. While it is open, no other process can use its home.
///
/// Connect to it with [`Client::embedded`](crate::client::Client::embedded), and end it with
/// [`shutdown`](Self::shutdown). One that is dropped shuts down in the background, and opening its
/// home again waits for that. It needs Tokio's multi-threaded runtime.
pub struct Server {
    running: Arc<Running>,
    client: ClientConfig,
    runtime: Handle,
}

/// What has to last until a shutdown is over.
struct Running {
    dispatcher: Arc<Dispatcher>,
    connections: TaskTracker,
    stop: CancellationToken,
    lock: Arc<Lock>,
}

impl Running {
    async fn close(&self) {
        self.stop.cancel();
        self.connections.close();
        if tokio::time::timeout(SHUTDOWN_PATIENCE, self.connections.wait()).await.is_err() {
            tracing::warn!(connections = self.connections.len(), "closing without waiting longer");
        }
        self.dispatcher.service().shutdown().await;
    }
}

impl Server {
    /// Opens the home that `options` names, and makes it if need be.
    pub async fn open(options: &Options) -> Result<Self, ServerError> {
        Self::open_as(options, &Home::prepare(&options.home)?, false).await
    }

    pub(super) async fn open_as(
        options: &Options,
        home: &Home,
        daemon: bool,
    ) -> Result<Self, ServerError> {
        let lock = Arc::new(home.own(daemon).await?);
        let reporter = Arc::downgrade(&lock);
        let config = ServiceConfig {
            home: home.path().to_owned(),
            store_url: options.store_url.clone(),
            anchor: Arc::new(home.anchor()?),
            on_progress: Arc::new(move |progress| {
                if progress.total == 0 {
                    tracing::info!("{progress}");
                }
                if let Some(lock) = reporter.upgrade() {
                    lock.announce_progress(daemon, Some(progress));
                }
            }),
        };
        let service = Service::open(config).await;
        lock.announce_progress(daemon, None);
        let service = service.map_err(ServerError::Store)?;
        let running = Arc::new(Running {
            dispatcher: Arc::new(Dispatcher::new(service, home)),
            connections: TaskTracker::new(),
            stop: CancellationToken::new(),
            lock,
        });
        Ok(Self { running, client: options.client_config(), runtime: Handle::current() })
    }

    /// Answers the requests in progress, ends every connection, and closes the store.
    pub async fn shutdown(self) {
        self.close().await;
    }

    pub(super) async fn close(&self) {
        self.running.close().await;
    }

    /// Leaves the home's lock for the system to free. Whoever waits for it then knows that nothing
    /// more will be written there, not even to the log.
    pub(super) fn keep_home_until_exit(&self) {
        mem::forget(self.running.lock.clone());
    }

    /// A new connection from this process.
    pub(crate) fn connect(&self) -> Result<LocalStream, ServerError> {
        self.connect_with(self.client.clone(), None)
    }

    /// A new connection from this process, for one of its listener's clients.
    pub(super) async fn connect_for(&self, visitor: &Visitor) -> Result<LocalStream, ServerError> {
        let pass = self.admit(visitor.token).await.map_err(ServerError::Denied)?;
        self.connect_with(visitor.config(self.client.clone()), pass)
    }

    /// What the token allows. With none, the connection may do everything.
    pub(super) async fn admit(&self, token: Option<TokenDigest>) -> protocol::Result<Option<Pass>> {
        let Some(token) = token else { return Ok(None) };
        self.running.dispatcher.service().admit(token).await.map(Some)
    }

    fn connect_with(
        &self,
        client: ClientConfig,
        pass: Option<Pass>,
    ) -> Result<LocalStream, ServerError> {
        self.check_room()?;
        let (ours, theirs) = LocalStream::pair().map_err(ServerError::io("open a connection"))?;
        self.serve(ours, Peer::new(client, pass));
        Ok(theirs)
    }

    pub(super) fn check_room(&self) -> Result<(), ServerError> {
        if self.connections() < MAX_CONNECTIONS {
            return Ok(());
        }
        Err(ServerError::Refused(format!(
            "the server has {MAX_CONNECTIONS} connections, which is its limit; close some"
        )))
    }

    pub(super) fn serve(&self, socket: LocalStream, peer: Arc<Peer>) {
        let Running { dispatcher, connections, stop, .. } = &*self.running;
        let (dispatcher, stop) = (dispatcher.clone(), stop.clone());
        connections.spawn(async move {
            stream::serve(dispatcher, socket.into_split(), peer, &stop).await
        });
    }

    pub(super) fn connections(&self) -> usize {
        self.running.connections.len()
    }

    /// Whether its home or its store has been moved or removed.
    pub(super) fn is_displaced(&self) -> bool {
        self.running.dispatcher.service().is_displaced()
    }

    /// Whether it has no connection, running turn or ephemeral thread.
    pub(super) fn is_idle(&self) -> bool {
        self.connections() == 0 && !self.running.dispatcher.service().is_busy()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !self.running.stop.is_cancelled() {
            self.running.lock.announce_release();
            let running = self.running.clone();
            // The task holds the home's lock. A runtime that has ended drops it, and all the others.
            self.runtime.spawn(async move { running.close().await });
        }
    }
}
