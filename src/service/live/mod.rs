//! A thread in memory: its latest snapshot, its write lock, and who is listening.

mod ask;
mod audience;
mod publish;
mod stream;
mod turn;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::turn::ActiveTurn;
pub(crate) use self::turn::{Control, Owner};
pub(super) use self::{
    ask::{Answer, Question},
    publish::Committed,
    stream::Progress,
};
use super::{Draft, Hub, Path, Peer, describe, draft::Origin, no_thread, was_swept};
use crate::{
    model::{Seq, Thread, ThreadId, ThreadStatus},
    protocol::Result,
    store::{Claim, Job, Lease, Store},
};

pub(crate) struct Live {
    id: ThreadId,
    family: ThreadId,
    store: Arc<dyn Store>,
    ephemeral: bool,
    hub: Arc<Hub>,
    /// Held from the start of a write until its news is out, which is what orders both.
    write: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
}

struct State {
    /// None before the thread's first commit, and after its deletion.
    path: Option<Path>,
    /// A write failed, and may yet have reached the store.
    in_doubt: bool,
    subscribers: Vec<Arc<Peer>>,
    turn: Option<ActiveTurn>,
    /// The status that was last told.
    status: ThreadStatus,
    last_used: Instant,
}

impl Live {
    pub(super) fn new(
        id: ThreadId,
        family: ThreadId,
        store: Arc<dyn Store>,
        ephemeral: bool,
        hub: Arc<Hub>,
    ) -> Self {
        let state = State {
            path: None,
            in_doubt: false,
            subscribers: Vec::new(),
            turn: None,
            status: ThreadStatus::NotLoaded,
            last_used: Instant::now(),
        };
        Self { id, family, store, ephemeral, hub, write: Arc::default(), state: Mutex::new(state) }
    }

    pub(super) fn loaded(path: Path, hub: Arc<Hub>) -> Self {
        let mut live = Self::new(
            path.id(),
            path.record.info.family,
            Arc::clone(path.trail.store()),
            false,
            hub,
        );
        let state = live.state.get_mut();
        if let Some(turn) = path.running_turn() {
            state.status = ThreadStatus::Active { active_flags: Vec::new() };
            state.turn = (path.record.state.open_turn == Some(Lease::Detached))
                .then(|| ActiveTurn::new(turn.clone(), Owner::Nobody));
        }
        state.path = Some(path);
        live
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn family(&self) -> ThreadId {
        self.family
    }

    pub fn is_ephemeral(&self) -> bool {
        self.ephemeral
    }

    pub fn status(&self) -> ThreadStatus {
        self.state.lock().status.clone()
    }

    /// The thread at `path`, as clients see it, without its turns.
    pub fn describe(&self, path: &Path) -> Thread {
        describe(&path.record, self.status(), self.ephemeral)
    }

    /// The thread as this server last saw it, unless it is gone.
    pub fn snapshot(&self) -> Option<Path> {
        self.state.lock().path.clone()
    }

    /// The thread as it is now.
    pub async fn path(&self) -> Result<Path> {
        if !self.may_be_behind()
            && let Some(path) = self.snapshot()
        {
            return Ok(path);
        }
        let _lock = self.write.lock().await;
        self.catch_up().await
    }

    /// Waits for the writes ahead, and starts one.
    pub async fn edit(self: &Arc<Self>) -> Result<Draft> {
        let lock = Arc::clone(&self.write).lock_owned().await;
        let lock = (self.store.lock(Job::Write(self.id)).await?, lock);
        let path = self.catch_up().await?;
        let origin = Origin::Stored(path.record.clone());
        Ok(Draft::new(Arc::clone(self), path, origin, lock))
    }

    /// The draft that creates the thread.
    pub(super) async fn begin(self: &Arc<Self>, path: Path, origin: Origin) -> Draft {
        // No other server knows of it yet.
        let lock = (Claim::default(), Arc::clone(&self.write).lock_owned().await);
        Draft::new(Arc::clone(self), path, origin, lock)
    }

    pub(super) fn doubt(&self) {
        self.state.lock().in_doubt = true;
    }

    fn may_be_behind(&self) -> bool {
        self.store.is_shared() || self.state.lock().in_doubt
    }

    /// Takes in a write that brought the stored thread to `seq`, unless it is known.
    pub(super) async fn refresh(&self, seq: Seq) -> Result<()> {
        let is_behind = || self.snapshot().is_none_or(|known| known.seq() < seq);
        if is_behind() {
            let _lock = self.write.lock().await;
            if is_behind() {
                self.take_in(seq).await?;
            }
        }
        Ok(())
    }

    /// The thread as the store has it. The caller holds the write lock.
    async fn catch_up(&self) -> Result<Path> {
        if self.may_be_behind() {
            self.take_in(0).await?;
        }
        self.snapshot().ok_or_else(|| no_thread(self.id))
    }

    /// Publishes what others have written. A deletion gets no number below `reached`.
    async fn take_in(&self, reached: Seq) -> Result<()> {
        let known = self.snapshot();
        if let Some(record) = self.store.thread(self.id).await? {
            if known.as_ref().is_some_and(|known| known.record == record) {
                return Ok(());
            }
            let published = self.publish_foreign(known.clone(), record).await;
            if !was_swept(&*self.store, self.id, &published).await? {
                return published;
            }
        }
        if let Some(known) = known {
            self.publish_deletion(reached.max(known.seq() + 1));
        }
        Ok(())
    }

    /// Interrupts a turn that was left open by a server or a connection that is gone.
    pub(super) async fn recover(self: &Arc<Self>) -> Result<()> {
        if !self.is_orphaned().await? {
            return Ok(());
        }
        let mut draft = self.edit().await?;
        if self.is_orphaned().await? {
            draft.set_time(draft.record.state.updated_at_ms);
            draft.close_cut_turn().await?;
            draft.commit().await?;
        }
        Ok(())
    }

    async fn is_orphaned(&self) -> Result<bool> {
        let (lease, owner_is_here) = {
            let state = self.state.lock();
            let lease = state.path.as_ref().and_then(|path| path.record.state.open_turn);
            (lease, state.turn.as_ref().is_some_and(|turn| turn.owner.is_present(&self.hub)))
        };
        Ok(match lease {
            Some(Lease::Node(node)) if node == self.store.node() => !owner_is_here,
            Some(Lease::Node(node)) => !self.store.is_alive(node).await?,
            Some(Lease::Detached) | None => false,
        })
    }

    pub(super) fn touch(&self) {
        self.state.lock().last_used = Instant::now();
    }

    /// How long nobody has used the thread. A subscriber or an owned turn is a use.
    pub(super) fn unused_for(&self) -> Duration {
        let state = self.state.lock();
        let in_use = !state.subscribers.is_empty()
            || state.turn.as_ref().is_some_and(ActiveTurn::needs_memory);
        if in_use { Duration::ZERO } else { state.last_used.elapsed() }
    }

    /// Lets go of the cached context if no request has come for `quiet`.
    pub(super) fn shrink(&self, quiet: Duration) {
        let state = self.state.lock();
        if let Some(path) = state.path.as_ref().filter(|_| state.last_used.elapsed() > quiet) {
            path.window.clear();
        }
    }

    /// Frees what an ephemeral thread that has ended held, less what its forks stand on.
    pub(super) async fn discard(&self) -> Result<()> {
        if let Some(path) = self.snapshot() {
            self.store.delete(&path.record).await?;
        }
        while self.store.sweep(&[]).await? {}
        Ok(())
    }

    /// Whether stopping the server would end a turn or lose the thread.
    pub(super) fn is_busy(&self) -> bool {
        let state = self.state.lock();
        (self.ephemeral && state.path.is_some())
            || state.turn.as_ref().is_some_and(ActiveTurn::needs_memory)
    }
}
