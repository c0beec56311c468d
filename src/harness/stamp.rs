//! Tells whether a source has changed, without opening it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{cline, reading::name_of};

/// The file whose name is this one's with `suffix` added.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// What can be learnt of a source without opening it. It changes when the source does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub bytes: u64,
    pub modified_ns: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        let mut stamp = Self::default().with(&metadata);
        if metadata.is_dir() {
            let entries = WalkDir::new(path)
                .into_iter()
                .filter_map(|entry| fs::metadata(entry.ok()?.path()).ok());
            stamp =
                entries.filter(fs::Metadata::is_file).fold(stamp, |stamp, file| stamp.with(&file));
        } else if !name_of(path).ends_with(".jsonl") {
            // A database's newest rows are in its log, and Cline's title is in a file of its own.
            let others =
                [Some(beside(path, "-wal")), cline::manifest_of(path)].into_iter().flatten();
            stamp = others
                .filter_map(|other| fs::metadata(other).ok())
                .fold(stamp, |stamp, file| stamp.with(&file));
        }
        Ok(stamp)
    }

    fn with(self, file: &fs::Metadata) -> Self {
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified_ns = modified.and_then(|age| age.as_nanos().try_into().ok()).unwrap_or(0);
        Self { bytes: self.bytes + file.len(), modified_ns: self.modified_ns.max(modified_ns) }
    }
}
