//! The errors that many methods share.

use crate::{
    model::{ItemId, ThreadId, TurnId},
    protocol::{Error, ErrorKind, Result},
    store::{Store, StoreError},
};

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let kind = match &error {
            StoreError::Conflict => ErrorKind::Conflict,
            StoreError::Full | StoreError::MemoryFull(_) => ErrorKind::StorageFull,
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

/// Whether a read found entries missing only because their thread was deleted under it.
pub(crate) async fn was_swept<T: Sync>(
    store: &dyn Store,
    thread: ThreadId,
    read: &Result<T>,
) -> Result<bool> {
    let found_damage = read.as_ref().is_err_and(|error| error.kind == ErrorKind::Damaged);
    Ok(found_damage && store.thread(thread).await?.is_none())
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

pub(crate) fn turn_left(thread: ThreadId, turn: &TurnId) -> Error {
    conflict(format!(
        "turn {turn} has ended, and a revert or a checkout has taken thread {thread} off it; its \
         items stay, as a branch. Read thread/context again, and record in a new turn"
    ))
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
