//! The service's own tasks, and work that is too slow for an asynchronous thread.

use tokio::task::{JoinError, JoinHandle, spawn_blocking};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::protocol::{Error, ErrorKind, Result};

/// Every task that no request owns. A shutdown tells them to stop, and waits for them.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    tracker: TaskTracker,
    stopping: CancellationToken,
}

impl Tasks {
    pub fn spawn<F>(&self, task: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        self.tracker.spawn(task)
    }

    /// The outcome of `work`, or none if the service stops first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.stopping.run_until_cancelled(work).await
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.is_cancelled()
    }

    pub fn stop(&self) {
        self.stopping.cancel();
    }

    pub async fn wait(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }
}

/// Runs `work` where it holds up no other request.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    spawn_blocking(work).await.map_err(crashed)
}

/// The error for a task that panicked.
pub(crate) fn crashed(_: JoinError) -> Error {
    Error::new(ErrorKind::Internal, "this hit a bug in threadle; daemon.log in the home says where")
}
