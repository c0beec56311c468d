//! An MCP server with which an agent looks back over its session. It is a client of the protocol.

mod budget;
mod caller;
mod pins;
mod session;
mod threads;
mod tools;
mod usage;

use std::path::PathBuf;

use parking_lot::Mutex;
use rmcp::{ServiceExt, handler::server::tool::ToolRouter, service::ServerInitializeError};

use self::budget::Budget;
use crate::{
    client, config::Excluded, harness::Places, import::ImportError, model::ThreadId, rpc::Backend,
};

pub(crate) struct Settings {
    pub backend: Backend,
    pub home: PathBuf,
    /// This folder, and where the tools keep their transcripts.
    pub places: Places,
    pub excluded: Excluded,
    /// The session or its file, if it is not to be found from each call.
    pub thread: Option<ThreadId>,
    pub transcript: Option<PathBuf>,
    /// The session of Claude Code that started this server.
    pub claude_session: Option<String>,
    pub all_projects: bool,
    pub max_searches: u32,
}

struct Server {
    settings: Settings,
    budget: Mutex<Budget>,
    /// The session that Claude Code last called from. `/clear` begins another.
    claude_session: Mutex<Option<String>>,
    tools: ToolRouter<Self>,
}

/// Why the server stopped, other than because its client left.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    #[error(
        "the MCP handshake failed: {0}; this command is for an agent to start, see `threadle setup`"
    )]
    Handshake(Box<ServerInitializeError>),
    #[error("the MCP server failed: {0}")]
    Crashed(#[from] tokio::task::JoinError),
}

/// Why a tool has no answer, worded for the model.
#[derive(Debug, thiserror::Error)]
enum ToolError {
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error("cannot import this session's transcript: {0}")]
    Import(#[from] ImportError),
    #[error(
        "No session was found for {0}, so there is nothing to look back on. Go on with what you have."
    )]
    NoSession(String),
    #[error(
        "Thread {0} belongs to another folder and is out of reach: \
         this server was started without --all-projects."
    )]
    OutOfReach(ThreadId),
    #[error("The user has excluded this folder from being recorded. Go on with what you have.")]
    Excluded,
    #[error("Say which item, with its itemId from a search or from the list of pins.")]
    NoItem,
    #[error(transparent)]
    Period(#[from] crate::model::InvalidPeriod),
    #[error("{0}")]
    Spent(String),
}

/// Serves on standard input and output until the client leaves.
pub(crate) async fn serve(settings: Settings) -> Result<(), ServeError> {
    let budget = Mutex::new(Budget::new(settings.max_searches));
    let claude_session = Mutex::new(settings.claude_session.clone());
    let server = Server { settings, budget, claude_session, tools: Server::router() };
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(ServeError::Handshake(error.into())),
    }
}
