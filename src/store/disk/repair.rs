//! Repair: a new generation that is made from whatever can be read of a damaged one.

use std::{
    fs::{self, File},
    iter, mem,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use uuid::Uuid;

use super::{
    database::Database,
    folder::{Folder, WAL},
    manifest::Manifest,
    pages,
    visible::Visible,
    wal::Replay,
};
use crate::store::{
    Direction, Result, Salvaged, StoreError,
    ordered::{Group, JOURNAL_ROWS, KeyRange, Rows, Snapshot, salvage},
};

const BATCH_BYTES: usize = 1 << 20;

/// A store that has been examined, and is locked until this is dropped.
pub(crate) struct Repair {
    pub findings: Findings,
    source: DamagedStore,
    folder: Folder,
}

#[derive(Debug)]
pub(crate) struct Findings {
    pub is_sound: bool,
    /// Why the store does not open, if it does not.
    pub cause: Option<String>,
    /// The commits that are known to have been made, and how many of them cannot be read.
    pub commits: u64,
    pub lost_commits: u64,
    pub salvaged: Salvaged,
}

impl Repair {
    /// Reads the whole store in `path`, and changes no more than opening it does. It blocks.
    pub fn examine(path: &Path) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (cause, source) = match guarded(|| folder.open()) {
            Ok((opened, recent)) => {
                let rows = Some(Visible::new(&opened, recent));
                (None, DamagedStore { rows, commits: opened.wal.commits(), lost: 0 })
            }
            Err(StoreError::Damaged(cause)) => {
                (Some(cause), DamagedStore::read(&folder, through_sled)?)
            }
            Err(error) => return Err(error),
        };
        let (mut salvaged, mut source) = (salvage(&source, &mut |_| Ok(()))?, source);
        let is_sound = cause.is_none() && salvaged.is_whole();
        if source.lost > 0 || !salvaged.is_whole() || salvaged.threads == 0 && !is_sound {
            let pages = DamagedStore::read(&folder, from_pages)?;
            let more = salvage(&pages, &mut |_| Ok(()))?;
            if more.entries > salvaged.entries {
                let has_unreadable_pages = salvaged.has_unreadable_pages || !more.is_whole();
                (salvaged, source) = (Salvaged { has_unreadable_pages, ..more }, pages);
            }
        }
        let (commits, lost_commits) = (source.commits, source.lost);
        let findings = Findings { is_sound, cause, commits, lost_commits, salvaged };
        Ok(Self { findings, source, folder })
    }

    /// Switches to a store of what can be read, and says where the damaged files now are. Until the
    /// manifest is saved nothing has changed, and from then on the next start can finish the job.
    pub fn apply(&self) -> Result<Vec<PathBuf>> {
        let folder = &self.folder;
        let named = folder.manifest().ok().flatten().map(|manifest| manifest.generation);
        let mut old = folder.generations()?;
        // The one after a sound manifest's is a copy that was never finished.
        let named = named.filter(|named| old.contains(named));
        let next = named.or(old.last().copied()).unwrap_or(0).saturating_add(1);
        old.retain(|generation| *generation != next);

        folder.reserve.release(0);
        let manifest = self.rebuild(next).or_else(|error| folder.discard(next).and(Err(error)));
        folder.reserve.fill(0)?;
        let manifest = manifest?;
        old.iter().try_for_each(|generation| folder.mark_damaged(*generation))?;
        folder.save(&manifest)?;
        old.into_iter().filter_map(|generation| folder.discard(generation).transpose()).collect()
    }

    fn rebuild(&self, generation: u64) -> Result<Manifest> {
        let next = self.folder.create_generation(generation, 0)?;
        let (mut group, mut commits) = (Group::default(), 0);
        let mut write = |group: &mut Group| {
            let (writes, last) = mem::take(group).finish(commits, JOURNAL_ROWS);
            commits = last;
            next.database.apply(&writes)
        };
        salvage(&self.source, &mut |batch| {
            group.add(batch, &self.source)?;
            if group.bytes < BATCH_BYTES { Ok(()) } else { write(&mut group) }
        })?;
        write(&mut group)?;
        Ok(Manifest { commits, ..next.manifest })
    }
}

/// The rows of a store that may be damaged.
struct DamagedStore {
    rows: Option<Visible>,
    commits: u64,
    lost: u64,
}

impl DamagedStore {
    /// The generation that was current, as `open` gives it, under what can be read of its log.
    fn read(folder: &Folder, open: fn(&Path) -> Result<Database>) -> Result<Self> {
        let manifest = folder.manifest().ok().flatten();
        let known = manifest.map_or(0, |manifest| manifest.commits);
        let generations = folder.generations()?;
        // A later one may be the unfinished copy of a vacuum.
        let named = manifest.map(|manifest| manifest.generation);
        let generation =
            named.filter(|named| generations.contains(named)).or(generations.first().copied());
        let Some(generation) = generation else {
            return Ok(Self { rows: None, commits: known, lost: known });
        };
        let path = folder.generation(generation)?;
        let database = open(&path)?;
        let commits = guarded(|| database.commits()).unwrap_or(0);
        let identity = guarded(|| database.identity()).ok().flatten();
        let identity =
            identity.or(manifest.map(|manifest| manifest.identity)).unwrap_or(Uuid::nil());
        let replay = Replay::of(&fs::read(path.join(WAL)).unwrap_or_default(), identity, commits);
        Ok(Self {
            commits: replay.commits.max(known),
            lost: replay.lost + known.saturating_sub(replay.commits),
            rows: Some(Visible { tree: Some(database.tree), recent: replay.writes, identity }),
        })
    }
}

/// The database in `path`, or else an empty one.
fn through_sled(path: &Path) -> Result<Database> {
    match path.join("db").exists().then(|| Database::open(path)) {
        None | Some(Err(StoreError::Damaged(_))) => Database::temporary(&path.join("empty")),
        Some(opened) => opened,
    }
}

/// A database of the rows that can be found in the file of the one in `path`.
fn from_pages(path: &Path) -> Result<Database> {
    let copy = Database::temporary(&path.join("copy"))?;
    if let Ok(log) = File::open(path.join("db")) {
        pages::replay(&log, &copy.tree)?;
    }
    Ok(copy)
}

/// sled panics on some pages that it cannot read.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(StoreError::damaged("sled cannot read a page")))
}

impl Snapshot for DamagedStore {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        self.rows.as_ref().map_or(Ok(None), |rows| guarded(|| rows.get(key)))
    }

    fn scan(&self, range: KeyRange, direction: Direction) -> Rows<'_> {
        let Some(rows) = &self.rows else { return Box::new(iter::empty()) };
        let mut rows = rows.scan(range, direction);
        Box::new(iter::from_fn(move || guarded(|| rows.next().transpose()).transpose()))
    }
}
