//! The titles that Codex keeps in an index, apart from the rollouts.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::SystemTime,
};

use serde::Deserialize;

use super::rollouts::{Rollout, home_of};
use crate::harness::reading::Lines;

/// The index that was read last. Each of a home's thousands of rollouts asks, on every import.
static LAST_READ: Mutex<Option<Index>> = Mutex::new(None);

struct Index {
    /// The file, with its size and time.
    version: (PathBuf, u64, SystemTime),
    titles: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    thread_name: String,
}

/// The title of the thread that the file is named for.
pub(in crate::harness) fn indexed_title_of(path: &Path) -> Option<String> {
    indexed_title(path, &Rollout::named(path)?.thread)
}

pub(super) fn indexed_title(rollout: &Path, thread: &str) -> Option<String> {
    let path = home_of(rollout)?.join("session_index.jsonl");
    let metadata = path.metadata().ok()?;
    let version = (path, metadata.len(), metadata.modified().ok()?);
    let mut index = LAST_READ.lock().unwrap_or_else(PoisonError::into_inner);
    if index.as_ref().is_none_or(|index| index.version != version) {
        *index = Some(Index { titles: read_titles(&version.0)?, version });
    }
    index.as_ref()?.titles.get(thread).cloned()
}

/// A rename adds a line, so the last one for a thread stands.
fn read_titles(index: &Path) -> Option<HashMap<String, String>> {
    let (mut lines, mut titles) = (Lines::open(index).ok()?, HashMap::new());
    while let Some(line) = lines.next().ok()? {
        if let Some(Ok(Entry { id, thread_name })) = line.parse() {
            titles.insert(id, thread_name);
        }
    }
    Some(titles)
}
