//! The one owner of a home's store.

use std::{sync::Arc, time::Duration};

use tokio::net::UnixStream;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Home, Options, ServerError, connection, home::Lock, limits::MAX_CONNECTIONS, registry::Registry,
};
use crate::service::{Door, Service, ServiceConfig};

/// How long a shutdown waits for requests in progress, and for clients to read their replies.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

/// A server inside this process. While it is open, no other process can use its home.
///
/// Connect to it with [`Client::embedded`](crate::client::Client::embedded), and end it with
/// [`shutdown`](Self::shutdown). It needs Tokio's multi-threaded runtime.
pub struct Server {
    registry: Arc<Registry>,
    door: Door,
    connections: TaskTracker,
    stop: CancellationToken,
    _owner: Lock,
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
        let owner = home.own(daemon).await?;
        let config =
            ServiceConfig { home: home.path().to_owned(), store_url: options.store_url.clone() };
        let service = Service::open(config).await.map_err(ServerError::Store)?;
        Ok(Self {
            registry: Arc::new(Registry::new(service, home)),
            door: options.door(),
            connections: TaskTracker::new(),
            stop: CancellationToken::new(),
            _owner: owner,
        })
    }

    /// Answers the requests in progress, ends every connection, and closes the store.
    pub async fn shutdown(self) {
        self.close().await;
    }

    pub(super) async fn close(&self) {
        self.stop.cancel();
        self.connections.close();
        if tokio::time::timeout(SHUTDOWN_PATIENCE, self.connections.wait()).await.is_err() {
            tracing::warn!(connections = self.connections(), "closing without waiting longer");
        }
        self.registry.service().shutdown().await;
    }

    /// A new connection from this process.
    pub(crate) fn connect(&self) -> Result<UnixStream, ServerError> {
        self.check_room()?;
        let (ours, theirs) = UnixStream::pair().map_err(ServerError::io("open a connection"))?;
        self.serve(ours, self.door.clone());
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

    pub(super) fn serve(&self, socket: UnixStream, door: Door) {
        let (registry, stop) = (self.registry.clone(), self.stop.clone());
        self.connections
            .spawn(async move { connection::serve(registry, socket, door, &stop).await });
    }

    pub(super) fn connections(&self) -> usize {
        self.connections.len()
    }

    /// Whether it has no connection, running turn or ephemeral thread.
    pub(super) fn is_idle(&self) -> bool {
        self.connections.is_empty() && !self.registry.service().is_busy()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
