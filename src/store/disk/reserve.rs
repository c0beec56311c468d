//! Disk space that is kept for when there is no other: to start, to delete and to vacuum.

use std::{fs::File, path::Path};

use crate::{platform, store::Result};

const MIB: u64 = 1 << 20;
/// With less than this free, the disk may fill up soon.
const TIGHT_BYTES: u64 = 1 << 30;
/// The reserve never takes this last part of the disk, which the log and the manifest need.
const SLACK_BYTES: u64 = 128 << 10;

/// What sled may write as it opens a database of this size: the rest of a segment, and a snapshot.
pub(super) fn room_to_open(database_bytes: u64) -> u64 {
    MIB + database_bytes / 64
}

/// A file that holds nothing but its blocks. Its size is a matter of best effort, so a failure to
/// change it fails no write.
pub(super) struct Reserve {
    file: File,
}

impl Reserve {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { file: platform::private_file().write(true).open(path)? })
    }

    /// The bytes that can be written to the disk without it.
    pub fn free_space(&self) -> Result<u64> {
        Ok(platform::free_space(&self.file)?)
    }

    /// Grows to the size that suits a database, as far as there is room. Returns the room left.
    pub fn fill(&self, database_bytes: u64) -> Result<u64> {
        let (held, free) = (self.file.metadata()?.len(), self.free_space()?);
        let mut wanted = 2 * room_to_open(database_bytes);
        if free.saturating_add(held) < TIGHT_BYTES {
            // A vacuum needs room for a copy of what is left.
            wanted += 2 * MIB + (database_bytes / 4).min(TIGHT_BYTES / 4);
        }
        let size = (wanted / MIB * MIB).min(held.saturating_add(free.saturating_sub(SLACK_BYTES)));
        if size <= held {
            return Ok(free);
        }
        drop(platform::allocate(&self.file, size));
        self.free_space()
    }

    /// Gives the disk all but `kept` bytes, until the next [`fill`](Self::fill).
    pub fn release(&self, kept: u64) {
        if self.file.metadata().is_ok_and(|file| file.len() > kept) {
            // Some file systems reuse blocks only once their release is synced.
            drop(self.file.set_len(kept).and_then(|()| self.file.sync_all()));
        }
    }
}
