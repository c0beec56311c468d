//! The files of a Codex home.
//!
//! A thread begins with one rollout, and each revert gives it another, which goes on from a point
//! in an earlier one. A fork's first rollout goes on from a point in another thread's.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    path::{self, Path, PathBuf},
};

use walkdir::WalkDir;

use super::records::Meta;
use crate::harness::reading::name_of;

const ARCHIVE: &str = "archived_sessions";
/// The folders of a home that hold rollouts.
pub(in crate::harness) const FOLDERS: [&str; 2] = ["sessions", ARCHIVE];

#[derive(Clone)]
pub(super) struct Rollout {
    pub path: PathBuf,
    pub thread: String,
    /// What a `history_base` names it by. That of a thread's first rollout is the thread's id.
    pub id: String,
}

impl Rollout {
    /// The file, if its name is `rollout-<time>-<thread>[_<rollout>].jsonl[.zst]`.
    pub fn named(path: &Path) -> Option<Self> {
        let name = name_of(path).trim_end_matches(".zst").strip_suffix(".jsonl")?;
        let ids = name.strip_prefix("rollout-")?.get("2026-03-01T10-00-00-".len()..)?;
        let (thread, id) = ids.split_once('_').unwrap_or((ids, ids));
        Some(Self { path: path.into(), thread: thread.into(), id: id.into() })
    }

    /// The file under any name. A revert that was renamed has lost its own id.
    pub fn of(path: &Path, meta: &Meta) -> Option<Self> {
        let thread = meta.id.clone()?;
        let is_revert = meta.history_base.0.as_ref().is_some_and(|base| base.rollout == thread);
        let id = if is_revert { name_of(path).to_owned() } else { thread.clone() };
        let renamed = Self { path: path.into(), thread, id };
        Self::named(path).filter(|named| named.thread == renamed.thread).or(Some(renamed))
    }

    pub fn is_revert(&self) -> bool {
        self.id != self.thread
    }
}

/// The rollouts that one may go on from: those of its home, or else of its folder.
pub(super) struct Neighbours(Vec<Rollout>);

impl Neighbours {
    pub fn of(path: &Path) -> Self {
        Self::find(path, |file| {
            let is_beside = file.parent() == path.parent() && name_of(file).contains(".jsonl");
            let renamed = || Rollout::of(file, &Meta::of(file).ok()?);
            Rollout::named(file).or_else(|| is_beside.then(renamed)?)
        })
    }

    fn find(path: &Path, identify: impl Fn(&Path) -> Option<Rollout>) -> Self {
        let folders = match home_of(path) {
            Some(home) => FOLDERS.map(|name| home.join(name)).into(),
            None => vec![above_dates(path)],
        };
        let entries = folders.into_iter().flat_map(|folder| {
            let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
            walk.filter_entry(|entry| {
                entry.depth() == 0 || entry.file_type().is_file() || is_date(entry.file_name())
            })
        });
        Self(entries.filter_map(|entry| identify(entry.ok()?.path())).collect())
    }

    pub fn with_id(&self, id: &str) -> Option<&Rollout> {
        self.0.iter().find(|rollout| rollout.id == id)
    }

    /// A thread's rollouts with their headers, oldest first.
    pub fn of_thread(&self, thread: &str) -> Vec<(Rollout, Meta)> {
        oldest_first(self.0.iter().filter(|rollout| rollout.thread == thread))
    }
}

/// The time in a name is local, so the order is that of the headers. A compressed twin is left out.
fn oldest_first<'r>(rollouts: impl Iterator<Item = &'r Rollout>) -> Vec<(Rollout, Meta)> {
    let mut ids = HashSet::new();
    let rollouts = rollouts.filter(|rollout| ids.insert(&rollout.id));
    let mut headed: Vec<_> =
        rollouts.map(|it| (it.clone(), Meta::of(&it.path).unwrap_or_default())).collect();
    headed.sort_by_key(|(it, meta)| (it.is_revert(), meta.timestamp.0, it.id.clone()));
    headed
}

/// The rollout that holds the thread of the one at `path` as it now is.
pub(in crate::harness) fn latest_rollout(path: &Path) -> PathBuf {
    let later = Rollout::named(path).and_then(|given| {
        let (latest, _) = Neighbours::find(path, Rollout::named).of_thread(&given.thread).pop()?;
        (latest.id != given.id).then_some(latest.path)
    });
    later.unwrap_or_else(|| path.into())
}

/// Leaves out the rollouts that are read as a part of a later one among `sources`.
pub(in crate::harness) fn drop_earlier_rollouts(sources: &mut Vec<PathBuf>) {
    let mut threads: HashMap<_, Vec<Rollout>> = HashMap::new();
    for rollout in sources.iter().filter_map(|path| Rollout::named(path)) {
        let place = home_of(&rollout.path).unwrap_or_else(|| above_dates(&rollout.path));
        threads.entry((place, rollout.thread.clone())).or_default().push(rollout);
    }
    let mut earlier = HashSet::new();
    for rollouts in threads.into_values().filter(|rollouts| rollouts.len() > 1) {
        let Some((last, _)) = oldest_first(rollouts.iter()).pop() else { continue };
        let is_covered = |it: &Rollout| it.id != last.id || it.path.with_extension("") == last.path;
        earlier.extend(rollouts.into_iter().filter(is_covered).map(|rollout| rollout.path));
    }
    sources.retain(|path| !earlier.contains(path));
}

pub(super) fn is_archived(path: &Path) -> bool {
    name_of(&above_dates(path)) == ARCHIVE
}

/// The Codex home that the file lies in.
pub(super) fn home_of(path: &Path) -> Option<PathBuf> {
    let folder = above_dates(path);
    Some(folder.parent().filter(|_| FOLDERS.contains(&name_of(&folder)))?.into())
}

/// The folder that holds the file, or the folders of its year, month and day.
fn above_dates(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_default();
    let mut folders = path.ancestors().skip(1);
    folders.find(|folder| !folder.file_name().is_some_and(is_date)).unwrap_or(&path).into()
}

fn is_date(name: &OsStr) -> bool {
    name.len() <= 4 && name.as_encoded_bytes().iter().all(u8::is_ascii_digit)
}
