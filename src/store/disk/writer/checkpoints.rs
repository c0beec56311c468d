//! When the writes in the write-ahead log go to sled.

use std::mem;

use super::{Generation, Writer, closed};
use crate::store::{Result, ordered::Writes};

/// How much is gathered before it is sent to sled. A read of sled waits while it takes that in.
const CHECKPOINT_BYTES: u64 = 256 << 10;
/// With this much more gathered meanwhile, commits wait for sled.
const MAX_UNSENT_BYTES: u64 = 4 * CHECKPOINT_BYTES;

/// Writes that are in the write-ahead log, and have not been sent to sled.
#[derive(Default)]
pub(super) struct Unsent {
    writes: Writes,
    pub bytes: u64,
}

impl Unsent {
    pub fn replayed(generation: &Generation, writes: &Writes) -> Self {
        Self { writes: writes.clone(), bytes: generation.wal.bytes() }
    }

    pub fn add(&mut self, writes: &Writes, bytes: u64) {
        self.writes.extend(writes.iter().map(|(key, value)| (key.clone(), value.clone())));
        self.bytes += bytes;
    }
}

/// The space that sled may need to take in writes of this size. It rewrites pages as it
/// goes, and once it has met a full disk it cannot be used until it is reopened.
pub(super) fn room_for(bytes: u64) -> u64 {
    (2 << 20) + 4 * bytes
}

impl Writer {
    /// Keeps sled close behind the write-ahead log.
    pub(super) fn keep_up(&mut self) -> Result<()> {
        if self.current.as_ref().is_some_and(|current| current.wal.is_full()) {
            return self.catch_up();
        }
        self.end_checkpoint(self.unsent.bytes >= MAX_UNSENT_BYTES)?;
        if self.unsent.bytes >= CHECKPOINT_BYTES && !self.checkpointer.is_busy() {
            self.begin_checkpoint()?;
        }
        Ok(())
    }

    /// Waits until sled has every commit.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.end_checkpoint(true)?;
        if !self.unsent.writes.is_empty() {
            self.begin_checkpoint()?;
        }
        self.end_checkpoint(true)
    }

    fn begin_checkpoint(&mut self) -> Result<()> {
        let database = &self.current.as_ref().ok_or_else(closed)?.database;
        database.reserve(room_for(self.unsent.bytes))?;
        let writes = mem::take(&mut self.unsent).writes;
        self.checkpointer.begin(database, writes).inspect_err(|_| self.failed = true)
    }

    /// Lets readers see the tree where sled has synced it, and no later write masks it.
    pub(super) fn end_checkpoint(&mut self, wait: bool) -> Result<()> {
        let Some(outcome) = self.checkpointer.outcome(wait) else { return Ok(()) };
        let synced = outcome.inspect_err(|error| {
            tracing::error!(%error, "sled cannot be written; the write-ahead log has every commit");
            self.failed = true;
        })?;
        let mut visible = self.visible.write();
        for key in synced.keys().filter(|key| !self.unsent.writes.contains_key(*key)) {
            visible.recent.remove(key);
        }
        drop(visible);
        match &mut self.current {
            Some(current) if self.unsent.writes.is_empty() => current.wal.rewind(),
            _ => Ok(()),
        }
    }
}
