//! Work that no request waits for: letting go of idle threads, and sweeping up after deletions.

use std::time::Duration;

use super::Service;
use crate::protocol::{Error, ErrorKind, Result};

const ROUND: Duration = Duration::from_secs(2);

impl Service {
    pub(super) async fn keep_up(self) {
        // A deletion before the last stop may have left work, which need not slow the start.
        let mut sweep_is_due = true;
        loop {
            tokio::select! {
                () = self.stopping.cancelled() => return,
                () = self.deleted.notified() => sweep_is_due = true,
                () = tokio::time::sleep(ROUND) => {
                    let ended = self.threads.evict();
                    // Another server may have died, or let go of a hold, with work left.
                    sweep_is_due |= !ended.is_empty() || self.store.is_shared();
                    for thread in ended {
                        if let Err(error) = thread.discard().await {
                            tracing::warn!(kind = ?error.kind, "cannot free an ephemeral thread");
                        }
                    }
                }
            }
            if sweep_is_due && !self.care.holds_sweeps() {
                sweep_is_due = self
                    .sweep()
                    .await
                    .inspect_err(|error| tracing::warn!(kind = ?error.kind, "a sweep failed"))
                    .is_err();
            }
        }
    }

    /// Removes what deleted threads left and no fork stands on.
    pub(crate) async fn sweep(&self) -> Result<()> {
        loop {
            if self.care.holds_sweeps() {
                let message = "a backup, restore or verify is under way; try again when it ends";
                return Err(Error::new(ErrorKind::Busy, message));
            }
            // An ephemeral fork leaves no hold in the store, so its family waits until it ends.
            let ephemeral = self.threads.all().into_iter().filter(|live| live.is_ephemeral());
            let spared: Vec<_> =
                ephemeral.filter(|live| live.is_busy()).map(|live| live.family()).collect();
            if self.stopping.is_cancelled() || !self.store.sweep(&spared).await? {
                return Ok(());
            }
        }
    }
}
