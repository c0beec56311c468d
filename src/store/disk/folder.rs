//! The store's folder: a lock, a manifest, and the generation of the database that it names.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{database::Database, wal::Wal};
use crate::{
    model::Json,
    store::{FORMAT_VERSION, Result, StoreError, ordered::Writes},
};

const MANIFEST: &str = "manifest.json";
const WAL: &str = "wal";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u32,
    /// A vacuum writes the next generation beside this one, then switches to it.
    pub generation: u64,
    pub identity: Uuid,
    /// The database holds at least this many commits. sled opens a cut-off log without a word, and
    /// this is how that is noticed.
    pub commits: u64,
}

/// An open generation of the store.
pub(super) struct Generation {
    pub database: Arc<Database>,
    pub wal: Wal,
    pub manifest: Manifest,
}

pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        // A newer store is refused before anything in it is touched.
        read_manifest(path)?;
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let lock = File::create(path.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(StoreError::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The generation that the manifest names, with the writes that are in its log alone.
    pub fn open(&self) -> Result<(Generation, Writes)> {
        let Some(manifest) = read_manifest(&self.path)? else {
            return Ok((self.create()?, Writes::new()));
        };
        let path = self.generation(manifest.generation);
        if !path.join("db").exists() {
            return Err(StoreError::damaged(format!("{} is missing", path.join("db").display())));
        }
        let database = Database::open(&path)?;
        if database.identity()? != Some(manifest.identity) {
            return Err(StoreError::damaged(format!(
                "{} is unreadable, or is another store's",
                path.display()
            )));
        }
        let commits = database.commits()?;
        if commits < manifest.commits {
            return Err(StoreError::damaged(format!(
                "only {commits} of {} commits can be read (to go on with those, set \"commits\" to 0 in {})",
                manifest.commits,
                self.path.join(MANIFEST).display()
            )));
        }
        // What a killed process wrote may be in the page cache alone, and the log will not keep it.
        // After a clean stop the sync would only wait for the free segments that sled blanks.
        if commits > manifest.commits {
            database.sync()?;
        }
        let (wal, recent) = Wal::open(&path.join(WAL), manifest.identity, commits)?;
        // A vacuum that was killed leaves one of these.
        self.discard(manifest.generation - 1)?;
        self.discard(manifest.generation + 1)?;
        Ok((Generation { database: Arc::new(database), wal, manifest }, recent))
    }

    /// With no manifest, a database that holds commits is damage, and one that holds none is a
    /// creation that was cut short.
    fn create(&self) -> Result<Generation> {
        for file in fs::read_dir(&self.path)? {
            let path = file?.path();
            let is_data =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sled."));
            if is_data && holds_commits(&path)? {
                return Err(StoreError::damaged(format!(
                    "{} is missing",
                    self.path.join(MANIFEST).display()
                )));
            }
        }
        let first = self.create_generation(1, 0)?;
        self.save(&first.manifest)?;
        if let Some(home) = self.path.parent() {
            File::open(home)?.sync_all()?;
        }
        Ok(first)
    }

    /// An empty generation, whose database is about to be given `commits`.
    pub fn create_generation(&self, generation: u64, commits: u64) -> Result<Generation> {
        self.discard(generation)?;
        let path = self.generation(generation);
        let (database, identity) = Database::create(&path)?;
        let wal = Wal::create(&path.join(WAL), identity, commits)?;
        File::open(&path)?.sync_all()?;
        let manifest = Manifest { format: FORMAT_VERSION, generation, identity, commits };
        Ok(Generation { database: Arc::new(database), wal, manifest })
    }

    /// Replaces the manifest, atomically and durably.
    pub fn save(&self, manifest: &Manifest) -> Result<()> {
        let draft = self.path.join("manifest.new");
        let mut file = File::create(&draft)?;
        file.write_all(format!("{}\n", Json::of(manifest)).as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, self.path.join(MANIFEST))?;
        Ok(File::open(&self.path)?.sync_all()?)
    }

    /// A file with no name, on the store's disk.
    pub fn scratch(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(&self.path)?)
    }

    pub fn discard(&self, generation: u64) -> Result<()> {
        match fs::remove_dir_all(self.generation(generation)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn generation(&self, generation: u64) -> PathBuf {
        self.path.join(format!("sled.{generation}"))
    }
}

fn holds_commits(generation: &Path) -> Result<bool> {
    Ok(fs::metadata(generation.join(WAL)).is_ok_and(|wal| wal.len() > 0)
        || (generation.join("db").exists() && Database::open(generation)?.commits()? > 0))
}

fn read_manifest(folder: &Path) -> Result<Option<Manifest>> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let path = folder.join(MANIFEST);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let unreadable =
        |cause: &dyn std::fmt::Display| StoreError::damaged(format!("{}: {cause}", path.display()));
    let Version { format } = serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
    if format > FORMAT_VERSION {
        return Err(StoreError::NewerFormat(format));
    }
    let manifest: Manifest = serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
    if !(1..u64::MAX).contains(&manifest.generation) {
        return Err(unreadable(&"the generation is out of range"));
    }
    Ok(Some(manifest))
}
