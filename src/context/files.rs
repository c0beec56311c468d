//! Which files an item changed. No file is opened.

use super::{notes::changes, paths::Folder};
use crate::model::ThreadItem;

/// The files that a finished call created, edited, moved or deleted, each once and in its
/// normal spelling. `cwd` is the thread's folder, from which relative paths start.
pub(crate) fn changed_files(item: &ThreadItem, cwd: &str) -> Vec<String> {
    let folder = Folder(cwd);
    let mut files: Vec<_> = changes(item, folder).map(|path| folder.resolve(&path)).collect();
    files.retain(|path| !path.is_empty() && !path.starts_with("/dev/"));
    files.sort_unstable();
    files.dedup();
    files
}
