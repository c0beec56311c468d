//! A typed client for the protocol.
//!
//! [`Client::connect`] reaches a home's daemon, and starts it if need be. [`Client::websocket`]
//! reaches a listener. [`Client::embedded`] reaches a [`Server`] in this process:
//!
//! ```
//! use serde_json::json;
//! use threadle::{Options, Server, client::Client, model::Json, protocol::*};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let home = tempfile::tempdir()?;
//! let server = Server::open(&Options::new(home.path())).await?;
//! let client = Client::embedded(&server, "my-agent").await?;
//! let mut events = client.events();
//!
//! let thread_id = client.call(ThreadStartParams::default()).await?.thread.id;
//! let items = vec![Json::of(&json!({"type": "agentMessage", "text": "Hello."}))];
//! client.call(TurnRecordParams { thread_id, items, ..Default::default() }).await?;
//!
//! let completed = events.wait_for::<TurnCompletedNotification>().await?;
//! assert_eq!(completed.thread_id, thread_id);
//!
//! client.close().await?;
//! server.shutdown().await;
//! # Ok(())
//! # }
//! ```

mod events;
mod inbox;
mod path;
mod transport;

use std::sync::Arc;

use serde::Serialize;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

pub use self::events::{Event, Events, RequestId};
use self::{inbox::Inbox, transport::Transport};
#[cfg(feature = "server")]
use crate::rpc::Server;
use crate::{
    config::Options,
    model::{InvalidJson, Json},
    protocol::{
        self, ClientInfo, ErrorKind, InitializeCapabilities, InitializeParams, InitializeResponse,
        Notification, Request,
    },
    rpc::{Link, ServerError, VERSION, Visitor, daemon, remote},
    wire::{Line, envelope},
};

/// Why a call failed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server answered with an error.
    #[error(transparent)]
    Rpc(#[from] protocol::Error),
    /// The server could not be reached, or the connection ended.
    #[error(transparent)]
    Connection(Arc<ServerError>),
    /// The server sent something of another shape than this version expects.
    #[error("cannot read the server's message: {0}")]
    Unreadable(#[from] InvalidJson),
    /// [`Events`] were not read as fast as they came, or later ones have taken their place.
    #[error("too many events went unread; catch up with thread/resume and afterSeq")]
    Lagged,
}

impl Error {
    /// The kind of the server's error, if this is one.
    pub fn kind(&self) -> Option<ErrorKind> {
        match self {
            Self::Rpc(error) => Some(error.kind),
            _ => None,
        }
    }
}

impl From<ServerError> for Error {
    fn from(cause: ServerError) -> Self {
        Self::Connection(Arc::new(cause))
    }
}

/// The outcome of a client's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An initialized connection, with `extendedItems` on. Calls may overlap, and a clone shares the
/// connection, which ends with the last of them.
#[derive(Debug, Clone)]
pub struct Client {
    /// `None` asks for an orderly end.
    outgoing: mpsc::Sender<Option<Line>>,
    inbox: Arc<Inbox>,
    server: Arc<InitializeResponse>,
    _carrier: Arc<AbortOnDropHandle<()>>,
}

#[derive(Serialize)]
struct Call<'a, P> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: P,
}

impl Client {
    /// Connects to the daemon of the home in `options`, and starts it if there is none. Options
    /// from an environment with `THREADLE_URL` lead to that server instead. `name`
    /// becomes the `originator` of the threads that this client starts.
    pub async fn connect(options: &Options, name: &str) -> Result<Self> {
        if let Some(server) = &options.remote {
            return Self::start(
                Transport::Socket(remote::connect(server, &options.cwd).await?),
                name,
            )
            .await;
        }
        let link = daemon::connect(options, &Visitor::default()).await?;
        if let Some(warning) = &link.warning {
            tracing::warn!("{warning}");
        }
        Self::over(link, name).await
    }

    /// Connects to a `ws://` or `wss://` listener, with its bearer token if it needs one.
    pub async fn websocket(url: &str, token: Option<&str>, name: &str) -> Result<Self> {
        Self::start(Transport::websocket(url, token).await?, name).await
    }

    /// Connects to a server in this process.
    #[cfg(feature = "server")]
    pub async fn embedded(server: &Server, name: &str) -> Result<Self> {
        Self::start(Transport::Socket(server.connect()?), name).await
    }

    pub(crate) async fn over(link: Link, name: &str) -> Result<Self> {
        Self::start(Transport::Socket(link.socket), name).await
    }

    async fn start(transport: Transport, name: &str) -> Result<Self> {
        let (outgoing, queued) = mpsc::channel(64);
        let inbox = Arc::new(Inbox::default());
        let carrier = AbortOnDropHandle::new(tokio::spawn(transport.carry(queued, inbox.clone())));
        let client = Self { outgoing, inbox, server: Arc::default(), _carrier: Arc::new(carrier) };
        let hello = InitializeParams {
            client_info: ClientInfo { name: name.into(), title: None, version: VERSION.into() },
            capabilities: Some(InitializeCapabilities {
                extended_items: Some(true),
                ..Default::default()
            }),
        };
        Ok(Self { server: Arc::new(client.call(hello).await?), ..client })
    }

    /// What the server said of itself.
    pub fn server(&self) -> &InitializeResponse {
        &self.server
    }

    /// Calls the method that `params` belongs to.
    pub async fn call<P: Request>(&self, params: P) -> Result<P::Response> {
        Ok(self.call_raw(P::METHOD, params).await?.parse()?)
    }

    /// Calls a method by name, and gives its result as it came.
    ///
    /// # Panics
    /// If `params` has no JSON form, as [`Json::of`] does.
    pub async fn call_raw(&self, method: &str, params: impl Serialize) -> Result<Json> {
        let (id, reply) = self.inbox.expect_reply();
        let line = Line::of(&Call { id: Some(id), method, params });
        self.send(line).await?;
        match reply.await {
            Ok(outcome) => outcome,
            Err(_) => Err(self.inbox.failure().await),
        }
    }

    /// Sends a notification, such as a delta of the turn that this client owns.
    pub async fn notify<N: Notification>(&self, params: N) -> Result<()> {
        self.notify_raw(N::METHOD, params).await
    }

    pub(crate) async fn notify_raw(&self, method: &str, params: impl Serialize) -> Result<()> {
        self.send(Line::of(&Call { id: None, method, params })).await
    }

    /// Starts collecting notifications and server requests, in place of any earlier [`Events`].
    /// Until then they are dropped, so call this before the request that subscribes.
    pub fn events(&self) -> Events {
        self.inbox.subscribe()
    }

    /// Answers a server request with its [`Response`](protocol::ServerRequest::Response).
    ///
    /// # Panics
    /// If `result` has no JSON form, as [`Json::of`] does.
    pub async fn answer(&self, id: &RequestId, result: impl Serialize) -> Result<()> {
        self.send(Line::new(envelope::reply(&id.0, Ok::<_, ()>(result)))).await
    }

    /// Answers a server request with an error.
    pub async fn decline(&self, id: &RequestId, error: protocol::Error) -> Result<()> {
        self.send(Line::new(envelope::reply(&id.0, Err::<(), _>(error)))).await
    }

    /// Ends the connection for every clone, once all that was sent has reached the server.
    pub async fn close(self) -> Result<()> {
        // If the connection has already ended, the inbox knows how.
        let _ = self.outgoing.send(None).await;
        self.inbox.ended().await
    }

    async fn send(&self, line: Line) -> Result<()> {
        match self.outgoing.send(Some(line)).await {
            Ok(()) => Ok(()),
            Err(_) => Err(self.inbox.failure().await),
        }
    }
}
