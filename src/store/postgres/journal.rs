//! The journal: the writes of all nodes, in one order that has no gaps to be filled later.

use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexSet;
use tokio::sync::Notify;
use tokio_postgres::Row;

use super::{
    database::Database,
    sql::{Id, bigint, column, count},
};
use crate::{
    model::ThreadStartReason::{Fork, Import, Restore, Start, Unknown},
    store::{NodeId, Result, StoreError, Touched, WriteKind, Written},
};

pub(super) const FILE_INBOX: &str = "SELECT threadle_file_inbox()";
const PAGE: usize = 1024;

/// This node's place in the journal.
#[derive(Default)]
pub(super) struct Journal {
    read_up_to: AtomicU64,
    /// The journal may have grown.
    pub grown: Notify,
    /// This node has put a write in the inbox.
    pub written: Notify,
}

impl Journal {
    pub fn read_up_to(&self) -> u64 {
        self.read_up_to.load(Ordering::Relaxed)
    }

    /// Goes on from `end` on the first connection, and after a failover that lost the newest rows.
    pub fn connect_at(&self, end: u64, is_first: bool) {
        if is_first {
            self.read_up_to.store(end, Ordering::Relaxed);
        }
        self.read_up_to.fetch_min(end, Ordering::Relaxed);
    }

    pub fn note_write(&self) {
        self.written.notify_one();
    }

    pub async fn next_writes(&self, database: &Database) -> Result<Vec<Written>> {
        self.grown.notified().await;
        let (writes, end) = read(database, self.read_up_to(), PAGE).await?;
        self.read_up_to.store(end, Ordering::Relaxed);
        if writes.len() == PAGE {
            self.grown.notify_one();
        }
        Ok(writes)
    }
}

pub(super) async fn touched(database: &Database, after: u64, limit: usize) -> Result<Touched> {
    // A write is acknowledged from the inbox, and must be among these.
    database.query(FILE_INBOX, &[]).await?;
    let (writes, cursor) = read(database, after, limit.max(1)).await?;
    let threads: IndexSet<_> = writes.iter().map(|write| write.thread).collect();
    Ok(Touched { threads: threads.into_iter().collect(), cursor })
}

/// The writes after a number, and the number that they end at.
async fn read(database: &Database, after: u64, limit: usize) -> Result<(Vec<Written>, u64)> {
    let sql =
        "SELECT number, node, thread, forked_from, seq_before, seq, deed FROM threadle_journal
               WHERE number > $1 ORDER BY number LIMIT $2";
    let rows = database.query(sql, &[&bigint(after), &bigint(limit)]).await?;
    let end = rows.last().map_or(Ok(after), |row| count(row, "number"))?;
    Ok((rows.iter().map(written).collect::<Result<_>>()?, end))
}

fn written(row: &Row) -> Result<Written> {
    let name: &str = column(row, "deed")?;
    let deed = [Start, Fork, Import, Restore]
        .map(WriteKind::Created)
        .into_iter()
        .chain([WriteKind::Extended, WriteKind::Changed, WriteKind::Deleted])
        .find(|deed| deed_name(*deed) == name)
        .ok_or_else(|| StoreError::damaged(format!("the journal has an unknown deed, `{name}`")))?;
    Ok(Written {
        node: NodeId(column::<Id>(row, "node")?.0),
        thread: column::<Id>(row, "thread")?.into(),
        forked_from: column::<Option<Id>>(row, "forked_from")?.map(Into::into),
        seq_before: count(row, "seq_before")?,
        seq: count(row, "seq")?,
        kind: deed,
    })
}

pub(super) fn deed_name(deed: WriteKind) -> &'static str {
    match deed {
        WriteKind::Created(Start | Unknown) => "started",
        WriteKind::Created(Fork) => "forked",
        WriteKind::Created(Import) => "imported",
        WriteKind::Created(Restore) => "restored",
        WriteKind::Extended => "extended",
        WriteKind::Changed => "changed",
        WriteKind::Deleted => "deleted",
    }
}
