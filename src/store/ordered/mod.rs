//! The store contract, laid out in one ordered map. sled and memory are its engines.

mod bindings;
mod chunks;
mod engine;
mod journal;
pub(super) mod keys;
mod listing;
pub(super) mod migrate;
mod read;
mod salvage;
mod sweep;
mod tables;
mod write;

use std::{
    cell::Cell,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use uuid::Uuid;

pub(super) use self::{engine::*, journal::JOURNAL_ROWS, salvage::salvage};
use super::*;
use crate::model::{Depth, Seq, ThreadId};

pub(super) struct Ordered<E> {
    engine: E,
    node: NodeId,
    /// A sweep holds it alone: two at once could each leave a lane for the other to remove.
    /// Each hold on everything has a clone of what is inside.
    sweeping: tokio::sync::RwLock<Arc<()>>,
}

impl<E> Ordered<E> {
    pub fn new(engine: E) -> Self {
        Self { engine, node: NodeId::generate(), sweeping: tokio::sync::RwLock::default() }
    }
}

impl<E: Engine> Ordered<E> {
    /// An engine never makes a reader wait, so a request that reads on and on would keep its thread
    /// from every other. This gives way once the thread has spent a slice of time on reading.
    async fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        const SLICE: Duration = Duration::from_micros(500);
        thread_local!(static SPENT: Cell<Duration> = const { Cell::new(Duration::ZERO) });

        let began = Instant::now();
        let outcome = self.engine.read(read);
        let spent = SPENT.take() + began.elapsed();
        if spent < SLICE {
            SPENT.set(spent);
        } else {
            tokio::task::yield_now().await;
        }
        outcome
    }

    /// The letters of the tables that have a row.
    #[cfg(test)]
    pub fn tables(&self) -> Vec<u8> {
        let has_row = |table: &u8| {
            let rows = keys::under(&[*table]);
            self.engine.read(|stored| Ok(stored.scan(rows, Direction::Forward).count())) != Ok(0)
        };
        (b'A'..=b'Z').filter(has_row).collect()
    }
}

#[async_trait]
impl<E: Engine> Store for Ordered<E> {
    fn identity(&self) -> Uuid {
        self.engine.identity()
    }

    fn node(&self) -> NodeId {
        self.node
    }

    fn is_displaced(&self) -> bool {
        self.engine.is_displaced()
    }

    async fn hold(&self, hold: Hold) -> Result<Claim> {
        Ok(match hold {
            // This waits for a step that is under way, which could remove what a restore stores.
            Hold::Everything => Claim::new(Arc::clone(&*self.sweeping.read().await)),
            Hold::Family(_) => Claim::default(),
        })
    }

    async fn commit(&self, commit: Commit) -> Result<()> {
        // A redaction must not put back an entry that a sweep is removing.
        let _sweeping =
            if commit.redacted.is_empty() { None } else { Some(self.sweeping.write().await) };
        let batch = write::commit(&self.engine, &commit)?;
        drop(commit);
        self.engine.write(batch).await
    }

    async fn restore(&self, fragment: Fragment) -> Result<()> {
        self.engine.write(write::restore(&fragment)?).await
    }

    async fn delete(&self, thread: &ThreadRecord) -> Result<()> {
        let _sweeping = self.sweeping.read().await;
        let batch = self.engine.read(|stored| write::delete(stored, thread))?;
        self.engine.write(batch).await
    }

    async fn sweep(&self, spared: &[ThreadId]) -> Result<bool> {
        let holds = self.sweeping.write().await;
        if Arc::strong_count(&holds) > 1 {
            return Ok(false);
        }
        match self.engine.read(|stored| sweep::step(stored, spared))? {
            Some(batch) => self.engine.write(batch).await.map(|()| true),
            None => Ok(false),
        }
    }

    async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>> {
        self.read(|stored| read::thread(stored, id)).await
    }

    async fn threads(&self, ids: &[ThreadId]) -> Result<Vec<ThreadRecord>> {
        let mut found = Vec::with_capacity(ids.len());
        for &id in ids {
            found.extend(self.thread(id).await?);
        }
        Ok(found)
    }

    async fn thread_by_key(&self, key: &SessionKey) -> Result<Option<ThreadRecord>> {
        self.read(|stored| match stored.get(&keys::external_id(key))? {
            Some(id) => read::thread(stored, keys::last_id(&id)?),
            None => Ok(None),
        })
        .await
    }

    async fn list(&self, query: &ListQuery) -> Result<Vec<ThreadRecord>> {
        self.read(|stored| listing::list(stored, query)).await
    }

    async fn lane(&self, id: LaneId) -> Result<Option<Lane>> {
        self.read(|stored| stored.get(&keys::lane(id))?.map(|lane| decode(&lane)).transpose()).await
    }

    async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
        self.read(|stored| read::lanes(stored, thread)).await
    }

    async fn entries(
        &self,
        segment: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>> {
        self.read(|stored| read::entries(stored, segment, direction, limit)).await
    }

    async fn find(
        &self,
        family: ThreadId,
        key: Key,
        scope: Option<Depth>,
    ) -> Result<Vec<Position>> {
        self.read(|stored| read::positions(stored, &keys::lookups(family, key, scope))).await
    }

    async fn find_by_prefix(&self, family: ThreadId, prefix: [u8; 4]) -> Result<Vec<Position>> {
        self.read(|stored| read::positions(stored, &keys::lookups_from(family, prefix))).await
    }

    async fn changes(
        &self,
        thread: ThreadId,
        after: Seq,
        limit: usize,
    ) -> Result<Vec<(Seq, Change)>> {
        self.read(|stored| read::changes(stored, thread, after, limit)).await
    }

    async fn touched(&self, after: u64, limit: usize) -> Result<Touched> {
        self.engine.read(|stored| journal::touched(stored, after, limit))
    }

    async fn journal_start(&self) -> Result<u64> {
        self.engine.read(journal::start)
    }

    async fn redactions(&self) -> Result<Vec<(Uuid, String)>> {
        self.read(read::redactions).await
    }

    async fn set_redaction(&self, id: Uuid, note: Option<&str>) -> Result<()> {
        let mut batch = Batch::default();
        self.engine.read(|stored| chunks::remove(&mut batch, stored, keys::redaction(id)))?;
        if let Some(note) = note {
            chunks::insert(&mut batch, keys::redaction(id), note.as_bytes())?;
        }
        self.engine.write(batch).await
    }

    async fn binding(&self, key: &SessionKey) -> Result<Option<BindingRow>> {
        self.read(|stored| bindings::get(stored, key)).await
    }

    async fn bindings(&self, thread: Option<ThreadId>) -> Result<Vec<BindingRow>> {
        self.read(|stored| bindings::list(stored, thread)).await
    }

    async fn set_binding(&self, row: &BindingRow) -> Result<()> {
        let batch = self.engine.read(|stored| bindings::set(stored, row))?;
        self.engine.write(batch).await
    }

    async fn read_table(&self, table: Table, select: Select) -> Result<Vec<TableRow>> {
        self.read(|stored| tables::read(stored, table, &select)).await
    }

    async fn write_table(&self, table: Table, write: TableWrite) -> Result<()> {
        let batch = self.engine.read(|stored| tables::write(stored, table, write))?;
        self.engine.write(batch).await
    }

    async fn bytes(&self) -> Result<u64> {
        Ok(self.engine.bytes())
    }

    async fn vacuum(&self) -> Result<()> {
        self.engine.vacuum().await
    }

    async fn close(&self) {
        self.engine.close().await;
    }
}
