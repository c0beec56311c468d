//! The server that a command talks to.

use std::sync::Arc;

use super::{Link, Server, ServerError, Visitor, daemon, remote};
use crate::{
    config::Options,
    protocol::{Error, ErrorKind},
};

/// The server that a process's connections go to.
#[derive(Clone)]
pub(crate) enum Backend {
    /// The server at `THREADLE_URL`, or else the home's daemon, which is started when need be.
    Shared(Arc<Options>),
    /// A server in this process.
    Embedded(Arc<Server>),
}

impl Backend {
    pub async fn open(&self) -> Result<Link, ServerError> {
        self.open_for(&Visitor::default()).await
    }

    pub async fn open_for(&self, visitor: &Visitor) -> Result<Link, ServerError> {
        let socket = match self {
            Self::Embedded(server) => server.connect_for(visitor).await?,
            Self::Shared(options) => match &options.remote {
                None => return daemon::connect(options, visitor).await,
                Some(_) if visitor.token.is_some() || visitor.is_stateless => {
                    let why =
                        "this listener only passes its own user's websockets on to THREADLE_URL";
                    return Err(ServerError::Denied(Error::new(ErrorKind::Forbidden, why)));
                }
                Some(server) => remote::connect(server, &options.cwd).await?,
            },
        };
        Ok(Link { socket, warning: None })
    }

    /// Closes a server in this process. A daemon goes on.
    pub async fn close(&self) {
        if let Self::Embedded(server) = self {
            server.close().await;
        }
    }
}
