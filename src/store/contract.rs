//! What every backend promises.

use std::{collections::HashSet, fmt::Display, io, sync::Arc};

use async_trait::async_trait;
use uuid::Uuid;

use super::{
    BindingRow, Change, Claim, Entry, Heard, Hold, Key, Lane, LaneId, NodeId, Position, Segment,
    Select, SessionKey, SharedLock, Table, TableRow, TableWrite, Tag, ThreadRecord, Written,
};
use crate::model::{Depth, Seq, ThreadId, ThreadStartReason};

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A home for threads.
///
/// A write is atomic, and durable by the time it returns. No read sees a write before it is
/// durable, and every read sees each write that returned before the read began.
#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Tells this store from every other, and from itself before a vacuum. Cursors of
    /// [`touched`](Self::touched) hold only while it stays the same.
    fn identity(&self) -> Uuid;

    /// This server, for as long as it has the store open.
    fn node(&self) -> NodeId;

    /// Whether other servers may write to the store, so that nothing mutable can be cached.
    fn is_shared(&self) -> bool {
        false
    }

    /// Whether its files have been moved or removed, after which it takes no write.
    fn is_displaced(&self) -> bool {
        false
    }

    /// Whether that server still has the store open.
    async fn is_alive(&self, node: NodeId) -> Result<bool> {
        Ok(node == self.node())
    }

    /// Waits until no other server holds this lock, so that their commits do not conflict. The lock
    /// can be lost, as when a database restarts: only a commit's own condition is certain.
    async fn lock(&self, _: SharedLock) -> Result<Claim> {
        Ok(Claim::default())
    }

    /// Keeps the sweeps of other servers away.
    async fn hold(&self, _: Hold) -> Result<Claim> {
        Ok(Claim::default())
    }

    /// Waits a while for writes to a shared store. One caller gets every write since the store was
    /// opened, once, and a thread's writes in their order.
    async fn next_writes(&self) -> Result<Vec<Written>> {
        std::future::pending().await
    }

    /// Queues a message for every other server. It is not stored, and an outage may lose it. It
    /// reaches them in order, and ahead of this server's next commit.
    fn signal(&self, _message: &dyn Fn() -> String) {}

    /// Waits until the messages that are queued have gone out.
    async fn flush_signals(&self) {}

    /// Waits for another server's message. One caller gets each.
    async fn next_signal(&self) -> Heard {
        std::future::pending().await
    }

    /// Makes one change to one thread.
    ///
    /// Fails with [`StoreError::Conflict`], and changes nothing, if the thread's stored state is
    /// not that of `commit.before`, if a new thread's `externalId` is taken, or if its source is
    /// gone.
    async fn commit(&self, commit: Commit) -> Result<()>;

    /// Stores history from a backup, ahead of the commits that create its threads. Storing the same
    /// fragment again changes nothing. The owners of its lanes count as touched. Until they
    /// exist, only a hold keeps a sweep from removing it.
    async fn restore(&self, fragment: Fragment) -> Result<()>;

    /// Removes a thread, on the same condition as a commit. Its lanes are left to
    /// [`sweep`](Self::sweep).
    async fn delete(&self, thread: &ThreadRecord) -> Result<()>;

    /// Does a bounded share of removing what deleted threads left and no fork reaches. It leaves
    /// the `spared` families alone, and a thread that has been restored. Returns false once there
    /// is nothing more to do.
    async fn sweep(&self, spared: &[ThreadId]) -> Result<bool>;

    async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>>;

    /// Those of the threads that exist, in any order.
    async fn threads(&self, ids: &[ThreadId]) -> Result<Vec<ThreadRecord>>;

    async fn thread_by_key(&self, key: &SessionKey) -> Result<Option<ThreadRecord>>;

    /// Up to `query.limit` threads, in order. Fewer means that there are no more.
    async fn list(&self, query: &ListQuery) -> Result<Vec<ThreadRecord>>;

    async fn lane(&self, id: LaneId) -> Result<Option<Lane>>;

    /// A thread's lanes, oldest first, each with the depth that it ends at. That is one less than
    /// its first depth while it is empty. A deleted thread keeps those that forks stand on.
    async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>>;

    /// The entries of a segment, from the end that `direction` starts at. It stops after `limit`,
    /// or sooner once it holds [`SCAN_BYTES`], but gives at least one if there is one.
    async fn entries(
        &self,
        segment: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>>;

    /// Where the family's entries with this key are, on any branch. See [`Entry::keys`].
    async fn find(&self, family: ThreadId, key: Key, scope: Option<Depth>)
    -> Result<Vec<Position>>;

    /// Where the family's entries are that have a key which starts with `prefix`.
    async fn find_by_prefix(&self, family: ThreadId, prefix: [u8; 4]) -> Result<Vec<Position>>;

    /// Up to `limit` of a thread's changes after `after`, in order.
    async fn changes(
        &self,
        thread: ThreadId,
        after: Seq,
        limit: usize,
    ) -> Result<Vec<(Seq, Change)>>;

    /// The threads that were written or deleted since a cursor. Cursor 0 is the beginning. From
    /// before [`journal_start`](Self::journal_start) it gives at least every living thread that was
    /// written since, and may ignore the limit.
    async fn touched(&self, after: u64, limit: usize) -> Result<Touched>;

    /// The journal is bounded. From a cursor before this one, [`touched`](Self::touched) may miss
    /// threads that were deleted.
    async fn journal_start(&self) -> Result<u64> {
        Ok(0)
    }

    /// The note of every redaction, by its id. The store does not look into them.
    async fn redactions(&self) -> Result<Vec<(Uuid, String)>>;

    /// Stores the note of a redaction in place of the one before, or with none removes that.
    async fn set_redaction(&self, id: Uuid, note: Option<&str>) -> Result<()>;

    async fn binding(&self, key: &SessionKey) -> Result<Option<BindingRow>>;

    /// One thread's bindings, or with none all that there are, in the order of their keys.
    async fn bindings(&self, thread: Option<ThreadId>) -> Result<Vec<BindingRow>>;

    /// Stores a binding in place of the one with its key. Deleting its thread leaves it as it is.
    async fn set_binding(&self, row: &BindingRow) -> Result<()>;

    /// A range's rows come in the order of their keys.
    async fn read_table(&self, table: Table, select: Select) -> Result<Vec<TableRow>>;

    /// Fails with [`StoreError::Conflict`], and changes nothing, unless the expected row is there.
    async fn write_table(&self, table: Table, write: TableWrite) -> Result<()>;

    /// The space that it takes on disk.
    async fn bytes(&self) -> Result<u64> {
        Ok(0)
    }

    /// Gives back the space of all that was swept or redacted, and leaves no copy of its bytes.
    async fn vacuum(&self) -> Result<()>;

    /// Finishes the writes under way and lets go of the store.
    async fn close(&self) {}
}

/// A read of entries stops early once it holds this many stored bytes.
pub(crate) const SCAN_BYTES: usize = 4 << 20;

/// One atomic write to one thread.
#[derive(Debug, Clone)]
pub(crate) struct Commit {
    /// The thread as the writer last saw it. None creates it.
    pub before: Option<ThreadRecord>,
    pub after: ThreadRecord,
    /// For a new thread, how it came to be. Other servers tell their clients.
    pub started: Option<ThreadStartReason>,
    /// For a new fork, the thread whose entries it stands on.
    pub source: Option<ThreadId>,
    pub lanes: Vec<(LaneId, Lane)>,
    pub entries: Vec<(Position, Entry)>,
    /// Stored entries of the family, each with a new body.
    pub redacted: Vec<(Position, Entry)>,
    /// They take the numbers that end at `after.state.seq`.
    pub changes: Vec<Change>,
}

/// A part of one family's history.
#[derive(Debug, Clone, Default)]
pub(crate) struct Fragment {
    pub family: ThreadId,
    pub lanes: Vec<(LaneId, Lane)>,
    pub entries: Vec<(Position, Entry)>,
    /// Runs of a thread's changes, each with the number of its last.
    pub changes: Vec<(ThreadId, Seq, Vec<Change>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

#[derive(Debug, Clone)]
pub(crate) struct ListQuery {
    pub scope: ListScope,
    pub order: ListOrder,
    pub direction: Direction,
    /// The [`ListOrder::key`] to start after.
    pub after: Option<(i64, ThreadId)>,
    pub limit: usize,
}

impl ListQuery {
    /// The whole of a listing, oldest first.
    pub fn all(scope: ListScope) -> Self {
        let (order, direction) = (ListOrder::Created, Direction::Forward);
        Self { scope, order, direction, after: None, limit: u32::MAX as usize }
    }
}

/// The sets of threads that can be listed at the cost of what is returned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ListScope {
    All {
        archived: bool,
    },
    Folder {
        cwd: String,
        archived: bool,
    },
    Tagged {
        tag: Tag,
        archived: bool,
    },
    /// It costs a look at the id of each thread that is passed over, but no read of it.
    Among {
        threads: Arc<HashSet<ThreadId>>,
        archived: bool,
    },
    Children(ThreadId),
    /// Listed only in the order of creation.
    Family(ThreadId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListOrder {
    Created,
    Updated,
}

impl ListOrder {
    pub fn key(self, thread: &ThreadRecord) -> (i64, ThreadId) {
        match self {
            Self::Created => (thread.info.created_at_ms, thread.id()),
            Self::Updated => (thread.state.updated_at_ms, thread.id()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Touched {
    /// Each thread once. Empty means that there is nothing after the cursor.
    pub threads: Vec<ThreadId>,
    pub cursor: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum StoreError {
    #[error(
        "ephemeral threads hold their limit of {} MiB, so nothing was written; delete some, or use \
         a stored thread", .0 >> 20
    )]
    MemoryFull(usize),
    #[error("the thread was changed by another writer")]
    Conflict,
    #[error(
        "the disk is full, so nothing was written; free some space and try again (if the store \
         opens, you can delete threads and run `threadle vacuum`)"
    )]
    Full,
    #[error("the store is in use by another process; stop that one, or leave out --no-daemon")]
    Locked,
    #[error(
        "the store has format version {0}, and this threadle reads up to version {max}; upgrade threadle",
        max = super::FORMAT_VERSION
    )]
    NewerFormat(u32),
    #[error(
        "the store is damaged: {0}; on sled `threadle repair` keeps what can be read, and \
         `threadle restore-backup` fills a new THREADLE_HOME from a backup"
    )]
    Damaged(String),
    #[error("the store cannot be used: {0}")]
    Unavailable(String),
}

impl StoreError {
    pub fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// The error of a server whose files are no longer where it opened them.
pub(crate) fn displaced() -> StoreError {
    let cause = "its files were moved or removed while it was open, so nothing was written; \
                 connect again";
    StoreError::Unavailable(cause.to_owned())
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull
            | io::ErrorKind::QuotaExceeded
            | io::ErrorKind::FileTooLarge => Self::Full,
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
