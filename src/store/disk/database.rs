//! One sled database, set up so that a synced write survives a power cut.

use std::{
    fs::{self, File},
    panic,
    path::Path,
};

use uuid::Uuid;

use crate::{
    platform,
    store::{
        Direction, FORMAT_VERSION, Result, StoreError,
        ordered::{Snapshot, Writes, keys, migrate::Reached},
    },
};

const CACHE_BYTES: u64 = 16 << 20;
/// Until a batch ends, sled holds up reads and keeps a copy of a page for each of its rows.
const BATCH_ROWS: usize = 512;
/// How much a scan reads for each visit that it reports to sled's cache.
const BYTES_PER_VISIT: usize = 3 << 10;

pub(super) struct Database {
    pub tree: sled::Db,
    /// Our own handle to sled's log, since its `flush` does not sync.
    log: File,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        remove_unfinished_snapshots(path)?;
        let config =
            sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let tree = match panic::catch_unwind(panic::AssertUnwindSafe(|| config.open())) {
            Ok(Ok(tree)) => tree,
            Ok(Err(sled::Error::Io(error))) if error.raw_os_error().is_some() => {
                return Err(error.into());
            }
            _ => return Err(StoreError::damaged(format!("sled cannot read {}", path.display()))),
        };
        File::open(path)?.sync_all()?;
        Ok(Self { tree, log: File::options().write(true).open(path.join("db"))? })
    }

    /// An empty database at `path`, which keeps no name there, so that nothing outlasts it.
    pub fn temporary(path: &Path) -> Result<Self> {
        drop(fs::remove_dir_all(path));
        let database = Self::open(path)?;
        fs::remove_dir_all(path)?;
        Ok(database)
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

    fn sync(&self) -> Result<()> {
        self.tree.flush()?;
        self.sync_file()
    }

    /// Syncs what sled has written so far, which needs no room.
    pub fn sync_file(&self) -> Result<()> {
        Ok(self.log.sync_data()?)
    }

    pub fn bytes(&self) -> Result<u64> {
        Ok(self.log.metadata()?.len())
    }

    pub fn identity(&self) -> Result<Option<Uuid>> {
        Ok(self.tree.get(keys::IDENTITY)?.and_then(|bytes| Uuid::from_slice(&bytes).ok()))
    }

    /// The number of the last commit in the journal.
    pub fn commits(&self) -> Result<u64> {
        let last = self.tree.range(keys::under(keys::JOURNAL)).next_back().transpose()?;
        last.map_or(Ok(0), |(key, _)| keys::last_count(&key))
    }

    /// Copies every row of `source` but the identity, and syncs.
    pub fn copy_from(&self, source: &dyn Snapshot) -> Result<()> {
        for row in source.scan(Vec::new()..vec![u8::MAX], Direction::Forward) {
            let (key, value) = row?;
            if key != keys::IDENTITY {
                self.tree.insert(key, &*value)?;
            }
        }
        self.sync()
    }

    /// Fails unless the log has room to grow by `bytes`.
    pub fn reserve(&self, bytes: u64) -> Result<()> {
        Ok(platform::reserve(&self.log, bytes)?)
    }

    /// Gives back the room that [`reserve`](Self::reserve) set aside. Nothing may be writing.
    pub fn release_reserved(&self) -> Result<()> {
        Ok(self.log.set_len(self.bytes()?)?)
    }

    /// Fails unless `scratch` can grow as the log would by `bytes`. Free space does not tell, since
    /// it shows neither a quota nor a limit on a file's size.
    pub fn try_growing(&self, scratch: &File, bytes: u64) -> Result<()> {
        let (start, filler) = (self.log.metadata()?.len(), vec![1; 1 << 20]);
        for offset in (start..start + bytes).step_by(filler.len()) {
            platform::write_at(scratch, &filler, offset)?;
        }
        Ok(scratch.sync_data()?)
    }
}

/// sled writes a snapshot as it opens, and next time takes one that was cut short for the latest.
fn remove_unfinished_snapshots(path: &Path) -> Result<()> {
    for file in fs::read_dir(path).into_iter().flatten() {
        let file = file?.path();
        if file.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(file)?;
        }
    }
    Ok(())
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
