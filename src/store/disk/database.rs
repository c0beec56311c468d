//! One sled database, set up so that a synced write survives a power cut.

use std::{fs::File, io, os::unix::fs::FileExt, panic, path::Path};

use uuid::Uuid;

use crate::store::{
    FORMAT_VERSION, Result, StoreError,
    ordered::{Writes, keys, migrate::Reached},
};

const CACHE_BYTES: u64 = 16 << 20;
/// Until a batch ends, sled holds up reads and keeps a copy of a page for each of its rows.
const BATCH_ROWS: usize = 4096;
/// How much a scan reads for each visit that it reports to sled's cache.
const BYTES_PER_VISIT: usize = 3 << 10;

pub(super) struct Database {
    pub tree: sled::Db,
    /// Our own handle to sled's log, since its `flush` does not sync.
    log: File,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let config =
            sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let tree = panic::catch_unwind(panic::AssertUnwindSafe(|| config.open()))
            .map_err(|_| StoreError::damaged(format!("sled cannot read {}", path.display())))??;
        File::open(path)?.sync_all()?;
        Ok(Self { tree, log: File::options().write(true).open(path.join("db"))? })
    }

    /// Starts an empty database under a new identity.
    pub fn create(path: &Path) -> Result<(Self, Uuid)> {
        let (database, identity) = (Self::open(path)?, Uuid::new_v4());
        database.tree.insert(keys::IDENTITY, identity.as_bytes())?;
        database.tree.insert(keys::FORMAT, Reached::all_at(FORMAT_VERSION))?;
        database.sync()?;
        File::open(path.join("conf"))?.sync_all()?;
        Ok((database, identity))
    }

    /// Makes `writes` durable. The journal's rows go last and together, so that after a crash on
    /// the way [`commits`](Self::commits) counts none of them, and all are replayed.
    pub fn apply(&self, writes: &Writes) -> Result<()> {
        let (journal, rows): (Vec<_>, Vec<_>) =
            writes.iter().partition(|(key, _)| key.starts_with(keys::JOURNAL));
        let mut runs = rows.chunks(BATCH_ROWS);
        let last = [runs.next_back().unwrap_or_default(), &journal].concat();
        for run in runs.chain([&last[..]]) {
            let mut batch = sled::Batch::default();
            for (key, value) in run {
                match value {
                    Some(value) => batch.insert(&key[..], &value[..]),
                    None => batch.remove(&key[..]),
                }
            }
            self.tree.apply_batch(batch)?;
            self.sync()?;
        }
        Ok(())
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
        for row in accounted(&self.tree, self.tree.iter()) {
            let (key, value) = row?;
            if key != keys::IDENTITY {
                target.tree.insert(key, value)?;
            }
        }
        target.sync()
    }

    /// Fails unless the log has room to grow by `bytes`. Where the system can, that room is set
    /// aside, which takes a quota into account and keeps other programs from filling it.
    pub fn reserve(&self, bytes: u64) -> Result<()> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{FallocateFlags, fallocate};
            match fallocate(&self.log, FallocateFlags::KEEP_SIZE, self.log.metadata()?.len(), bytes)
            {
                Err(rustix::io::Errno::OPNOTSUPP) => {}
                outcome => return Ok(outcome.map_err(io::Error::from)?),
            }
        }
        if self.free_space()? < bytes { Err(StoreError::Full) } else { Ok(()) }
    }

    /// Fails unless `scratch` can grow as the log would by `bytes`. Free space does not tell, since
    /// it shows neither a quota nor a limit on a file's size.
    pub fn try_growing(&self, scratch: &File, bytes: u64) -> Result<()> {
        let (start, filler) = (self.log.metadata()?.len(), vec![1; 1 << 20]);
        for offset in (start..start + bytes).step_by(filler.len()) {
            scratch.write_all_at(&filler, offset)?;
        }
        Ok(scratch.sync_data()?)
    }

    /// The bytes that can still be written to the disk that the database is on.
    pub fn free_space(&self) -> Result<u64> {
        let disk = rustix::fs::fstatvfs(&self.log).map_err(io::Error::from)?;
        // Some file systems report no size at all.
        Ok(if disk.f_blocks == 0 { u64::MAX } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
    }
}

/// The rows of a scan, read so that they do not pile up in memory.
///
/// sled's cache counts a page only once its shard has had 64 visits, and a scan visits a page once.
/// With 256 shards, thousands of pages would stay resident beyond the cache's size.
pub(super) fn accounted(
    tree: &sled::Tree,
    rows: sled::Iter,
) -> impl DoubleEndedIterator<Item = sled::Result<(sled::IVec, sled::IVec)>> {
    let mut unreported = 0;
    rows.map(move |row| {
        let (key, value) = row?;
        unreported += key.len() + value.len();
        while unreported >= BYTES_PER_VISIT {
            tree.contains_key(&key)?;
            unreported -= BYTES_PER_VISIT;
        }
        Ok((key, value))
    })
}
