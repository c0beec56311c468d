//! Tells whether a source has changed, without opening it.

use std::{fs, io, path::Path, time::UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{
    cline, codex, copilot_cli, opencode,
    reading::{fingerprint, name_of},
};

/// What can be learnt of a source without opening it. It changes when the source does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub bytes: u64,
    pub modified_ns: u64,
    /// The fingerprint of a title that is kept apart from a file of lines.
    #[serde(default)]
    title: u64,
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
        } else if name_of(path).trim_end_matches(".zst").ends_with(".jsonl") {
            let title = codex::indexed_title_of(path).or_else(|| copilot_cli::title_of(path));
            stamp.title = title.as_deref().map_or(0, fingerprint);
        } else {
            // A database's newest rows are in its log. Cline's title and compaction have own files.
            let others = [
                Some(opencode::log_of(path)),
                cline::manifest_of(path),
                cline::compaction_of(path),
            ];
            let others = others.into_iter().flatten().filter_map(|other| fs::metadata(other).ok());
            stamp = others.fold(stamp, |stamp, file| stamp.with(&file));
        }
        Ok(stamp)
    }

    fn with(self, file: &fs::Metadata) -> Self {
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified_ns = modified.and_then(|age| age.as_nanos().try_into().ok()).unwrap_or(0);
        Self {
            bytes: self.bytes + file.len(),
            modified_ns: self.modified_ns.max(modified_ns),
            ..self
        }
    }
}
