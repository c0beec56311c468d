//! The threads that are in memory: finding, creating and letting go of them.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{
    Draft, History, Live, Path, Service, describe, draft::Origin, invalid, no_thread, was_swept,
};
use crate::{
    model::{Settings, Thread, ThreadId, ThreadStatus, now_ms},
    protocol::{Result, ThreadStartReason},
    store::{
        ForkOrigin, LaneId, Layered, Marks, Redactions, Store, ThreadInfo, ThreadRecord,
        ThreadState, Trail,
    },
};

/// How long a thread stays in memory unused. An ephemeral thread ends with that.
const LINGER: Duration = Duration::from_secs(60);
/// The same for a thread that was only read, and never started or resumed.
const LINGER_UNLOADED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Registry(Mutex<HashMap<ThreadId, Arc<Live>>>);

/// A thread to create.
pub(crate) struct NewThread {
    /// Its `id`, `family` and `forked_from` are filled in, and so is `created_at_ms` if it is 0.
    pub info: ThreadInfo,
    pub settings: Settings,
    pub ephemeral: bool,
    pub reason: ThreadStartReason,
}

impl Registry {
    pub fn get(&self, id: ThreadId) -> Option<Arc<Live>> {
        self.0.lock().get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Live>> {
        self.0.lock().values().cloned().collect()
    }

    /// Drops what is left in memory of a deleted thread, so that a restored one can be loaded.
    pub fn forget_deleted(&self, id: ThreadId) {
        self.0.lock().retain(|known, live| *known != id || live.snapshot().is_some());
    }

    /// There is one `Live` for a thread, so if another got in first, that one is returned.
    fn admit(&self, live: Live) -> Arc<Live> {
        Arc::clone(self.0.lock().entry(live.id()).or_insert_with(|| Arc::new(live)))
    }

    /// Lets go of the threads that nobody uses. Returns the ephemeral ones among them.
    pub fn evict(&self) -> Vec<Arc<Live>> {
        let is_stale = |_: &ThreadId, live: &mut Arc<Live>| {
            live.shrink(LINGER);
            let linger = if live.status() == ThreadStatus::NotLoaded && !live.is_ephemeral() {
                LINGER_UNLOADED
            } else {
                LINGER
            };
            Arc::strong_count(live) == 1 && live.unused_for() > linger
        };
        let evicted: Vec<_> = self.0.lock().extract_if(is_stale).map(|(_, live)| live).collect();
        evicted.iter().for_each(|live| live.close());
        evicted.into_iter().filter(|live| live.is_ephemeral()).collect()
    }
}

impl Service {
    /// The thread of this id, stored or ephemeral.
    pub(crate) async fn thread(&self, id: ThreadId) -> Result<Arc<Live>> {
        let live = match self.threads.get(id) {
            Some(live) => live,
            None => {
                let record = self.store.thread(id).await?.ok_or_else(|| no_thread(id))?;
                let path = Path::load(Arc::clone(&self.store), record).await;
                if was_swept(&*self.store, id, &path).await? {
                    return Err(no_thread(id));
                }
                self.threads.admit(Live::loaded(path?, Arc::clone(&self.hub)))
            }
        };
        live.touch();
        // With a full disk this fails, and the thread must still be readable.
        if let Err(error) = live.recover().await {
            tracing::warn!(thread = %id, kind = ?error.kind, "cannot close a turn that was cut off");
        }
        Ok(live)
    }

    /// The thread of this id as it is now.
    pub(crate) async fn path(&self, id: ThreadId) -> Result<Path> {
        self.thread(id).await?.path().await
    }

    /// Starts a write to the thread of this id.
    pub(crate) async fn edit(&self, id: ThreadId) -> Result<Draft> {
        self.thread(id).await?.edit().await
    }

    /// A stored thread as clients see it, without loading it.
    pub(crate) fn describe(&self, record: &ThreadRecord) -> Thread {
        let live = self.threads.get(record.id());
        let ephemeral = live.as_ref().is_some_and(|live| live.is_ephemeral());
        describe(record, live.map(|live| live.status()).unwrap_or_default(), ephemeral)
    }

    /// The draft of a new thread. It exists once that is committed.
    pub(crate) async fn create(&self, new: NewThread) -> Result<Draft> {
        let id = ThreadId::generate();
        let store =
            if new.ephemeral { Arc::new(Layered::alone()) } else { Arc::clone(&self.store) };
        let trail = Trail::new(store, id, LaneId { thread: id, number: 0 }.at(0));
        let info = ThreadInfo { id, family: id, ..new.info };
        self.begin(NewThread { info, ..new }, History { trail, marks: Marks::default() }).await
    }

    /// The draft of a fork of `source` that inherits `base`. The source's draft is its lock, which
    /// keeps the base from being deleted meanwhile.
    pub(crate) async fn create_fork(
        &self,
        source: &Draft,
        base: History,
        new: NewThread,
    ) -> Result<Draft> {
        let store: Arc<dyn Store> = match (source.live().is_ephemeral(), new.ephemeral) {
            (false, true) => {
                Arc::new(Layered::over(Arc::clone(&self.store), source.live().family()).await?)
            }
            (true, false) => {
                return Err(invalid(
                    "a fork of an ephemeral thread is ephemeral too; leave out `ephemeral`",
                ));
            }
            _ => Arc::clone(base.trail.store()),
        };
        let forked_from =
            Some(ForkOrigin { thread: source.id(), last_item: base.last_item_id().await? });
        let info = ThreadInfo {
            id: ThreadId::generate(),
            family: source.record.info.family,
            forked_from,
            redactions: Redactions {
                depth: base.depth().min(source.record.info.redactions.depth),
                ..source.record.info.redactions
            },
            ..new.info
        };
        self.begin(NewThread { info, ..new }, History { trail: base.trail.through(store), ..base })
            .await
    }

    async fn begin(&self, new: NewThread, base: History) -> Result<Draft> {
        let NewThread { mut info, settings, ephemeral, reason } = new;
        if info.created_at_ms == 0 {
            info.created_at_ms = now_ms();
        }
        let (head, created_at_ms) = (base.head(), info.created_at_ms);
        let origin =
            Origin::New { reason, source: info.forked_from.as_ref().map(|origin| origin.thread) };
        let live = Live::new(
            info.id,
            info.family,
            Arc::clone(base.trail.store()),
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
        let path = Path::over(ThreadRecord { info: Arc::new(info), state }, base).await?;

        let mut draft = self.threads.admit(live).begin(path, origin).await;
        draft.set_time(created_at_ms);
        draft.branch().await?;
        draft.close_cut_turn().await?;
        draft.set_settings(settings).await?;
        draft.start_log_here();
        Ok(draft)
    }
}
