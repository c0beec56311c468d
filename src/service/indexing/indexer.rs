//! The index's owner. A write only wakes it; a search waits until it has caught up.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    sync::Arc,
    time::Duration,
};

use tokio::{
    sync::{Mutex, OwnedMutexGuard, watch},
    time::{Instant, sleep},
};

use super::{feed::Feed, folder::IndexFolder, state::State, wait::Waiter};
use crate::{
    model::ThreadId,
    platform,
    protocol::{Error, ErrorKind, Result},
    search::{self, Checkpoint, Edit, Index, Snapshot},
    service::{background::Sweeper, thread::Threads},
    store::LaneId,
};

/// How much text one commit takes, which bounds the memory that indexing needs.
const BATCH_BYTES: usize = 4 << 20;
const JOURNAL_PAGE: usize = 4096;
/// Indexing starts once writes have paused this long, or have gone on for `PATIENCE`.
const QUIET: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(15);
/// While writes go on, indexing rests this many times as long as it has worked.
const REST: u32 = 7;

pub(crate) struct Indexer {
    pub(super) threads: Arc<Threads>,
    sweeper: Arc<Sweeper>,
    folder: IndexFolder,
    state: Arc<Mutex<State>>,
}

type Locked = OwnedMutexGuard<State>;

/// The threads that one catch-up has yet to look at. Several catch-ups may take turns, since what
/// there is to do for a thread is read from the index each time.
struct Pending {
    threads: VecDeque<ThreadId>,
    listed: HashSet<ThreadId>,
    /// Where the index stands once they are done.
    goal: Checkpoint,
    generation: u64,
}

impl Pending {
    /// With any thread left out, the index stays at its place in the journal.
    fn needed_by(mut self, waiter: &Waiter) -> Self {
        if !self.listed.iter().all(|thread| waiter.needs(thread)) {
            self.threads.retain(|thread| waiter.needs(thread));
            self.listed.retain(|thread| waiter.needs(thread));
            self.goal.cursor = 0;
        }
        self
    }

    fn push(&mut self, thread: ThreadId) {
        if self.listed.insert(thread) {
            self.threads.push_back(thread);
        }
    }
}

impl From<search::Error> for Error {
    fn from(cause: search::Error) -> Self {
        unusable(cause)
    }
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "the search index cannot be used: {cause}; check that the home's disk is writable and not full"
    );
    Error::new(ErrorKind::Internal, message)
}

/// Runs index work off the asynchronous threads.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> search::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|_| unusable("it is damaged"))??)
}

impl Indexer {
    pub fn new(folder: IndexFolder, threads: Arc<Threads>, sweeper: Arc<Sweeper>) -> Self {
        Self { threads, sweeper, folder, state: Arc::default() }
    }

    async fn lock(&self) -> Locked {
        Arc::clone(&self.state).lock_owned().await
    }

    // The lock travels with blocking work, so that it is held even if the caller is cancelled.
    async fn open(&self, mut state: Locked) -> Result<Locked> {
        let (folder, has_room) = (self.folder.path()?.to_owned(), self.folder.has_room());
        if state.is_ready(has_room) {
            return Ok(state);
        }
        blocking(move || state.open(&folder, has_room).map(|()| state)).await
    }

    async fn discard(&self, mut state: Locked) -> Result<Locked> {
        let folder = self.folder.path()?.to_owned();
        blocking(move || {
            // Its own failure is no reason to keep it.
            let _ = state.take().map(Index::close);
            Index::erase(&folder)?;
            Ok(state)
        })
        .await
    }

    pub async fn erase(&self) -> Result<()> {
        self.discard(self.lock().await).await.map(drop)
    }

    /// Lets go of the index without catching up. A merge under way is abandoned.
    pub async fn close(&self) {
        self.lock().await.take();
    }

    /// Runs `read` on an index that holds every write acknowledged so far to the threads that `waiter`
    /// needs. An index that fails is rebuilt, once.
    pub(super) async fn read_index<T: Send + 'static>(
        &self,
        waiter: Waiter<'_>,
        read: impl FnOnce(Arc<Snapshot>) -> search::Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        match self.try_index(waiter.clone(), read.clone()).await {
            Err(error) if error.kind == ErrorKind::Internal => {
                tracing::warn!("rebuilding the search index, which failed");
                self.erase().await?;
                self.try_index(waiter, read).await
            }
            outcome => outcome,
        }
    }

    async fn try_index<T: Send + 'static>(
        &self,
        waiter: Waiter<'_>,
        read: impl FnOnce(Arc<Snapshot>) -> search::Result<T> + Send + 'static,
    ) -> Result<T> {
        let snapshot = self.catch_up(waiter, None).await?;
        blocking(move || read(snapshot)).await
    }

    /// Runs `read` on the index as it is, and gives the threads that it is behind on. None if that
    /// would mean waiting, or if they are many.
    pub(super) async fn peek<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Snapshot) -> search::Result<T> + Send + 'static,
    ) -> Option<(T, HashSet<ThreadId>)> {
        let state = self.open(Arc::clone(&self.state).try_lock_owned().ok()?).await.ok()?;
        let ((snapshot, checkpoint), generation) = (state.view()?, state.generation);
        drop(state);
        let behind = self.pending(&snapshot, checkpoint, generation).await.ok()??.listed;
        let behind = Some(behind).filter(|threads| threads.len() <= JOURNAL_PAGE)?;
        Some((blocking(move || read(&snapshot)).await.ok()?, behind))
    }

    /// Its size on disk, and how many threads it is behind on, as far as those can be told.
    pub async fn measure(&self) -> (Option<u64>, Option<u64>) {
        let lag = async {
            let state = self.open(self.lock().await).await.ok()?;
            let ((snapshot, checkpoint), generation) = (state.view()?, state.generation);
            drop(state);
            Some(self.pending(&snapshot, checkpoint, generation).await.ok()??.listed.len() as u64)
        };
        let lag = lag.await;
        (self.folder.path().ok().map(platform::folder_bytes), lag)
    }

    /// Makes the index anew, so that the terms of deleted and redacted text leave the disk.
    pub async fn rebuild(&self) -> Result<()> {
        self.erase().await?;
        if self.folder.has_room() {
            self.catch_up(Waiter::default(), None).await?;
        }
        Ok(())
    }

    /// Indexes in the background, so that a search seldom has much to wait for.
    pub async fn run(&self, mut commits: watch::Receiver<()>) {
        while commits.changed().await.is_ok() {
            let deadline = Instant::now() + PATIENCE;
            sleep(QUIET).await;
            while was_written(&mut commits) && Instant::now() < deadline {
                sleep(QUIET).await;
            }
            if self.folder.has_room()
                && let Err(error) = self.catch_up(Waiter::default(), Some(commits.clone())).await
            {
                tracing::warn!(kind = ?error.kind, "indexing failed; the next search tries again");
            }
        }
    }

    /// Indexes what was written before the call. Given `commits`, it gives way to writes.
    async fn catch_up(
        &self,
        mut waiter: Waiter<'_>,
        mut commits: Option<watch::Receiver<()>>,
    ) -> Result<Arc<Snapshot>> {
        let mut resumed: Option<Pending> = None;
        loop {
            let state = self.open(self.lock().await).await?;
            let began = Instant::now();
            let Some((snapshot, checkpoint)) = state.view() else { continue };
            let pending =
                match resumed.take().filter(|pending| pending.generation == state.generation) {
                    Some(pending) => Some(pending),
                    None => self
                        .pending(&snapshot, checkpoint, state.generation)
                        .await?
                        .map(|all| all.needed_by(&waiter)),
                };
            let Some(pending) = pending else {
                self.discard(state).await?;
                continue;
            };
            if pending.threads.is_empty() {
                return Ok(snapshot);
            }
            let (left, total) = (pending.threads.len(), pending.listed.len());
            let batch = waiter.during(left, total, self.batch(&snapshot, pending)).await?;
            let Some((edits, pending)) = batch else {
                self.discard(state).await?;
                continue;
            };
            if edits.is_empty() && pending.threads.is_empty() && pending.goal.cursor == 0 {
                return Ok(snapshot);
            }
            waiter.during(left, total, self.commit(state, edits, &pending)).await?;
            if commits.as_mut().is_some_and(was_written) {
                sleep(began.elapsed() * REST).await;
            }
            resumed = Some(pending);
        }
    }

    /// The threads touched since `checkpoint`. None if that is no point of this store's past.
    async fn pending(
        &self,
        indexed: &Snapshot,
        checkpoint: Checkpoint,
        generation: u64,
    ) -> Result<Option<Pending>> {
        let goal = Checkpoint { store: self.threads.store.identity(), ..checkpoint };
        let is_foreign = checkpoint != goal && checkpoint != Checkpoint::default();
        if is_foreign
            || (goal.cursor > 0
                && self.threads.store.touched(goal.cursor - 1, 1).await?.cursor < goal.cursor)
        {
            return Ok(None);
        }
        let mut pending =
            Pending { threads: VecDeque::new(), listed: HashSet::new(), goal, generation };
        loop {
            let page = self.threads.store.touched(pending.goal.cursor, JOURNAL_PAGE).await?;
            let is_last =
                page.threads.is_empty() || page.cursor - pending.goal.cursor < JOURNAL_PAGE as u64;
            pending.goal.cursor = pending.goal.cursor.max(page.cursor);
            page.threads.into_iter().for_each(|thread| pending.push(thread));
            if is_last {
                // The journal no longer says which of these were deleted meanwhile.
                if checkpoint.cursor < self.threads.store.journal_start().await? {
                    indexed.threads().for_each(|thread| pending.push(thread));
                }
                return Ok(Some(pending));
            }
        }
    }

    /// The next edits, and what is left after them. None if the index is ahead of the store.
    async fn batch(
        &self,
        indexed: &Snapshot,
        mut pending: Pending,
    ) -> Result<Option<(Vec<Edit>, Pending)>> {
        let mut feed = Feed::new(&self.threads.store, indexed, BATCH_BYTES);
        let mut has_swept = false;
        while let Some(&thread) = pending.threads.front() {
            let (progress, earlier_edits) = (indexed.progress(thread)?, feed.edits.len());
            let record = self.threads.store.thread(thread).await?;
            match record.as_ref().map(|record| record.state.seq) {
                Some(seq) if progress > Some(seq) => return Ok(None),
                Some(seq) => {
                    feed.redactions(thread, progress.unwrap_or(0), seq).await?;
                    feed.lanes(thread).await?;
                    if feed.edits.len() > earlier_edits {
                        feed.edits.push(Edit::Progress(thread, seq));
                    }
                }
                None => {
                    // After a sweep its lanes end where its forks do. Without one, hits are still checked.
                    // A thread that is deleted after that sweep is in the journal again.
                    if !mem::replace(&mut has_swept, true) {
                        let _ = self.sweeper.sweep().await;
                    }
                    feed.lanes(thread).await?;
                }
            }
            if feed.is_full() {
                break;
            }
            feed.label(thread, record.as_ref())?;
            pending.threads.pop_front();
            // What a new fork inherited may be a deleted thread's, which nothing else leads to.
            if progress.is_none()
                && let Some(base) = self
                    .threads
                    .store
                    .lane(LaneId { thread, number: 0 })
                    .await?
                    .and_then(|lane| lane.parent)
            {
                pending.push(base.lane.thread);
            }
        }
        Ok(Some((feed.edits, pending)))
    }

    async fn commit(&self, mut state: Locked, edits: Vec<Edit>, pending: &Pending) -> Result<()> {
        self.folder.path()?;
        let cursor = if pending.threads.is_empty() { pending.goal.cursor } else { 0 };
        let (reached, has_room) = (Checkpoint { cursor, ..pending.goal }, self.folder.has_room());
        if blocking(move || state.commit(edits, reached, has_room)).await? {
            return Ok(());
        }
        let message = "the disk is too full to index what this search covers; free some space, or \
                       delete threads and run `threadle vacuum`, and try again";
        Err(Error::new(ErrorKind::StorageFull, message))
    }
}

/// Whether there was a write since the last time that this was asked.
fn was_written(commits: &mut watch::Receiver<()>) -> bool {
    commits.borrow_and_update().has_changed()
}
