//! PostgreSQL: a store that several servers share. `docs/postgres.md` describes it.

mod address;
mod bindings;
mod certificate;
mod database;
mod failure;
mod journal;
mod locks;
mod migrate;
mod presence;
mod read;
mod seen;
mod signals;
mod sql;
mod tables;
mod tags;
#[cfg(test)]
pub(super) mod tests;
mod tls;
mod vacuum;
mod write;

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
};

use async_trait::async_trait;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use self::{
    address::Address,
    database::Database,
    journal::Journal,
    locks::Locks,
    presence::Presence,
    seen::Seen,
    signals::Signals,
    sql::{Id, column, count},
};
use super::*;
use crate::model::{Depth, Seq, ThreadId};

struct Postgres {
    database: Arc<Database>,
    journal: Arc<Journal>,
    locks: Locks,
    presence: Arc<Presence>,
    keeping_presence: AbortOnDropHandle<()>,
    first_identity: Uuid,
}

/// Joins the store at `url`, and creates or migrates its tables if need be.
///
/// `seat` is a file of this server alone. It names the node that last ran here, whose turns can
/// then be interrupted at once. A file beside it says how much of the journal has been read here.
pub(super) async fn open(url: &str, seat: &Path, progress: &OnProgress) -> Result<Arc<dyn Store>> {
    let database = Arc::new(Database::new(Address::parse(url)?)?);
    let prepared =
        async { migrate::prepare(&mut database.statements.get().await?, progress).await };
    let first_identity = prepared.await.map_err(|failure| failure.at(&database.place))?;

    let node = NodeId::generate();
    let journal = Arc::new(Journal::open(&database, Seen::load(seat.into(), node).await).await?);
    let presence = Arc::new(Presence::new(
        node,
        Signals::new(node, first_identity),
        Arc::clone(&database),
        Arc::clone(&journal),
    ));
    if let Ok(Ok(predecessor)) = tokio::fs::read_to_string(seat).await.map(|id| id.parse()) {
        presence.succeed(NodeId(predecessor)).await?;
    }
    tokio::fs::write(seat, node.0.to_string()).await?;

    let (joined, has_joined) = oneshot::channel();
    let keeping_presence = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&presence).keep(joined)));
    has_joined.await.map_err(|_| StoreError::Unavailable("it is closed".to_owned()))??;
    let locks = Locks::new(Arc::clone(&database));
    Ok(Arc::new(Postgres { database, journal, locks, presence, keeping_presence, first_identity }))
}

#[async_trait]
impl Store for Postgres {
    fn identity(&self) -> Uuid {
        let vacuums = self.presence.vacuums.load(Ordering::Relaxed);
        let (high, low) = self.first_identity.as_u64_pair();
        Uuid::from_u64_pair(high.wrapping_add(self.journal.epoch()), low.wrapping_add(vacuums))
    }

    fn node(&self) -> NodeId {
        self.presence.node
    }

    fn is_shared(&self) -> bool {
        true
    }

    async fn is_alive(&self, node: NodeId) -> Result<bool> {
        self.presence.is_alive(node).await
    }

    async fn lock(&self, lock: SharedLock) -> Result<Claim> {
        self.locks.take(lock).await
    }

    async fn hold(&self, held: Hold) -> Result<Claim> {
        self.presence.hold(held).await
    }

    async fn next_writes(&self) -> Result<Vec<Written>> {
        self.journal.next_writes(&self.database).await
    }

    fn signal(&self, message: &dyn Fn() -> String) {
        self.presence.signals.send(message);
    }

    async fn flush_signals(&self) {
        self.presence.signals.flush(&self.database).await;
    }

    async fn next_signal(&self) -> Heard {
        self.presence.signals.next().await
    }

    async fn commit(&self, commit: Commit) -> Result<()> {
        self.flush_signals().await;
        self.write_commit(commit).await
    }

    async fn restore(&self, fragment: Fragment) -> Result<()> {
        self.write_fragment(fragment).await
    }

    async fn delete(&self, thread: &ThreadRecord) -> Result<()> {
        self.write_deletion(thread).await
    }

    async fn sweep(&self, spared: &[ThreadId]) -> Result<bool> {
        let spared: Vec<_> = spared.iter().copied().map(Id::from).collect();
        // A short thread takes four steps, so many share a transaction and its sync.
        let sql = "
            WITH RECURSIVE steps (swept) AS (
                SELECT threadle_sweep($1, $2)
                UNION ALL SELECT threadle_sweep($1, $2) FROM steps
                WHERE swept AND clock_timestamp() < statement_timestamp() + interval '20 ms')
            SELECT bool_or(swept) OR threadle_trim_journal() > 0 AS swept FROM steps";
        let rows = self.database.query(sql, &[&Id::from(self.node()), &spared]).await?;
        rows.first().map_or(Ok(false), |row| column(row, "swept"))
    }

    async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>> {
        self.database.thread(id).await
    }

    async fn threads(&self, ids: &[ThreadId]) -> Result<Vec<ThreadRecord>> {
        self.database.threads(ids).await
    }

    async fn thread_by_key(&self, key: &SessionKey) -> Result<Option<ThreadRecord>> {
        self.database.thread_by_key(key).await
    }

    async fn list(&self, query: &ListQuery) -> Result<Vec<ThreadRecord>> {
        self.database.list(query).await
    }

    async fn lane(&self, id: LaneId) -> Result<Option<Lane>> {
        self.database.lane(id).await
    }

    async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
        self.database.lanes(thread).await
    }

    async fn entries(
        &self,
        segment: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>> {
        self.database.entries(segment, direction, limit).await
    }

    async fn find(
        &self,
        family: ThreadId,
        key: Key,
        scope: Option<Depth>,
    ) -> Result<Vec<Position>> {
        self.database.find(family, key, scope).await
    }

    async fn find_by_prefix(&self, family: ThreadId, prefix: [u8; 4]) -> Result<Vec<Position>> {
        self.database.find_by_prefix(family, prefix).await
    }

    async fn changes(
        &self,
        thread: ThreadId,
        after: Seq,
        limit: usize,
    ) -> Result<Vec<(Seq, Change)>> {
        self.database.changes(thread, after, limit).await
    }

    async fn touched(&self, after: u64, limit: usize) -> Result<Touched> {
        self.journal.touched(&self.database, after, limit).await
    }

    async fn journal_start(&self) -> Result<u64> {
        journal::start(&self.database).await
    }

    async fn redactions(&self) -> Result<Vec<(Uuid, String)>> {
        let sql = "SELECT id, note FROM threadle_redactions ORDER BY id";
        let rows = self.database.query(sql, &[]).await?;
        rows.iter().map(|row| Ok((column::<Id>(row, "id")?.0, column(row, "note")?))).collect()
    }

    async fn set_redaction(&self, id: Uuid, note: Option<&str>) -> Result<()> {
        let written = match note {
            Some(note) => {
                let sql = "INSERT INTO threadle_redactions VALUES ($1, $2)
                           ON CONFLICT (id) DO UPDATE SET note = excluded.note";
                self.database.query(sql, &[&Id(id), &note]).await
            }
            None => {
                self.database
                    .query("DELETE FROM threadle_redactions WHERE id = $1", &[&Id(id)])
                    .await
            }
        };
        written.map(drop)
    }

    async fn binding(&self, key: &SessionKey) -> Result<Option<BindingRow>> {
        bindings::get(&self.database, key).await
    }

    async fn bindings(&self, thread: Option<ThreadId>) -> Result<Vec<BindingRow>> {
        bindings::list(&self.database, thread).await
    }

    async fn set_binding(&self, row: &BindingRow) -> Result<()> {
        bindings::set(&self.database, row).await
    }

    async fn read_table(&self, table: Table, select: Select) -> Result<Vec<TableRow>> {
        tables::read(&self.database, table, select).await
    }

    async fn write_table(&self, table: Table, write: TableWrite) -> Result<()> {
        tables::write(&self.database, table, write).await
    }

    async fn bytes(&self) -> Result<u64> {
        let sql = "SELECT sum(pg_total_relation_size(oid))::bigint AS bytes FROM pg_class
                   WHERE relkind = 'r' AND relname LIKE 'threadle%' AND pg_table_is_visible(oid)";
        self.database.query(sql, &[]).await?.first().map_or(Ok(0), |row| count(row, "bytes"))
    }

    async fn vacuum(&self) -> Result<()> {
        let vacuums = vacuum::run(&self.database, self.node()).await?;
        self.presence.vacuums.fetch_max(vacuums, Ordering::Relaxed);
        Ok(())
    }

    async fn close(&self) {
        self.keeping_presence.abort();
        if let Err(error) = self.presence.leave().await.and(self.journal.close().await) {
            tracing::debug!(%error, "the store did not close cleanly");
        }
        self.database.close();
    }
}
