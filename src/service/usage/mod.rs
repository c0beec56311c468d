//! The ledger: sums of the tokens that model calls used, kept in the store's [`Table::Usage`].
//!
//! It follows the journal, so no commit waits for it, and a report first brings it up to date. A
//! call belongs to the thread that wrote its entry, on whichever branch, so a fork adds none.
//!
//! [`Table::Usage`]: crate::store::Table::Usage

mod books;
mod calls;
mod pages;
mod posting;
mod report;

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{Mutex, watch},
    time::sleep,
};

use self::{posting::Posting, report::Report};
use super::thread::Threads;
use crate::protocol::{ErrorKind, Result, UsageReadParams, UsageRow};

/// How far the ledger may lag while no report is asked for.
const LAG: Duration = Duration::from_secs(30);

pub(crate) struct Ledger {
    threads: Arc<Threads>,
    /// Another node may post at the same time. One of the two then starts again.
    posting: Mutex<()>,
}

impl Ledger {
    pub fn new(threads: Arc<Threads>) -> Self {
        Self { threads, posting: Mutex::default() }
    }

    /// Keeps up in the background, so that a report seldom has much to wait for.
    pub async fn run(&self, mut commits: watch::Receiver<()>) {
        while commits.changed().await.is_ok() {
            sleep(LAG).await;
            commits.mark_unchanged();
            if let Err(error) = self.catch_up().await {
                tracing::warn!(kind = ?error.kind, "cannot sum the usage; the next report tries again");
            }
        }
    }

    /// Takes in every write that was acknowledged before the call.
    pub async fn catch_up(&self) -> Result<()> {
        let _alone = self.posting.lock().await;
        loop {
            match Posting::catch_up(&self.threads.store).await {
                Err(error) if error.kind == ErrorKind::Conflict => {}
                outcome => return outcome,
            }
        }
    }

    /// `params.under` must be absolute.
    pub async fn report(&self, params: UsageReadParams) -> Result<Vec<UsageRow>> {
        let mut report = Report::new(&params)?;
        let store = &*self.threads.store;
        let Some(id) = params.thread_id else {
            self.catch_up().await?;
            report.read_store(store).await?;
            return Ok(report.rows());
        };
        let loaded = self.threads.load(id).await?;
        let snapshot = loaded.snapshot().await?;
        if loaded.is_ephemeral() {
            let (store, from) = (snapshot.history.ancestry.store(), calls::Reached::default());
            let (calls, _) = calls::after(store, &snapshot.record, from, usize::MAX).await?;
            calls.iter().for_each(|call| report.add(call));
        } else {
            self.catch_up().await?;
            report.read_thread(store, &snapshot.record).await?;
        }
        Ok(report.rows())
    }
}
