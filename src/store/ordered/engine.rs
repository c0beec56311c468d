//! What the layout needs from an ordered map.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use bytes::Bytes;
use uuid::Uuid;

use super::keys;
use crate::{
    model::ThreadId,
    store::{Direction, Result, StoreError},
};

pub(in crate::store) type KeyRange = Range<Vec<u8>>;
pub(in crate::store) type Rows<'a> = Box<dyn Iterator<Item = Result<(Vec<u8>, Bytes)>> + 'a>;

/// An ordered map with atomic, durable batches.
pub(in crate::store) trait Engine: Send + Sync + 'static {
    fn identity(&self) -> Uuid;

    /// Runs `read` on the durable state. No write takes effect meanwhile, so it must be short.
    fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T>;

    fn write(&self, batch: Batch) -> impl Future<Output = Result<()>> + Send;

    fn vacuum(&self) -> impl Future<Output = Result<()>> + Send;

    fn close(&self) -> impl Future<Output = ()> + Send;
}

pub(in crate::store) trait Snapshot {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>>;

    fn scan(&self, range: KeyRange, direction: Direction) -> Rows<'_>;
}

/// Writes that happen together, if their guards hold.
#[derive(Default)]
pub(in crate::store) struct Batch {
    pub guards: Vec<(Vec<u8>, Guard)>,
    pub writes: Vec<(Vec<u8>, Write)>,
    /// The threads to enter in the journal.
    pub touched: BTreeSet<ThreadId>,
}

pub(in crate::store) enum Guard {
    Absent,
    Present,
    Equals(Vec<u8>),
}

pub(in crate::store) struct Write {
    /// None removes the key.
    pub value: Option<Vec<u8>>,
    /// The key is known to hold nothing yet, which spares a read.
    pub fresh: bool,
}

impl Batch {
    pub fn insert(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.writes.push((key, Write { value: Some(value), fresh: true }));
    }

    pub fn replace(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.writes.push((key, Write { value: Some(value), fresh: false }));
    }

    pub fn remove(&mut self, key: Vec<u8>) {
        self.writes.push((key, Write { value: None, fresh: false }));
    }
}

/// Batches that share one sync.
#[derive(Default)]
pub(in crate::store) struct Group {
    writes: BTreeMap<Vec<u8>, Write>,
    touched: BTreeSet<ThreadId>,
    pub bytes: usize,
}

impl Group {
    /// Takes the batch in, unless a guard fails against `stored` and the batches before it.
    pub fn add(&mut self, batch: Batch, stored: &dyn Snapshot) -> Result<()> {
        for (key, guard) in &batch.guards {
            let holds = |value: Option<&[u8]>| match guard {
                Guard::Absent => value.is_none(),
                Guard::Present => value.is_some(),
                Guard::Equals(expected) => value == Some(expected),
            };
            let held = match self.writes.get(key) {
                Some(write) => holds(write.value.as_deref()),
                None => holds(stored.get(key)?.as_deref()),
            };
            if !held {
                return Err(StoreError::Conflict);
            }
        }
        for (key, mut write) in batch.writes {
            self.bytes += key.len() + write.value.as_ref().map_or(0, Vec::len);
            if let Some(earlier) = self.writes.get(&key) {
                write.fresh = earlier.fresh;
            }
            self.writes.insert(key, write);
        }
        self.touched.extend(batch.touched);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    /// Every write, with the journal's row for commit number `commit`.
    pub fn finish(mut self, commit: u64) -> BTreeMap<Vec<u8>, Write> {
        let threads = self.touched.iter().flat_map(ThreadId::as_bytes).copied().collect();
        self.writes.insert(keys::journal(commit), Write { value: Some(threads), fresh: true });
        self.writes
    }
}
