//! What the layout needs from an ordered map.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use bytes::Bytes;
use uuid::Uuid;

use super::{journal, keys};
use crate::{
    model::ThreadId,
    store::{Direction, Result, StoreError},
};

/// The most that one row holds, which is a whole number of thread ids. A page of sled has up to 20
/// rows, and one over 128 KiB goes to a file that is never synced, so a power cut would lose it.
pub(super) const ROW_BYTES: usize = 4 << 10;

/// New values by key. None removes the key.
pub(in crate::store) type Writes = BTreeMap<Vec<u8>, Option<Bytes>>;
pub(in crate::store) type KeyRange = Range<Vec<u8>>;
pub(in crate::store) type Rows<'a> = Box<dyn Iterator<Item = Result<(Vec<u8>, Bytes)>> + 'a>;

/// An ordered map with atomic, durable batches.
pub(in crate::store) trait Engine: Send + Sync + 'static {
    fn identity(&self) -> Uuid;

    fn is_displaced(&self) -> bool {
        false
    }

    fn bytes(&self) -> u64 {
        0
    }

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
    pub writes: Vec<(Vec<u8>, Option<Bytes>)>,
    /// The threads to enter in the journal.
    pub touched: BTreeSet<ThreadId>,
    /// Whether it is a step towards freeing space, so that a full disk must not refuse it.
    pub frees_space: bool,
}

pub(in crate::store) enum Guard {
    Absent,
    Present,
    Equals(Vec<u8>),
}

impl Batch {
    pub fn freeing_space() -> Self {
        Self { frees_space: true, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        self.writes
            .iter()
            .map(|(key, value)| key.len() + value.as_ref().map_or(0, Bytes::len))
            .sum()
    }

    pub fn insert(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.writes.push((key, Some(value.into())));
    }

    pub fn remove(&mut self, key: Vec<u8>) {
        self.writes.push((key, None));
    }
}

/// Batches that share one sync.
#[derive(Default)]
pub(in crate::store) struct Group {
    writes: Writes,
    touched: BTreeSet<ThreadId>,
    pub bytes: usize,
    pub frees_space: bool,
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
                Some(value) => holds(value.as_deref()),
                None => holds(stored.get(key)?.as_deref()),
            };
            if !held {
                return Err(StoreError::Conflict);
            }
        }
        self.bytes += batch.bytes();
        self.frees_space |= batch.frees_space;
        self.writes.extend(batch.writes);
        self.touched.extend(batch.touched);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    /// Every write, with the journal's rows after number `commits`, and the number that they end at.
    /// The journal keeps its latest `kept` rows.
    pub fn finish(mut self, mut commits: u64, kept: u64) -> (Writes, u64) {
        let mut ids = self.touched.iter().flat_map(ThreadId::as_bytes).copied().peekable();
        loop {
            commits += 1;
            self.writes
                .insert(keys::journal(commits), Some(ids.by_ref().take(ROW_BYTES).collect()));
            self.writes
                .extend(journal::expired(commits, kept).map(|old| (keys::journal(old), None)));
            if ids.peek().is_none() {
                return (self.writes, commits);
            }
        }
    }
}
