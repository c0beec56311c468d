//! The errors that many methods share.

use crate::{
    model::{ItemId, ThreadId, TurnId},
    protocol::{Error, ErrorKind},
    store::StoreError,
};

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let kind = match &error {
            StoreError::Conflict => ErrorKind::Conflict,
            StoreError::Full => ErrorKind::StorageFull,
            StoreError::Damaged(_) => ErrorKind::Damaged,
            StoreError::Locked => ErrorKind::Busy,
            StoreError::NewerFormat(_) | StoreError::Unavailable(_) => ErrorKind::Storage,
        };
        let told = Self::new(kind, error.to_string());
        match error {
            StoreError::Damaged(cause) => told.with("cause", cause),
            _ => told,
        }
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidParams, message)
}

pub(crate) fn conflict(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Conflict, message)
}

pub(crate) fn no_thread(id: ThreadId) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("thread not found: {id}; thread/list shows the stored ones"),
    )
}

pub(crate) fn no_turn(id: &TurnId) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("turn not found: {id}; thread/turns/list shows the thread's turns"),
    )
}

pub(crate) fn no_item(id: &ItemId) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("item not found: {id}; thread/items/list shows the thread's items"),
    )
}

pub(crate) fn turn_running(thread: ThreadId, turn: &TurnId) -> Error {
    conflict(format!(
        "thread {thread} has a running turn, {turn}; interrupt it or wait for turn/completed"
    ))
}
