//! The editor at the other end, and the errors that it is answered with.

use agent_client_protocol_schema::v1::{Error, ErrorCode, SessionNotification, SessionUpdate};
use serde_json::json;

use super::session_of;
use crate::{
    client,
    model::{InvalidJson, Json, ThreadId, TurnError},
    protocol::{self, ErrorKind},
    wire::peer::Peer,
};

/// An editor that has left hears nothing more, and the end of its input stops the rest.
#[derive(Clone)]
pub(super) struct Editor {
    pub peer: Peer,
    /// Whether it shows a `notice`, which is not a part of the conversation.
    pub takes_notices: bool,
}

impl Editor {
    pub async fn reply(&self, id: &Json, outcome: Result<Json, Failure>) {
        let _ = self.peer.reply(id, outcome.map_err(Error::from)).await;
    }

    pub async fn update(&self, thread: ThreadId, update: SessionUpdate) {
        let notification = SessionNotification::new(session_of(thread), update);
        let _ = self.peer.notify("session/update", notification).await;
    }
}

/// Why a request failed, worded for the editor's user.
#[derive(Debug, Clone, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Invalid(String),
    #[error("Method not found: `{0}`")]
    NoMethod(String),
    #[error("there is no session `{0}`; session/list shows the stored ones")]
    NoSession(String),
    #[error("session {0} is not open; open it with session/load or session/resume")]
    NotOpen(String),
    #[error("too many requests or sessions are waiting; close some, and try again")]
    Busy,
    #[error(
        "no agent can answer. Add `--agent claude-code`, or another agent, to this editor's \
         command for threadle. The server said: {0}"
    )]
    NoAgent(protocol::Error),
    #[error(transparent)]
    Refused(protocol::Error),
    #[error("{0}. What was stored is safe, and the next message connects again")]
    Disconnected(client::Error),
    #[error("{}", .0.message)]
    Turn(TurnError),
}

impl From<InvalidJson> for Failure {
    fn from(cause: InvalidJson) -> Self {
        Self::Invalid(format!("Invalid params: {cause}"))
    }
}

impl From<client::Error> for Failure {
    fn from(cause: client::Error) -> Self {
        match cause {
            client::Error::Rpc(error) if error.kind == ErrorKind::NoAgent => Self::NoAgent(error),
            client::Error::Rpc(error) => Self::Refused(error),
            other => Self::Disconnected(other),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let code = match &failure {
            Failure::Invalid(_) => ErrorCode::InvalidParams,
            Failure::NoMethod(_) => ErrorCode::MethodNotFound,
            Failure::NoSession(_) | Failure::NotOpen(_) => ErrorCode::ResourceNotFound,
            Failure::Refused(error) if error.kind == ErrorKind::NotFound => {
                ErrorCode::ResourceNotFound
            }
            Failure::Refused(error) | Failure::NoAgent(error) => error.code().into(),
            Failure::Busy | Failure::Disconnected(_) | Failure::Turn(_) => ErrorCode::InternalError,
        };
        let data = match &failure {
            Failure::Refused(error) | Failure::NoAgent(error) => Some(json!({"kind": error.kind})),
            Failure::Turn(error) => {
                error.additional_details.as_ref().map(|it| json!({"details": it}))
            }
            _ => None,
        };
        Self::new(code.into(), failure.to_string()).data(data)
    }
}
