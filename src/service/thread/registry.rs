//! The threads that are in memory: finding, creating and letting go of them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{Draft, LoadedThread, draft::Basis};
use crate::{
    model::{OwnerId, Settings, Thread, ThreadId, ThreadStartReason, ThreadStatus, now_ms},
    protocol::{Error, ErrorKind, Extended, Result, ThreadTreeChangedNotification},
    service::{
        connections::{Hub, Notice},
        error::{invalid, no_thread, was_swept},
        history::{CutPoint, History, ThreadSnapshot, describe_whole},
    },
    store::{
        Ancestry, ForkOrigin, LaneId, Layered, ListQuery, ListScope, Marks, MemoryBudget,
        Redactions, Store, ThreadInfo, ThreadRecord, ThreadState, session_key,
    },
};

/// How long a thread stays in memory unused. An ephemeral thread ends with that.
const LINGER: Duration = Duration::from_secs(60);

/// The same for a thread that was only read, and never started or resumed.
const LINGER_UNLOADED: Duration = Duration::from_secs(5);

/// What all ephemeral threads together may hold, as stored.
const EPHEMERAL_BYTES: usize = 512 << 20;

/// Every thread: those of the store, and the ephemeral ones.
pub(crate) struct Threads {
    pub store: Arc<dyn Store>,
    pub hub: Arc<Hub>,
    /// What is left for ephemeral threads.
    memory: Arc<MemoryBudget>,
    in_memory: Mutex<HashMap<ThreadId, Arc<LoadedThread>>>,
}

/// A thread to create.
pub(crate) struct NewThread {
    /// Its `id`, `family` and `forked_from` are filled in, and so is `created_at_ms` if it is 0.
    pub info: ThreadInfo,
    pub settings: Settings,
    pub ephemeral: bool,
    pub reason: ThreadStartReason,
}

impl Threads {
    pub fn new(store: Arc<dyn Store>, hub: Arc<Hub>) -> Self {
        let memory = Arc::new(MemoryBudget::new(EPHEMERAL_BYTES));
        Self { store, hub, memory, in_memory: Mutex::default() }
    }

    pub fn in_memory(&self, id: ThreadId) -> Option<Arc<LoadedThread>> {
        self.in_memory.lock().get(&id).cloned()
    }

    pub fn all_in_memory(&self) -> Vec<Arc<LoadedThread>> {
        self.in_memory.lock().values().cloned().collect()
    }

    /// Drops what is left in memory of a deleted thread, so that a restored one can be loaded.
    pub fn forget_deleted(&self, id: ThreadId) {
        self.in_memory.lock().retain(|known, loaded| *known != id || loaded.last_seen().is_some());
    }

    /// There is one `LoadedThread` for a thread, so if another got in first, that one is returned.
    fn admit(&self, loaded: LoadedThread) -> Arc<LoadedThread> {
        Arc::clone(self.in_memory.lock().entry(loaded.id()).or_insert_with(|| Arc::new(loaded)))
    }

    /// Lets go of the threads that nobody uses. Returns the ephemeral ones among them.
    pub fn evict(&self) -> Vec<Arc<LoadedThread>> {
        let is_stale = |_: &ThreadId, loaded: &mut Arc<LoadedThread>| {
            loaded.shrink(LINGER);
            let linger = if loaded.status() == ThreadStatus::NotLoaded && !loaded.is_ephemeral() {
                LINGER_UNLOADED
            } else {
                LINGER
            };
            let is_gone = loaded.last_seen().is_none();
            Arc::strong_count(loaded) == 1 && (is_gone || loaded.unused_for() > linger)
        };
        let evicted: Vec<_> =
            self.in_memory.lock().extract_if(is_stale).map(|(_, loaded)| loaded).collect();
        evicted.iter().for_each(|loaded| loaded.close());
        evicted.into_iter().filter(|loaded| loaded.is_ephemeral()).collect()
    }

    /// The thread of this id, stored or ephemeral.
    pub async fn load(&self, id: ThreadId) -> Result<Arc<LoadedThread>> {
        let loaded = match self.in_memory(id) {
            Some(loaded) => loaded,
            None => {
                let record = self.store.thread(id).await?.ok_or_else(|| no_thread(id))?;
                let snapshot = ThreadSnapshot::load(Arc::clone(&self.store), record).await;
                if was_swept(&*self.store, id, &snapshot).await? {
                    return Err(no_thread(id));
                }
                self.admit(LoadedThread::stored(snapshot?, Arc::clone(&self.hub)))
            }
        };
        loaded.touch();
        // With a full disk this fails, and the thread must still be readable.
        if let Err(error) = loaded.recover().await {
            tracing::warn!(thread = %id, kind = ?error.kind, "cannot close a turn that was cut off");
        }
        Ok(loaded)
    }

    /// Fails unless the thread is this owner's. Another's is not told from one that does not exist.
    pub async fn expect_owner(&self, id: ThreadId, owner: OwnerId) -> Result<()> {
        let found = match self.in_memory(id) {
            Some(loaded) => loaded.owner_id(),
            None => self.store.thread(id).await?.and_then(|record| record.info.owner_id()),
        };
        if found == Some(owner) { Ok(()) } else { Err(no_thread(id)) }
    }

    /// The thread of this id as it is now.
    pub async fn snapshot(&self, id: ThreadId) -> Result<ThreadSnapshot> {
        self.load(id).await?.snapshot().await
    }

    /// Starts a write to the thread of this id.
    pub async fn edit(&self, id: ThreadId) -> Result<Draft> {
        self.load(id).await?.edit().await
    }

    /// `error`, or `notFound` if entries were missing only because the thread was being deleted.
    pub async fn explain(&self, id: ThreadId, error: Error) -> Error {
        if error.kind != ErrorKind::Damaged {
            return error;
        }
        let is_gone = match self.in_memory(id).filter(|loaded| loaded.is_ephemeral()) {
            Some(ephemeral) => ephemeral.last_seen().is_none(),
            None => self.store.thread(id).await.is_ok_and(|record| record.is_none()),
        };
        if is_gone { no_thread(id) } else { error }
    }

    /// A stored thread as clients see it, without loading it.
    pub fn describe(&self, record: &ThreadRecord) -> Extended<Thread> {
        let loaded = self.in_memory(record.id());
        let ephemeral = loaded.as_ref().is_some_and(|loaded| loaded.is_ephemeral());
        describe_whole(record, loaded.map(|loaded| loaded.status()).unwrap_or_default(), ephemeral)
    }

    /// The draft of a new thread. It exists once that is committed.
    pub async fn create(&self, new: NewThread) -> Result<Draft> {
        let id = ThreadId::generate();
        let store = if new.ephemeral {
            Arc::new(Layered::alone(Arc::clone(&self.memory)))
        } else {
            Arc::clone(&self.store)
        };
        let ancestry = Ancestry::new(store, id, LaneId { thread: id, number: 0 }.at(0));
        let info = ThreadInfo { id, family: id, ..new.info };
        let empty = History { ancestry, marks: Marks::default() };
        self.begin(NewThread { info, ..new }, empty.into(), None).await
    }

    /// The draft of a fork of `source` at `point`. Hold the source's lock for the
    /// commit too, which keeps what is inherited from being deleted or redacted under it.
    pub async fn create_fork(
        &self,
        source: &Draft,
        point: impl Into<CutPoint>,
        new: NewThread,
    ) -> Result<Draft> {
        let CutPoint { history: base, finished_later } = point.into();
        let store: Arc<dyn Store> = match (source.thread().is_ephemeral(), new.ephemeral) {
            (false, true) => {
                let (below, family) = (Arc::clone(&self.store), source.thread().family());
                Arc::new(Layered::over(below, family, Arc::clone(&self.memory)).await?)
            }
            (true, false) => {
                return Err(invalid(
                    "a fork of an ephemeral thread is ephemeral too; leave out `ephemeral`",
                ));
            }
            _ => Arc::clone(base.ancestry.store()),
        };
        let forked_from =
            Some(ForkOrigin { thread: source.id(), last_item: base.last_item_id().await? });
        let info = ThreadInfo {
            id: ThreadId::generate(),
            family: source.record().info.family,
            forked_from,
            owner: source.record().info.owner.clone(),
            redactions: Redactions {
                depth: base.depth().min(source.record().info.redactions.depth),
                ..source.record().info.redactions
            },
            ..new.info
        };
        let history = History { ancestry: base.ancestry.through(store), ..base };
        let source = Some(Arc::clone(&source.record().info));
        self.begin(NewThread { info, ..new }, CutPoint { history, finished_later }, source).await
    }

    async fn begin(
        &self,
        new: NewThread,
        point: CutPoint,
        source: Option<Arc<ThreadInfo>>,
    ) -> Result<Draft> {
        let CutPoint { history: base, finished_later } = point;
        let NewThread { mut info, settings, ephemeral, reason } = new;
        if info.created_at_ms == 0 {
            info.created_at_ms = now_ms();
        }
        let (head, created_at_ms) = (base.head(), info.created_at_ms);
        let basis = Basis::New { reason, source };
        let loaded = LoadedThread::new(
            &info,
            Arc::clone(base.ancestry.store()),
            ephemeral,
            Arc::clone(&self.hub),
        );
        let state = ThreadState {
            seq: 0,
            head,
            lanes: 0,
            tip: head,
            updated_at_ms: created_at_ms,
            turn_count: 0,
            open_turn: None,
        };
        let snapshot =
            ThreadSnapshot::over(ThreadRecord { info: Arc::new(info), state }, base).await?;

        let mut draft = self.admit(loaded).begin(snapshot, basis).await;
        draft.set_time(created_at_ms);
        draft.branch().await?;
        draft.close_at_cut(finished_later).await?;
        draft.set_settings(settings).await?;
        draft.start_log_here();
        Ok(draft)
    }

    /// The thread that has this key, among the ephemeral threads or the stored ones.
    pub async fn find_external(
        &self,
        owner: Option<&str>,
        external_id: Option<&str>,
        ephemeral: bool,
    ) -> Result<Option<ThreadId>> {
        let Some(key) = external_id.map(|id| session_key(owner, id)) else { return Ok(None) };
        if !ephemeral {
            return Ok(self.store.thread_by_key(&key).await?.map(|record| record.id()));
        }
        let mut paths = self
            .all_in_memory()
            .into_iter()
            .filter(|loaded| loaded.is_ephemeral())
            .filter_map(|loaded| loaded.last_seen());
        Ok(paths
            .find(|snapshot| snapshot.record.info.session_key() == Some(key))
            .map(|snapshot| snapshot.id()))
    }

    /// Tells of the change that a deletion made to its family's shape, if it had a family.
    pub async fn announce_gap(
        &self,
        store: &dyn Store,
        deleted: ThreadId,
        source: Option<ThreadId>,
        owner: Option<OwnerId>,
    ) {
        let forks = ListQuery { limit: 1, ..ListQuery::all(ListScope::Family(deleted)) };
        if source.is_some() || !store.list(&forks).await.is_ok_and(|forks| forks.is_empty()) {
            let thread_id = source.unwrap_or(deleted);
            self.hub.broadcast(owner, &Notice::new(&ThreadTreeChangedNotification { thread_id }));
        }
    }
}
