//! Work that is too slow for an asynchronous thread.

use tokio::task::{JoinError, spawn_blocking};

use crate::protocol::{Error, ErrorKind, Result};

/// Runs `work` where it holds up no other request.
pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    spawn_blocking(work).await.map_err(crashed)
}

/// The error for a task that panicked.
pub(super) fn crashed(_: JoinError) -> Error {
    Error::new(ErrorKind::Internal, "this hit a bug in threadle; daemon.log in the home says where")
}
