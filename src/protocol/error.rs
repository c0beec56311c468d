//! Errors, as the wire carries them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    model::{InvalidId, InvalidJson},
    wire::envelope::{Refusal, RefusalKind},
};

/// The outcome of a method.
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. It serializes as a JSON-RPC error object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(from = "ErrorObject", into = "ErrorObject")]
#[schemars(rename = "RpcError", description = "Why a request failed.")]
#[error("{message}")]
pub struct Error {
    /// The cause, for programs.
    pub kind: ErrorKind,
    /// The object, the cause and the next step, for people.
    pub message: String,
    /// Members of `data` beside `kind`.
    pub data: Option<Box<Map<String, Value>>>,
}

impl Error {
    /// An error with no further data.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), data: None }
    }

    /// The error with one more member in its `data`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.data.get_or_insert_default().insert(name.to_owned(), value.into());
        self
    }

    /// The JSON-RPC code.
    pub fn code(&self) -> i32 {
        self.kind.code()
    }

    /// The JSON-RPC error's `data`.
    pub(crate) fn wire_data(&self) -> ErrorData {
        ErrorData { kind: self.kind, more: self.data.as_deref().cloned().unwrap_or_default() }
    }
}

impl From<InvalidJson> for Error {
    fn from(cause: InvalidJson) -> Self {
        Self::new(ErrorKind::InvalidParams, cause.to_string())
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { kind, message }: Refusal) -> Self {
        let kind = match kind {
            RefusalKind::ParseError => ErrorKind::ParseError,
            RefusalKind::InvalidRequest => ErrorKind::InvalidRequest,
            RefusalKind::TooLarge => ErrorKind::TooLarge,
        };
        Self::new(kind, message)
    }
}

impl From<InvalidId> for Error {
    fn from(cause: InvalidId) -> Self {
        Self::new(ErrorKind::InvalidParams, cause.to_string())
    }
}

/// The cause of an error, for programs. Later versions may add kinds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The message is not JSON.
    ParseError,
    /// The message is not a JSON-RPC request, or makes no sense at this point.
    InvalidRequest,
    /// There is no such method.
    MethodNotFound,
    /// A param is missing or wrong.
    InvalidParams,
    /// The connection has not called `initialize`.
    NotInitialized,
    /// The thread, turn or item does not exist.
    NotFound,
    /// The thread is not in the state that the request expects, or an id has other content.
    Conflict,
    /// The message or the answer is over a limit.
    TooLarge,
    /// Something else is under way. The same request may work later.
    Busy,
    /// The thread is archived.
    Archived,
    /// This connection may not do that.
    Forbidden,
    /// No agent is attached and no model is set, so nothing can answer a turn.
    NoAgent,
    /// The request needs a model, and none is set, or it cannot be reached or refuses the key.
    ModelUnavailable,
    /// The model was called, and failed.
    ModelFailed,
    /// What must be kept is larger than the target.
    CannotCompact,
    /// The disk is full. Nothing was written.
    StorageFull,
    /// The store could not be read or written.
    Storage,
    /// Stored data failed its check.
    Damaged,
    /// A guard of the thread refused. Nothing was changed.
    Vetoed = 19,
    /// A fault in the server.
    #[default]
    #[serde(other)]
    // serde wants it last, and its number is released.
    Internal = 18,
}

impl ErrorKind {
    /// The JSON-RPC code: the standard one where there is one, and -32600 for any refusal.
    pub fn code(self) -> i32 {
        match self {
            Self::ParseError => -32700,
            Self::MethodNotFound => -32601,
            Self::InvalidParams => -32602,
            Self::Storage | Self::Damaged | Self::Internal => -32603,
            _ => -32600,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ErrorObject {
    /// The JSON-RPC code. A refused operation gets -32600.
    code: i32,
    /// The object, the cause and the next step, for people.
    message: String,
    /// The cause, for programs.
    #[serde(default)]
    data: ErrorData,
}

/// The cause of an error, for programs. A `conflict` over `expectedSeq` adds the thread's `seq`,
/// `cannotCompact` adds `leastTokens`, `damaged` adds `cause`, `vetoed` adds `reason`, and `busy`
/// over a token's rate adds `retryAfterMs`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ErrorData {
    /// The cause.
    #[serde(default)]
    kind: ErrorKind,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl From<Error> for ErrorObject {
    fn from(error: Error) -> Self {
        Self { code: error.code(), data: error.wire_data(), message: error.message }
    }
}

impl From<ErrorObject> for Error {
    fn from(ErrorObject { message, data, .. }: ErrorObject) -> Self {
        Self { kind: data.kind, message, data: (!data.more.is_empty()).then(|| data.more.into()) }
    }
}
