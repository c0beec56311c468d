//! Keeping up with the other servers on a shared store.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use tokio::time::sleep;

use super::{Live, Notice, Path, Service, news::News, was_swept};
use crate::{
    model::{Seq, ThreadId},
    protocol::*,
    store::{Change, Deed, Written},
};

/// How many threads are caught up with at once.
const WIDTH: usize = 4;
const ROUND: Duration = Duration::from_secs(1);

impl Service {
    pub(super) async fn follow(self) {
        tokio::join!(self.follow_writes(), self.follow_deaths());
    }

    /// Tells this server's connections of what the others write.
    async fn follow_writes(&self) {
        let work = async {
            let mut identity = self.store.identity();
            loop {
                // The store reports its own outages, and the journal waits.
                let writes = self.store.next_writes().await.unwrap_or_default();
                let known = std::mem::replace(&mut identity, self.store.identity());
                if known != identity || !writes.is_empty() {
                    self.hub.note_commit();
                }
                let mut by_thread = IndexMap::<_, Vec<_>>::new();
                for write in writes {
                    by_thread.entry(write.thread).or_default().push(write);
                }
                stream::iter(by_thread.into_values())
                    .for_each_concurrent(WIDTH, |writes| self.take_in(writes))
                    .await;
            }
        };
        self.stopping.run_until_cancelled(work).await;
    }

    /// Interrupts the turns of dead servers, where no request would come upon them.
    async fn follow_deaths(&self) {
        while self.stopping.run_until_cancelled(sleep(ROUND)).await.is_some() {
            for live in self.threads.all() {
                if live.recover().await.is_err_and(|error| error.kind == ErrorKind::Storage) {
                    break;
                }
            }
        }
    }

    /// Takes in one thread's writes, in order. An outage is waited out, so that no news is lost.
    async fn take_in(&self, mut writes: Vec<Written>) {
        // What came before a deletion cannot be read any more.
        let deletion = writes.iter().rposition(|write| write.deed == Deed::Deleted);
        writes.drain(..deletion.unwrap_or(0));
        // Catching up goes to the thread's end, so a run of additions is one piece of news.
        writes.dedup_by(|next, run| {
            let continues = next.deed == Deed::Extended && run.deed == Deed::Extended;
            if continues {
                run.seq = run.seq.max(next.seq);
                // The run is this server's own only if all of it is.
                if next.node != self.store.node() {
                    run.node = next.node;
                }
            }
            continues
        });
        for write in &writes {
            while let Err(error) = self.take_in_one(write).await {
                if error.kind != ErrorKind::Storage {
                    tracing::warn!(thread = %write.thread, kind = ?error.kind, "cannot follow a write");
                    break;
                }
                sleep(ROUND).await;
            }
        }
    }

    async fn take_in_one(&self, write: &Written) -> Result<()> {
        let is_foreign = write.node != self.store.node();
        if is_foreign && write.deed == Deed::Changed {
            self.forget_redacted(write).await?;
        }
        if is_foreign && let Deed::Created(reason) = write.deed {
            self.announce_start(write.thread, reason).await?;
        }
        match self.threads.get(write.thread) {
            // This server's own write is news too, if the reply to it was lost.
            Some(live) => live.refresh(write.seq).await?,
            None if is_foreign => {
                let announced = self.announce(write).await;
                if !was_swept(&*self.store, write.thread, &announced).await? {
                    announced?;
                }
            }
            None => {}
        }
        match (write.deed, write.forked_from) {
            (Deed::Created(_), Some(thread_id)) if is_foreign => {
                self.hub.broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id }));
            }
            (Deed::Deleted, source) if is_foreign => {
                self.announce_gap(&*self.store, write.thread, source).await;
            }
            _ => {}
        }
        Ok(())
    }

    /// The redacting server knows nothing of the ephemeral forks here, which cache what they read.
    async fn forget_redacted(&self, write: &Written) -> Result<()> {
        let mut ephemeral = self.threads.all();
        ephemeral.retain(|live| live.is_ephemeral());
        let is_redaction = |(_, change): &(Seq, Change)| matches!(change, Change::Redacted { .. });
        if !ephemeral.is_empty() && self.changes_of(write).await?.iter().any(is_redaction) {
            ephemeral.iter().for_each(|live| live.shrink(Duration::ZERO));
        }
        Ok(())
    }

    async fn announce_start(&self, id: ThreadId, reason: ThreadStartReason) -> Result<()> {
        if self.hub.has_peers()
            && let Some(record) = self.store.thread(id).await?
        {
            let (thread, seq) = (self.describe(&record), record.state.seq);
            self.hub.broadcast(&Notice::new(&ThreadStartedNotification { thread, reason, seq }));
        }
        Ok(())
    }

    /// Tells what is every connection's news, for a thread that is not in memory here.
    async fn announce(&self, write: &Written) -> Result<()> {
        let (thread_id, seq) = (write.thread, write.seq);
        let has_news = match write.deed {
            Deed::Deleted => {
                self.hub.broadcast(&Notice::new(&ThreadDeletedNotification { thread_id, seq }));
                return Ok(());
            }
            Deed::Changed => self.hub.has_peers(),
            Deed::Created(_) | Deed::Extended => false,
        };
        if !has_news && !self.hub.has_list_watchers() {
            return Ok(());
        }
        let Some(record) = self.store.thread(thread_id).await? else { return Ok(()) };
        if has_news {
            let path = Path::load(Arc::clone(&self.store), record.clone()).await?;
            let passing = Live::loaded(path.clone(), Arc::clone(&self.hub));
            let news = passing.news(&path, &self.changes_of(write).await?, false).await?;
            // One who has resumed the thread meanwhile is past these changes.
            if self.threads.get(thread_id).is_none() {
                for news in news {
                    if let News::Global(notice) = news {
                        self.hub.broadcast(&notice);
                    }
                }
            }
        }
        self.hub.list_changed(|| self.describe(&record));
        Ok(())
    }

    async fn changes_of(&self, write: &Written) -> Result<Vec<(Seq, Change)>> {
        let count =
            usize::try_from(write.seq.saturating_sub(write.seq_before)).unwrap_or(usize::MAX);
        Ok(self.store.changes(write.thread, write.seq_before, count).await?)
    }
}
