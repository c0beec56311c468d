//! The journal: the writes of all nodes, in one order that has no gaps to be filled later.

use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexSet;
use tokio::sync::{Mutex, Notify};
use tokio_postgres::Row;

use super::{
    database::Database,
    seen::{Mark, Seen},
    sql::{Id, Param, bigint, column, count},
};
use crate::{
    model::{
        OwnerId,
        ThreadStartReason::{Fork, Import, Restore, Start, Unknown},
    },
    store::{NodeId, Result, StoreError, Touched, WriteKind, Written},
};

pub(super) const FILE_INBOX: &str = "SELECT threadle_file_inbox()";
const PAGE: usize = 1024;

const END: &str = "SELECT coalesce(max(number), 0) AS number FROM threadle_journal";

/// A page, and in the same snapshot whether the journal still goes on from a mark.
const READ: &str = "
    SELECT page.*, $3::bigint = 0 OR $3 > journal_trimmed AND EXISTS (
        SELECT FROM threadle_journal WHERE number = $3 AND token = $4) AS has_mark
    FROM threadle_store LEFT JOIN (
        SELECT * FROM threadle_journal WHERE number > $1 ORDER BY number LIMIT $2) page ON true
    ORDER BY number";

/// The latest of some marks that the journal still has, or else its end.
const REJOIN: &str = "
    SELECT number, token FROM threadle_journal
    WHERE number > (SELECT journal_trimmed FROM threadle_store)
    ORDER BY (number, token) IN (SELECT * FROM unnest($1::bigint[], $2::uuid[])) DESC, number DESC
    LIMIT 1";

/// This node's place in the journal.
pub(super) struct Journal {
    /// How far [`next_writes`](Self::next_writes) has got.
    read_up_to: AtomicU64,
    /// A copy of the epoch of `seen`, which is locked during a read.
    epoch: AtomicU64,
    seen: Mutex<Seen>,
    /// The journal may have grown.
    pub grown: Notify,
    /// This node has put a write in the inbox.
    pub written: Notify,
}

impl Journal {
    /// Starts at the journal's end.
    pub async fn open(database: &Database, mut seen: Seen) -> Result<Self> {
        let rows = database.query(END, &[]).await?;
        let end: u64 = rows.first().map_or(Ok(0), |row| count(row, "number"))?;
        if read(database, &mut seen, end.saturating_sub(1), 1).await?.is_none() {
            rejoin(database, &mut seen).await?;
        }
        Ok(Self {
            read_up_to: end.into(),
            epoch: seen.epoch().into(),
            seen: seen.into(),
            grown: Notify::new(),
            written: Notify::new(),
        })
    }

    pub fn read_up_to(&self) -> u64 {
        self.read_up_to.load(Ordering::Relaxed)
    }

    /// Changes when the journal turns out not to go on from what this home has seen of it.
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Relaxed)
    }

    pub fn note_write(&self) {
        self.written.notify_one();
    }

    pub async fn next_writes(&self, database: &Database) -> Result<Vec<Written>> {
        self.grown.notified().await;
        let mut seen = self.seen.lock().await;
        let (writes, end) = self.page(database, &mut seen, self.read_up_to(), PAGE).await?;
        if !writes.is_empty() {
            self.read_up_to.store(end, Ordering::Relaxed);
        }
        if writes.len() == PAGE {
            self.grown.notify_one();
        }
        Ok(writes)
    }

    pub async fn touched(&self, database: &Database, after: u64, limit: usize) -> Result<Touched> {
        let callers_epoch = self.epoch();
        // A write is acknowledged from the inbox, and must be among these.
        database.query(FILE_INBOX, &[]).await?;
        let mut seen = self.seen.lock().await;
        let (writes, cursor) = self.page(database, &mut seen, after, limit.max(1)).await?;
        // An index must not outlive the record of what it was built from.
        seen.save().await?;
        if after > 0 && self.epoch() != callers_epoch {
            // A cursor that has gone back tells the caller that its own is no point of this past.
            return Ok(Touched::default());
        }
        let threads: IndexSet<_> = writes.iter().map(|write| write.thread).collect();
        Ok(Touched { threads: threads.into_iter().collect(), cursor })
    }

    pub async fn close(&self) -> Result<()> {
        self.seen.lock().await.save().await
    }

    /// The writes after a number, and the number that they end at. It starts a new epoch if it must.
    async fn page(
        &self,
        database: &Database,
        seen: &mut Seen,
        mut after: u64,
        limit: usize,
    ) -> Result<(Vec<Written>, u64)> {
        loop {
            if let Some(page) = read(database, seen, after, limit).await? {
                return Ok(page);
            }
            let number = rejoin(database, seen).await?;
            after = after.min(number);
            self.read_up_to.fetch_min(number, Ordering::Relaxed);
            self.epoch.store(seen.epoch(), Ordering::Relaxed);
            self.grown.notify_one();
        }
    }
}

/// The number up to which only each living thread's last write is kept.
pub(super) async fn start(database: &Database) -> Result<u64> {
    let rows = database.query("SELECT journal_trimmed FROM threadle_store", &[]).await?;
    rows.first().map_or(Ok(0), |row| count(row, "journal_trimmed"))
}

/// None if the journal does not go on from what has been seen.
async fn read(
    database: &Database,
    seen: &mut Seen,
    after: u64,
    limit: usize,
) -> Result<Option<(Vec<Written>, u64)>> {
    let Mark { number, token } = seen.latest();
    let params: [Param<'_>; 4] = [&bigint(after), &bigint(limit), &bigint(number), &Id(token)];
    let (mut writes, mut end) = (Vec::new(), after);
    for row in database.query(READ, &params).await? {
        if !column::<bool>(&row, "has_mark")? {
            return Ok(None);
        }
        if column::<Option<i64>>(&row, "number")?.is_some() {
            let mark = mark(&row)?;
            end = mark.number;
            seen.note(mark);
            writes.push(written(&row)?);
        }
    }
    Ok(Some((writes, end)))
}

/// Starts a new epoch. Returns the number to read on from.
async fn rejoin(database: &Database, seen: &mut Seen) -> Result<u64> {
    let (numbers, tokens): (Vec<_>, Vec<_>) =
        seen.marks().map(|mark| (bigint(mark.number), Id(mark.token))).unzip();
    let rows = database.query(REJOIN, &[&numbers, &tokens]).await?;
    let common = rows.first().map(mark).transpose()?.unwrap_or_default();
    tracing::warn!(
        "the journal no longer has the last write that this node saw, as after a failover or a \
         long absence; rebuilding the search index"
    );
    seen.start_epoch(common);
    Ok(common.number)
}

fn mark(row: &Row) -> Result<Mark> {
    Ok(Mark { number: count(row, "number")?, token: column::<Id>(row, "token")?.0 })
}

fn written(row: &Row) -> Result<Written> {
    let name: &str = column(row, "deed")?;
    let kind = [Start, Fork, Import, Restore]
        .map(WriteKind::Created)
        .into_iter()
        .chain([WriteKind::Extended, WriteKind::Changed, WriteKind::Deleted])
        .find(|kind| kind_name(*kind) == name)
        .ok_or_else(|| {
            StoreError::damaged(format!("the journal has an unknown kind of write, `{name}`"))
        })?;
    Ok(Written {
        node: NodeId(column::<Id>(row, "node")?.0),
        thread: column::<Id>(row, "thread")?.into(),
        forked_from: column::<Option<Id>>(row, "forked_from")?.map(Into::into),
        owner: (column::<Option<&[u8]>>(row, "owner")?.map(|owner| owner.try_into().map(OwnerId)))
            .transpose()
            .map_err(StoreError::damaged)?,
        seq_before: count(row, "seq_before")?,
        seq: count(row, "seq")?,
        kind,
    })
}

pub(super) fn kind_name(kind: WriteKind) -> &'static str {
    match kind {
        WriteKind::Created(Start | Unknown) => "started",
        WriteKind::Created(Fork) => "forked",
        WriteKind::Created(Import) => "imported",
        WriteKind::Created(Restore) => "restored",
        WriteKind::Extended => "extended",
        WriteKind::Changed => "changed",
        WriteKind::Deleted => "deleted",
    }
}
