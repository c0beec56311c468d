//! Keeping up with the other servers on a shared store.

mod backlog;

use std::{mem, pin::pin, sync::Arc, time::Duration};

use futures_util::{FutureExt, StreamExt, stream, stream::FuturesUnordered};
use tokio::{sync::Notify, time::sleep};

use self::backlog::Backlog;
use crate::{
    model::{Seq, ThreadId, ThreadStartReason},
    protocol::{ErrorKind, Result, ThreadDeletedNotification, ThreadTreeChangedNotification},
    service::{
        connections::Notice,
        error::was_swept,
        history::ThreadSnapshot,
        tasks::Tasks,
        thread::{Event, LoadedThread, Threads},
    },
    store::{Change, ForkOrigin, WriteKind, Written},
};

/// How many threads are caught up with at once.
const WIDTH: usize = 32;
/// How many writes may wait in memory for their threads.
const BACKLOG: usize = 1 << 16;
const ROUND: Duration = Duration::from_secs(1);

/// Tells this server's connections of what the others do.
pub(crate) struct Replication {
    pub threads: Arc<Threads>,
    pub tasks: Tasks,
}

impl Replication {
    /// Runs until the service stops.
    pub async fn run(self) {
        let has_new_identity = Notify::new();
        tokio::join!(
            self.tasks.unless_stopped(self.follow_writes(&has_new_identity)),
            self.tasks.unless_stopped(self.reload_on(&has_new_identity)),
            self.follow_deaths(),
        );
    }

    /// Each thread goes at its own pace, so one that is busy delays the events of no other.
    async fn follow_writes(&self, has_new_identity: &Notify) {
        let store = &self.threads.store;
        let mut pages = pin!(stream::repeat(()).then(|()| store.next_writes()));
        let (mut backlog, mut running) = (Backlog::default(), FuturesUnordered::new());
        let mut identity = store.identity();
        loop {
            tokio::select! {
                // When the backlog is full, the rest waits in the journal.
                Some(page) = pages.next(), if backlog.writes < BACKLOG => {
                    // The store reports its own outages.
                    let writes = page.unwrap_or_default();
                    let known = mem::replace(&mut identity, store.identity());
                    if known != identity {
                        has_new_identity.notify_one();
                    }
                    if known != identity || !writes.is_empty() {
                        self.threads.hub.note_commit();
                    }
                    writes.into_iter().for_each(|write| backlog.push(write));
                }
                Some(thread) = running.next() => backlog.finish(thread),
            }
            while running.len() < WIDTH
                && let Some((thread, writes)) = backlog.start()
            {
                running.push(self.take_in(writes).map(move |()| thread));
            }
        }
    }

    /// After a failover the store may lack writes that the threads in memory have.
    async fn reload_on(&self, has_new_identity: &Notify) {
        loop {
            has_new_identity.notified().await;
            let reload = |loaded: Arc<LoadedThread>| async move {
                loaded.shrink(Duration::ZERO);
                // If this fails, the next request for the thread does the same.
                drop(loaded.snapshot().await);
            };
            stream::iter(self.threads.all_in_memory()).for_each_concurrent(WIDTH, reload).await;
        }
    }

    /// Interrupts the turns of dead servers, where no request would come upon them.
    async fn follow_deaths(&self) {
        while self.tasks.unless_stopped(sleep(ROUND)).await.is_some() {
            // The next round tries again.
            let recover = |loaded: Arc<LoadedThread>| async move { drop(loaded.recover().await) };
            stream::iter(self.threads.all_in_memory()).for_each_concurrent(WIDTH, recover).await;
        }
    }

    /// Takes in one thread's writes, in order. An outage is waited out, so that no event is lost.
    async fn take_in(&self, mut writes: Vec<Written>) {
        // What came before a deletion cannot be read any more.
        let deletion = writes.iter().rposition(|write| write.kind == WriteKind::Deleted);
        writes.drain(..deletion.unwrap_or(0));
        // Catching up goes to the thread's end, so a run of additions is taken in at once.
        writes.dedup_by(|next, run| {
            let continues = next.kind == WriteKind::Extended && run.kind == WriteKind::Extended;
            if continues {
                run.seq = run.seq.max(next.seq);
                // The run is this server's own only if all of it is.
                if next.node != self.threads.store.node() {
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
        let is_foreign = write.node != self.threads.store.node();
        if is_foreign && write.kind == WriteKind::Changed {
            self.forget_redacted(write).await?;
        }
        if is_foreign && let WriteKind::Created(reason) = write.kind {
            self.announce_start(write.thread, reason).await?;
        }
        match self.threads.in_memory(write.thread) {
            // The deletion is published already, and a refresh would query the store to learn that.
            Some(loaded) if write.kind == WriteKind::Deleted && loaded.last_seen().is_none() => {}
            // This server's own write counts too, if the reply to it was lost.
            Some(loaded) => loaded.refresh(write.seq).await?,
            None if is_foreign => {
                let announced = self.announce(write).await;
                if !was_swept(&*self.threads.store, write.thread, &announced).await? {
                    announced?;
                }
            }
            None => {}
        }
        if is_foreign && write.kind == WriteKind::Deleted {
            let Written { thread, forked_from, owner, .. } = *write;
            self.threads.announce_gap(&*self.threads.store, thread, forked_from, owner).await;
        }
        Ok(())
    }

    /// The redacting server knows nothing of the ephemeral forks here, which cache what they read.
    async fn forget_redacted(&self, write: &Written) -> Result<()> {
        let mut ephemeral = self.threads.all_in_memory();
        ephemeral.retain(|loaded| loaded.is_ephemeral());
        let is_redaction = |(_, change): &(Seq, Change)| change.is_redaction();
        if !ephemeral.is_empty() && self.changes_of(write).await?.iter().any(is_redaction) {
            ephemeral.iter().for_each(|loaded| loaded.shrink(Duration::ZERO));
        }
        Ok(())
    }

    async fn announce_start(&self, id: ThreadId, reason: ThreadStartReason) -> Result<()> {
        if self.threads.hub.has_peers()
            && let Some(record) = self.threads.store.thread(id).await?
        {
            self.threads.hub.announce(self.threads.describe(&record), reason);
            if let Some(ForkOrigin { thread: thread_id, .. }) = record.info.forked_from {
                let changed = Notice::new(&ThreadTreeChangedNotification { thread_id });
                self.threads.hub.broadcast(record.info.owner_id(), &changed);
            }
        }
        Ok(())
    }

    /// Tells what every connection hears of, for a thread that is not in memory here.
    async fn announce(&self, write: &Written) -> Result<()> {
        let (thread_id, seq) = (write.thread, write.seq);
        let has_events = match write.kind {
            WriteKind::Deleted => {
                self.threads.hub.broadcast(
                    write.owner,
                    &Notice::new(&ThreadDeletedNotification { thread_id, seq }),
                );
                return Ok(());
            }
            WriteKind::Changed => self.threads.hub.has_peers(),
            WriteKind::Created(_) | WriteKind::Extended => false,
        };
        if !has_events && !self.threads.hub.has_list_watchers() {
            return Ok(());
        }
        let Some(record) = self.threads.store.thread(thread_id).await? else { return Ok(()) };
        if has_events {
            let snapshot =
                ThreadSnapshot::load(Arc::clone(&self.threads.store), record.clone()).await?;
            let passing = LoadedThread::stored(snapshot.clone(), Arc::clone(&self.threads.hub));
            let events = passing.events(&snapshot, &self.changes_of(write).await?, false).await?;
            // One who has resumed the thread meanwhile is past these changes.
            if self.threads.in_memory(thread_id).is_none() {
                for (_, event) in events {
                    if let Event::Global(notice) = event {
                        passing.broadcast(&notice);
                    }
                }
            }
        }
        self.threads.hub.list_changed(|| self.threads.describe(&record));
        Ok(())
    }

    async fn changes_of(&self, write: &Written) -> Result<Vec<(Seq, Change)>> {
        let count =
            usize::try_from(write.seq.saturating_sub(write.seq_before)).unwrap_or(usize::MAX);
        Ok(self.threads.store.changes(write.thread, write.seq_before, count).await?)
    }
}
