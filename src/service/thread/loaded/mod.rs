//! A thread in memory: its latest snapshot, its write lock, and who is listening.

mod guards;
mod mirror;
mod publish;
mod requests;
mod stream;
mod subscribers;
mod turn;

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{guards::Guards, turn::ActiveTurn};
pub(crate) use self::{
    guards::changing,
    mirror::Mirrored,
    publish::Committed,
    requests::Question,
    stream::Progress,
    turn::{Control, TurnOwner},
};
use super::{Draft, draft::Basis};
use crate::{
    model::{OwnerId, Seq, Thread, ThreadId, ThreadStatus},
    protocol::Result,
    service::{
        connections::{Hub, Notice, Peer},
        error::{no_thread, was_swept},
        history::{ThreadSnapshot, describe},
    },
    store::{Claim, Lease, SharedLock, Store, ThreadInfo},
};

pub(crate) struct LoadedThread {
    id: ThreadId,
    family: ThreadId,
    /// Whose the thread is: its name, and the digest of that.
    owner: Option<(String, OwnerId)>,
    store: Arc<dyn Store>,
    ephemeral: bool,
    hub: Arc<Hub>,
    /// Held from the start of a write until its events are out, which is what orders both.
    write: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
}

struct State {
    /// None before the thread's first commit, and after its deletion.
    snapshot: Option<ThreadSnapshot>,
    /// A write failed, and may yet have reached the store.
    in_doubt: bool,
    subscribers: Vec<Arc<Peer>>,
    guards: Guards,
    turn: Option<ActiveTurn>,
    /// Progress from another server that has come ahead of the changes which it follows.
    early: VecDeque<Mirrored>,
    /// The status that was last told.
    status: ThreadStatus,
    last_used: Instant,
}

impl LoadedThread {
    pub fn new(info: &ThreadInfo, store: Arc<dyn Store>, ephemeral: bool, hub: Arc<Hub>) -> Self {
        let state = State {
            snapshot: None,
            in_doubt: false,
            subscribers: Vec::new(),
            guards: Guards::default(),
            turn: None,
            early: VecDeque::new(),
            status: ThreadStatus::NotLoaded,
            last_used: Instant::now(),
        };
        let (id, family, owner) = (info.id, info.family, info.owner.clone().zip(info.owner_id()));
        Self {
            id,
            family,
            owner,
            store,
            ephemeral,
            hub,
            write: Arc::default(),
            state: Mutex::new(state),
        }
    }

    pub fn stored(snapshot: ThreadSnapshot, hub: Arc<Hub>) -> Self {
        let mut loaded = Self::new(
            &snapshot.record.info,
            Arc::clone(snapshot.history.ancestry.store()),
            false,
            hub,
        );
        let state = loaded.state.get_mut();
        if let Some(turn) = snapshot.running_turn() {
            state.status = ThreadStatus::Active { active_flags: Vec::new() };
            state.turn = (snapshot.record.state.open_turn == Some(Lease::Detached))
                .then(|| ActiveTurn::new(turn.clone(), TurnOwner::Nobody));
        }
        state.snapshot = Some(snapshot);
        loaded
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn family(&self) -> ThreadId {
        self.family
    }

    pub fn owner(&self) -> Option<&str> {
        self.owner.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn owner_id(&self) -> Option<OwnerId> {
        self.owner.as_ref().map(|(_, id)| *id)
    }

    /// Tells every connection that may know of the thread.
    pub fn broadcast(&self, notice: &Notice) {
        self.hub.broadcast(self.owner_id(), notice);
    }

    pub fn is_ephemeral(&self) -> bool {
        self.ephemeral
    }

    pub fn status(&self) -> ThreadStatus {
        self.state.lock().status.clone()
    }

    /// The thread at `path`, as clients see it, without its turns.
    pub fn describe(&self, snapshot: &ThreadSnapshot) -> Thread {
        describe(&snapshot.record, self.status(), self.ephemeral)
    }

    /// The thread as this server last saw it, unless it is gone.
    pub fn last_seen(&self) -> Option<ThreadSnapshot> {
        self.state.lock().snapshot.clone()
    }

    /// The thread as it is now.
    pub async fn snapshot(&self) -> Result<ThreadSnapshot> {
        if let Some(snapshot) = self.last_seen()
            && (!self.may_be_behind()
                || self.store.thread(self.id).await?.as_ref() == Some(&snapshot.record))
        {
            return Ok(snapshot);
        }
        let _lock = self.write.lock().await;
        self.catch_up().await
    }

    /// Waits for the writes ahead, and starts one.
    pub async fn edit(self: &Arc<Self>) -> Result<Draft> {
        // The store's lock comes first, so that no reader waits behind a writer that only waits.
        let claim = self.store.lock(SharedLock::Write(self.id)).await?;
        let lock = (claim, Arc::clone(&self.write).lock_owned().await);
        let is_current = |known: &ThreadSnapshot| lock.0.thread.as_ref() == Some(&known.record);
        let snapshot = match self.last_seen().filter(is_current) {
            Some(snapshot) => snapshot,
            None => self.catch_up().await?,
        };
        let basis = Basis::Stored(snapshot.record.clone());
        Ok(Draft::new(Arc::clone(self), snapshot, basis, lock))
    }

    /// The draft that creates the thread.
    pub async fn begin(self: &Arc<Self>, snapshot: ThreadSnapshot, basis: Basis) -> Draft {
        // No other server knows of it yet.
        let lock = (Claim::default(), Arc::clone(&self.write).lock_owned().await);
        Draft::new(Arc::clone(self), snapshot, basis, lock)
    }

    pub fn note_sync(&self, took: Duration) {
        if !self.ephemeral {
            self.hub.metrics.note_sync(took);
        }
    }

    pub fn doubt(&self) {
        self.state.lock().in_doubt = true;
    }

    fn may_be_behind(&self) -> bool {
        self.store.is_shared() || self.state.lock().in_doubt
    }

    /// Takes in a write that brought the stored thread to `seq`, unless it is known.
    pub async fn refresh(&self, seq: Seq) -> Result<()> {
        let is_behind = || self.last_seen().is_none_or(|known| known.seq() < seq);
        if is_behind() {
            let _lock = self.write.lock().await;
            if is_behind() {
                self.take_in(seq).await?;
            }
        }
        Ok(())
    }

    /// The thread as the store has it. The caller holds the write lock.
    async fn catch_up(&self) -> Result<ThreadSnapshot> {
        if self.may_be_behind() {
            self.take_in(0).await?;
        }
        self.last_seen().ok_or_else(|| no_thread(self.id))
    }

    /// Publishes what others have written. A deletion gets no number below `reached`.
    async fn take_in(&self, reached: Seq) -> Result<()> {
        let known = self.last_seen();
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

    /// Interrupts the open turn if `still_due` holds under the thread's lock. An editor that waits
    /// for an answer is told the `cause`.
    pub async fn interrupt_if(self: &Arc<Self>, cause: &str, still_due: impl Fn() -> bool) {
        let interrupted = async {
            let mut draft = self.edit().await?;
            if still_due() {
                let is_awaited =
                    matches!(self.turn_owner(), Some(TurnOwner::Agent(_) | TurnOwner::Task(_)));
                draft.interrupt_turn_for(is_awaited.then_some(cause)).await?;
            }
            draft.commit().await
        };
        if let Err(error) = interrupted.await {
            tracing::warn!(thread = %self.id(), kind = ?error.kind, "cannot interrupt a turn");
        }
    }

    /// Interrupts a turn that was left open by a server or a connection that is gone.
    pub async fn recover(self: &Arc<Self>) -> Result<()> {
        // It is rare, and would otherwise make the future of every request larger.
        if self.is_orphaned().await? { Box::pin(self.close_orphan()).await } else { Ok(()) }
    }

    async fn close_orphan(self: &Arc<Self>) -> Result<()> {
        let mut draft = self.edit().await?;
        if self.is_orphaned().await? {
            draft.set_time(draft.record().state.updated_at_ms);
            draft.close_cut_turn().await?;
            draft.commit().await?;
        }
        Ok(())
    }

    async fn is_orphaned(&self) -> Result<bool> {
        let (lease, owner_is_here) = {
            let state = self.state.lock();
            let lease =
                state.snapshot.as_ref().and_then(|snapshot| snapshot.record.state.open_turn);
            (lease, state.turn.as_ref().is_some_and(|turn| turn.owner.is_present(&self.hub)))
        };
        Ok(match lease {
            Some(Lease::Node(node)) if node == self.store.node() => !owner_is_here,
            Some(Lease::Node(node)) => !self.store.is_alive(node).await?,
            Some(Lease::Detached) | None => false,
        })
    }

    pub fn touch(&self) {
        self.state.lock().last_used = Instant::now();
    }

    /// How long nobody has used the thread. A subscriber, a guard or an owned turn is a use.
    pub fn unused_for(&self) -> Duration {
        let state = self.state.lock();
        let in_use = !state.subscribers.is_empty()
            || !state.guards.is_empty()
            || state.turn.as_ref().is_some_and(ActiveTurn::needs_memory);
        if in_use { Duration::ZERO } else { state.last_used.elapsed() }
    }

    /// Lets go of the cached context if no request has come for `quiet`.
    pub fn shrink(&self, quiet: Duration) {
        let state = self.state.lock();
        if let Some(snapshot) =
            state.snapshot.as_ref().filter(|_| state.last_used.elapsed() > quiet)
        {
            snapshot.window.clear();
        }
    }

    /// Frees what an ephemeral thread that has ended held, less what its forks stand on.
    pub async fn discard(&self) -> Result<()> {
        if let Some(snapshot) = self.last_seen() {
            self.store.delete(&snapshot.record).await?;
        }
        while self.store.sweep(&[]).await? {}
        Ok(())
    }

    /// Whether stopping the server would end a turn or lose the thread.
    pub fn is_busy(&self) -> bool {
        let state = self.state.lock();
        (self.ephemeral && state.snapshot.is_some())
            || state.turn.as_ref().is_some_and(ActiveTurn::needs_memory)
    }
}
