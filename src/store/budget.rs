//! The memory that ephemeral threads may take.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{Commit, EntryKind, Result, StoreError};
use crate::model::Json;

/// What an entry costs beside its body: its head, and the rows that find it.
const ENTRY_BYTES: usize = 512;
/// What a thread costs beside its entries and its metadata.
const THREAD_BYTES: usize = 8 << 10;

/// A number of bytes that several stores draw on.
pub(crate) struct MemoryBudget {
    limit: usize,
    used: AtomicUsize,
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: AtomicUsize::new(0) }
    }
}

/// What one store has drawn. It goes back when the store is dropped.
pub(super) struct Share {
    budget: Arc<MemoryBudget>,
    bytes: AtomicUsize,
}

impl Share {
    pub fn of(budget: Arc<MemoryBudget>) -> Self {
        Self { budget, bytes: AtomicUsize::new(0) }
    }

    /// Draws what `commit` adds. One that only ends a turn is never refused.
    pub fn charge(&self, commit: &Commit) -> Result<()> {
        let entries = || commit.entries.iter().map(|(_, entry)| entry);
        let mut bytes = entries().map(|entry| ENTRY_BYTES + entry.body.0.len()).sum();
        if commit.before.is_none() {
            bytes += THREAD_BYTES + Json::of(&commit.after.info).as_str().len();
        }
        let only_ends = entries().all(|entry| matches!(entry.kind, EntryKind::TurnClosed { .. }));
        let MemoryBudget { limit, used } = &*self.budget;
        let draw = |used| {
            Some(used + bytes).filter(|used| used <= limit || only_ends && commit.before.is_some())
        };
        used.fetch_update(Relaxed, Relaxed, draw).map_err(|_| StoreError::MemoryFull(*limit))?;
        self.bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}
