//! Letting go of idle threads, and removing what deleted threads left and no fork shares.

use std::{sync::Arc, time::Duration};

use tokio::sync::Notify;

use crate::{
    protocol::{Error, ErrorKind, Result},
    service::{tasks::Tasks, thread::Threads},
    store::{Claim, Hold},
};

const ROUND: Duration = Duration::from_secs(2);

pub(crate) struct Sweeper {
    threads: Arc<Threads>,
    tasks: Tasks,
    deleted: Notify,
    /// A clone is held by whatever needs deleted history to stay where it is for now.
    hold: Arc<()>,
    /// A clone is held by whatever would be slowed by a sweep in the background.
    deferral: Arc<()>,
}

impl Sweeper {
    pub fn new(threads: Arc<Threads>, tasks: Tasks) -> Self {
        Self {
            threads,
            tasks,
            deleted: Notify::new(),
            hold: Arc::default(),
            deferral: Arc::default(),
        }
    }

    /// Says that a thread was deleted.
    pub fn wake(&self) {
        self.deleted.notify_one();
    }

    /// Keeps every server from sweeping, until the claim is dropped.
    pub async fn hold(&self) -> Result<Claim> {
        Ok(Claim::new((Arc::clone(&self.hold), self.threads.store.hold(Hold::Everything).await?)))
    }

    /// Starts no sweep in the background until the claim is dropped. One that is asked for still runs.
    pub fn defer(&self) -> Claim {
        Claim::new(Arc::clone(&self.deferral))
    }

    fn is_held(&self) -> bool {
        Arc::strong_count(&self.hold) > 1
    }

    /// Runs until the service stops.
    pub async fn run(self: Arc<Self>) {
        // A deletion before the last stop may have left work, which need not slow the start.
        let mut sweep_is_due = true;
        loop {
            tokio::select! {
                _ = self.tasks.unless_stopped(std::future::pending::<()>()) => return,
                () = self.deleted.notified() => sweep_is_due = true,
                () = tokio::time::sleep(ROUND) => {
                    let ended = self.threads.evict();
                    // Another server may have died, or let go of a hold, with work left.
                    sweep_is_due |= !ended.is_empty() || self.threads.store.is_shared();
                    for thread in ended {
                        if let Err(error) = thread.discard().await {
                            tracing::warn!(kind = ?error.kind, "cannot free an ephemeral thread");
                        }
                    }
                }
            }
            if sweep_is_due && !self.is_held() && Arc::strong_count(&self.deferral) == 1 {
                sweep_is_due = self
                    .sweep()
                    .await
                    .inspect_err(|error| tracing::warn!(kind = ?error.kind, "a sweep failed"))
                    .is_err();
            }
        }
    }

    /// Removes what deleted threads left and no fork stands on.
    pub async fn sweep(&self) -> Result<()> {
        loop {
            if self.is_held() {
                let message =
                    "a backup, restore, redaction or verify is under way; try again when it ends";
                return Err(Error::new(ErrorKind::Busy, message));
            }
            // An ephemeral fork leaves no hold in the store, so its family waits until it ends.
            let ephemeral =
                self.threads.all_in_memory().into_iter().filter(|loaded| loaded.is_ephemeral());
            let spared: Vec<_> =
                ephemeral.filter(|loaded| loaded.is_busy()).map(|loaded| loaded.family()).collect();
            if self.tasks.is_stopping() || !self.threads.store.sweep(&spared).await? {
                return Ok(());
            }
        }
    }
}
