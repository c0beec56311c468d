//! Keeps one connection's calls on each thread in the order sent, and bounds how many wait.

use std::{sync::Arc, time::Duration};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};

use crate::{
    model::{Json, ThreadId},
    protocol::{Error, ErrorKind, Result},
    rpc::limits::{MAX_PENDING_BYTES, MAX_PENDING_REQUESTS},
};

/// How long an interrupt waits for earlier calls. Quick ones, such as the `turn/start` that it is
/// meant for, stay ahead of it, and a slow one is overtaken.
const INTERRUPT_PATIENCE: Duration = Duration::from_millis(200);

/// How long a full connection waits for a call to end, before it refuses new ones.
const ADMISSION_PATIENCE: Duration = Duration::from_secs(5);

/// The thread that a call is about. An import names it by its key alone.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Thread(ThreadId),
    ExternalId(blake3::Hash),
}

impl Subject {
    pub fn of(params: &Json) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Named {
            thread_id: Option<ThreadId>,
            external_id: Option<String>,
        }
        let Named { thread_id, external_id } = serde_json::from_str(params.as_str()).ok()?;
        let by_key = || external_id.map(|key| Self::ExternalId(blake3::hash(key.as_bytes())));
        thread_id.map(Self::Thread).or_else(by_key)
    }

    pub fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::Thread(id) => Some(*id),
            Self::ExternalId(_) => None,
        }
    }
}

/// Each thread's calls form a chain, in which each waits for the one before.
#[derive(Debug, Default)]
pub(super) struct Order {
    /// Fires when the last call on the thread has taken effect.
    last: FxHashMap<Subject, CancellationToken>,
    unfinished: TaskTracker,
}

/// Held by a call until it has taken effect.
#[derive(Debug)]
pub(super) struct Precedence {
    _next_call: Option<DropGuard>,
    _connection: TaskTrackerToken,
}

/// The call that comes before another.
#[derive(Debug)]
pub(super) struct Predecessor(Option<CancellationToken>);

impl Order {
    /// Puts a call at the end of its thread's chain. A call on no thread waits for nothing.
    pub fn join(&mut self, thread: Option<Subject>) -> (Predecessor, Precedence) {
        if self.last.len() > 2 * MAX_PENDING_REQUESTS {
            self.last.retain(|_, done| !done.is_cancelled());
        }
        let link = thread.map(|thread| {
            let done = CancellationToken::new();
            (self.last.insert(thread, done.clone()), done.drop_guard())
        });
        let (before, _next_call) = link.unzip();
        let precedence = Precedence { _next_call, _connection: self.unfinished.token() };
        (Predecessor(before.flatten()), precedence)
    }

    /// Waits until every call has taken effect.
    pub async fn settled(&self) {
        self.unfinished.close();
        self.unfinished.wait().await;
    }
}

impl Predecessor {
    pub async fn done(&self) {
        if let Some(done) = &self.0 {
            done.cancelled().await;
        }
    }

    pub async fn done_or_slow(&self) {
        let _overtaken = timeout(INTERRUPT_PATIENCE, self.done()).await;
    }
}

/// Bounds a connection's pending calls, by count and by size.
#[derive(Debug)]
pub(super) struct Admission {
    bytes: Arc<Semaphore>,
    /// Kept back for interrupts, which are needed most when the rest is used up.
    reserve: Arc<Semaphore>,
    stuck: bool,
}

/// What a small call counts as, which makes the bound on size a bound on count too.
const MIN_COST: usize = MAX_PENDING_BYTES / MAX_PENDING_REQUESTS;

impl Default for Admission {
    fn default() -> Self {
        let room = |bytes| Arc::new(Semaphore::new(bytes));
        Self { bytes: room(MAX_PENDING_BYTES), reserve: room(16 * MIN_COST), stuck: false }
    }
}

impl Admission {
    /// Waits for room, so that a client which sends faster than the store writes is only slowed.
    /// When nothing moves it refuses instead: the connection must be read, as what comes next may
    /// be the interrupt or the answer that the pending calls are waiting for.
    pub async fn admit(&mut self, bytes: usize, urgent: bool) -> Result<OwnedSemaphorePermit> {
        let cost = bytes.clamp(MIN_COST, MAX_PENDING_BYTES) as u32;
        if urgent && let Ok(permit) = self.reserve.clone().try_acquire_many_owned(cost) {
            return Ok(permit);
        }
        let mut permit = self.bytes.clone().try_acquire_many_owned(cost).ok();
        if permit.is_none() && !self.stuck {
            let room = self.bytes.clone().acquire_many_owned(cost);
            permit = timeout(ADMISSION_PATIENCE, room).await.ok().and_then(|room| room.ok());
        }
        self.stuck = permit.is_none();
        permit.ok_or_else(|| {
            let why = format!(
                "this connection has {MAX_PENDING_REQUESTS} requests, or {} MiB of them, pending; \
                 read their replies, then send this one again",
                MAX_PENDING_BYTES >> 20
            );
            Error::new(ErrorKind::Busy, why)
        })
    }
}
