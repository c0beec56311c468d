//! One sled database, set up so that a synced write survives a power cut.

use std::{fs::File, os::unix::fs::FileExt, panic, path::Path};

use uuid::Uuid;

use crate::store::{Result, StoreError, ordered::keys};

/// With smaller segments, sled puts pages of 32 KiB rows in side files that it never syncs. It
/// cannot be changed once a database exists.
const SEGMENT_BYTES: usize = 4 << 20;
const CACHE_BYTES: u64 = 32 << 20;

pub(super) struct Database {
    pub tree: sled::Db,
    /// Our own handle to sled's log, since its `flush` does not sync.
    log: File,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let config = sled::Config::new()
            .path(path)
            .segment_size(SEGMENT_BYTES)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(None);
        let tree = panic::catch_unwind(panic::AssertUnwindSafe(|| config.open()))
            .map_err(|_| StoreError::damaged(format!("sled cannot read {}", path.display())))??;
        File::open(path)?.sync_all()?;
        Ok(Self { tree, log: File::open(path.join("db"))? })
    }

    /// Starts an empty database under a new identity.
    pub fn create(path: &Path) -> Result<(Self, Uuid)> {
        let (database, identity) = (Self::open(path)?, Uuid::new_v4());
        database.tree.insert(keys::IDENTITY, identity.as_bytes())?;
        database.sync()?;
        File::open(path.join("conf"))?.sync_all()?;
        Ok((database, identity))
    }

    pub fn sync(&self) -> Result<()> {
        self.tree.flush()?;
        Ok(self.log.sync_data()?)
    }

    pub fn identity(&self) -> Result<Option<Uuid>> {
        Ok(self.tree.get(keys::IDENTITY)?.and_then(|bytes| Uuid::from_slice(&bytes).ok()))
    }

    /// The number of the last commit in the journal.
    pub fn commits(&self) -> Result<u64> {
        let last = self.tree.range(keys::under(keys::JOURNAL)).next_back().transpose()?;
        last.map_or(Ok(0), |(key, _)| keys::last_count(&key))
    }

    /// Copies every row but the identity to `target`, and syncs it.
    pub fn copy_to(&self, target: &Self) -> Result<()> {
        for row in self.tree.iter() {
            let (key, value) = row?;
            if key != keys::IDENTITY {
                target.tree.insert(key, value)?;
            }
        }
        target.sync()
    }

    /// Fails unless `scratch` can grow as the log would by a segment and `spare` bytes. Free space
    /// does not tell, since it shows neither a quota nor a limit on a file's size.
    pub fn try_growing(&self, scratch: &File, spare: u64) -> Result<()> {
        let filler = vec![1; SEGMENT_BYTES + spare as usize];
        scratch.write_all_at(&filler, self.log.metadata()?.len())?;
        Ok(scratch.sync_data()?)
    }

    /// The bytes that can still be written to the disk that the database is on.
    pub fn free_space(&self) -> Result<u64> {
        let disk = rustix::fs::fstatvfs(&self.log).map_err(std::io::Error::from)?;
        // Some file systems report no size at all.
        Ok(if disk.f_blocks == 0 { u64::MAX } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
    }
}
