//! The server that a command talks to.

use std::sync::Arc;

use super::{Link, Server, ServerError, daemon};
use crate::config::Options;

/// The server that a process's connections go to.
#[derive(Clone)]
pub(crate) enum Backend {
    /// The home's daemon, which is started when need be.
    Daemon(Arc<Options>),
    /// A server in this process.
    Embedded(Arc<Server>),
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
