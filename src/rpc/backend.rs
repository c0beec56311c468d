//! What stands behind a door.

use std::sync::Arc;

use tokio::net::UnixStream;

use super::{Options, Server, ServerError, daemon};

/// The server that a door's connections go to.
#[derive(Clone)]
pub(crate) enum Backend {
    /// The home's daemon, which is started when need be.
    Daemon(Arc<Options>),
    /// A server in this process.
    Embedded(Arc<Server>),
}

/// A connection to a server.
#[derive(Debug)]
pub(crate) struct Link {
    pub socket: UnixStream,
    /// Something about the server that its user should know.
    pub warning: Option<String>,
}

impl Backend {
    pub async fn open(&self) -> Result<Link, ServerError> {
        match self {
            Self::Daemon(options) => daemon::connect(options).await,
            Self::Embedded(server) => Ok(Link { socket: server.connect()?, warning: None }),
        }
    }

    /// Closes a server in this process. A daemon goes on.
    pub async fn close(&self) {
        if let Self::Embedded(server) = self {
            server.close().await;
        }
    }
}
