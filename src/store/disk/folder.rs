//! The store's folder: a lock, a manifest, and the generation of the database that it names.

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    database::Database,
    displaced,
    manifest::{MANIFEST, Manifest},
    reserve::{Reserve, room_to_open},
    wal::Wal,
};
use crate::{
    model::Json,
    platform::{self, Anchor},
    store::{FORMAT_VERSION, Result, StoreError, ordered::Writes},
};

pub(crate) const RESERVE: &str = "reserve";
pub(super) const WAL: &str = "wal";
/// In a generation's folder, says that it is to be set aside and not removed.
const DAMAGED_MANIFEST: &str = "manifest.damaged";

/// An open generation of the store.
pub(super) struct Generation {
    pub database: Arc<Database>,
    pub wal: Wal,
    pub manifest: Manifest,
}

pub(super) struct Folder {
    path: PathBuf,
    /// The lock's file. Once its path leads elsewhere, the files there are another store's.
    pub anchor: Arc<Anchor>,
    pub reserve: Reserve,
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        // A newer store is refused before anything in it is touched.
        if let Err(newer @ StoreError::NewerFormat(_)) = Manifest::read(path) {
            return Err(newer);
        }
        platform::create_private_folders(path)?;
        let lock = File::create(path.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Locked,
            TryLockError::Error(error) => error.into(),
        })?;
        Ok(Self {
            path: path.to_owned(),
            anchor: Arc::new(Anchor::open(&path.join("lock"))?),
            reserve: Reserve::open(&path.join(RESERVE))?,
            _lock: lock,
        })
    }

    /// Every use of a path goes through here, since the folder can be moved at any time.
    fn path(&self) -> Result<&Path> {
        if self.anchor.is_in_place() { Ok(&self.path) } else { Err(displaced()) }
    }

    pub fn generation(&self, generation: u64) -> Result<PathBuf> {
        Ok(self.path()?.join(format!("sled.{generation}")))
    }

    /// The generations that have a folder, oldest first.
    pub fn generations(&self) -> Result<Vec<u64>> {
        let mut generations = Vec::new();
        for file in fs::read_dir(self.path()?)? {
            let name = file?.file_name();
            let number = name.to_str().and_then(|name| name.strip_prefix("sled."));
            generations.extend(number.and_then(|number| number.parse::<u64>().ok()));
        }
        generations.sort_unstable();
        Ok(generations)
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        Manifest::read(self.path()?)
    }

    /// The generation that the manifest names, with the writes that are in its log alone.
    pub fn open(&self) -> Result<(Generation, Writes)> {
        let Some(manifest) = self.manifest()? else {
            return Ok((self.create()?, Writes::new()));
        };
        let path = self.generation(manifest.generation)?;
        let Ok(file) = fs::metadata(path.join("db")) else {
            return Err(StoreError::damaged(format!("{} is missing", path.join("db").display())));
        };
        if self.reserve.free_space()? < room_to_open(file.len()) {
            self.discard_beside(manifest.generation)?;
            self.reserve.release(0);
        }
        let database = Database::open(&path);
        self.reserve.fill(file.len())?;
        let database = database?;
        if database.identity()? != Some(manifest.identity) {
            let cause = format!("{} is unreadable, or is another store's", path.display());
            return Err(StoreError::Damaged(cause));
        }
        let commits = database.commits()?;
        // What a killed process wrote may be in the page cache alone, and the log will not keep it.
        // After a clean stop the sync would only wait for the free segments that sled blanks.
        if commits > manifest.commits {
            database.sync_file()?;
        }
        let (wal, recent) = Wal::open(&path.join(WAL), manifest.identity, commits)?;
        if wal.commits() < manifest.commits {
            let (lost, all) = (manifest.commits - wal.commits(), manifest.commits);
            return Err(StoreError::Damaged(format!("{lost} of {all} commits cannot be read")));
        }
        self.discard_beside(manifest.generation)?;
        Ok((Generation { database: Arc::new(database), wal, manifest }, recent))
    }

    /// With no manifest, a database that holds commits is damage, and one that holds none is a
    /// creation that was cut short.
    fn create(&self) -> Result<Generation> {
        for generation in self.generations()? {
            if holds_commits(&self.generation(generation)?)? {
                let cause = format!("{} is missing", self.path.join(MANIFEST).display());
                return Err(StoreError::Damaged(cause));
            }
        }
        let first = self.create_generation(1, 0)?;
        self.save(&first.manifest)?;
        if let Some(home) = self.path.parent() {
            File::open(home)?.sync_all()?;
        }
        self.reserve.fill(0)?;
        Ok(first)
    }

    /// An empty generation, whose database is about to be given `commits`.
    pub fn create_generation(&self, generation: u64, commits: u64) -> Result<Generation> {
        self.discard(generation)?;
        let path = self.generation(generation)?;
        let (database, identity) = Database::create(&path)?;
        let wal = Wal::create(&self.generation(generation)?.join(WAL), identity, commits)?;
        File::open(&path)?.sync_all()?;
        let manifest = Manifest { format: FORMAT_VERSION, generation, identity, commits };
        Ok(Generation { database: Arc::new(database), wal, manifest })
    }

    /// Replaces the manifest, atomically and durably.
    pub fn save(&self, manifest: &Manifest) -> Result<()> {
        let mut file = File::create(self.path()?.join("manifest.new"))?;
        file.write_all(format!("{}\n", Json::of(manifest)).as_bytes())?;
        file.sync_all()?;
        let path = self.path()?;
        fs::rename(path.join("manifest.new"), path.join(MANIFEST))?;
        Ok(File::open(path)?.sync_all()?)
    }

    /// A file with no name, on the store's disk.
    pub fn scratch(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.path()?)?)
    }

    /// Has [`discard`](Self::discard) keep this generation, with a copy of the manifest.
    pub fn mark_damaged(&self, generation: u64) -> Result<()> {
        let path = self.generation(generation)?;
        let manifest = fs::read(self.path.join(MANIFEST)).unwrap_or_default();
        fs::write(path.join(DAMAGED_MANIFEST), manifest)?;
        Ok(File::open(path)?.sync_all()?)
    }

    /// A vacuum or a repair that was killed leaves one of these.
    fn discard_beside(&self, generation: u64) -> Result<()> {
        self.discard(generation - 1)?;
        self.discard(generation + 1).map(drop)
    }

    /// Removes a generation, or sets a damaged one aside and says where.
    pub fn discard(&self, generation: u64) -> Result<Option<PathBuf>> {
        let path = self.generation(generation)?;
        if path.join(DAMAGED_MANIFEST).exists() {
            let mut names = (1..u64::MAX).map(|count| self.path.join(format!("damaged.{count}")));
            let aside = names.find(|name| !name.exists());
            aside.iter().try_for_each(|aside| fs::rename(&path, aside))?;
            return Ok(aside);
        }
        match fs::remove_dir_all(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(None),
        }
    }
}

/// The generations that repairs have set aside in the store at `path`.
pub(crate) fn set_aside(path: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(path).into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|file| file.file_stem().is_some_and(|stem| stem == "damaged")).collect()
}

fn holds_commits(generation: &Path) -> Result<bool> {
    Ok(fs::metadata(generation.join(WAL)).is_ok_and(|wal| wal.len() > 0)
        || (generation.join("db").exists() && Database::open(generation)?.commits()? > 0))
}
