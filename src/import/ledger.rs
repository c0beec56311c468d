//! Remembers what each source looked like when it was last imported.
//!
//! It is only a cache: the store has the cursors, and without the ledger a source is read again.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::cursor::VERSION;
use crate::{
    harness::{Harness, Stamp},
    model::ThreadId,
    protocol::Seed,
};

const FILE: &str = "imports.json";

#[derive(Default)]
pub(super) struct Ledger {
    home: Option<PathBuf>,
    sources: BTreeMap<String, Known>,
    is_changed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Known {
    /// The [`VERSION`] that read it.
    #[serde(default)]
    pub version: u32,
    pub stamp: Stamp,
    pub harness: Harness,
    pub threads: Vec<KnownThread>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct KnownThread {
    pub id: ThreadId,
    pub external_id: String,
    /// The `externalId` of its parent.
    pub parent: Option<String>,
    /// The seed that its cursor follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<Seed>,
    /// The fingerprint of its cursor.
    pub cursor: u64,
}

impl Known {
    /// A file that was written to, and is no longer for it, has been rewritten.
    pub fn may_have_only_grown(&self, now: Stamp) -> bool {
        let was = self.stamp;
        now.bytes > was.bytes || (now.bytes, now.modified_ns) == (was.bytes, was.modified_ns)
    }
}

impl Ledger {
    pub fn load(home: Option<&Path>) -> Self {
        let stored =
            home.and_then(|home| serde_json::from_slice(&fs::read(home.join(FILE)).ok()?).ok());
        Self {
            home: home.map(Path::to_owned),
            sources: stored.unwrap_or_default(),
            is_changed: false,
        }
    }

    /// A source that another version read counts as unknown.
    pub fn get(&self, source: &Path) -> Option<&Known> {
        self.sources.get(&key(source)).filter(|known| known.version == VERSION)
    }

    pub fn set(&mut self, source: &Path, known: Option<Known>) {
        self.is_changed |= self.get(source) != known.as_ref();
        match known {
            Some(known) => self.sources.insert(key(source), known),
            None => self.sources.remove(&key(source)),
        };
    }

    pub fn save(&mut self) {
        if let Some(home) = self.home.as_deref().filter(|_| self.is_changed) {
            self.is_changed = self.write(home).is_err();
        }
    }

    fn write(&self, home: &Path) -> io::Result<()> {
        replace_file(home, FILE, &serde_json::to_vec(&self.sources)?)
    }
}

/// Writes a file so that another importer reads either all of it, or what was there before.
pub(super) fn replace_file(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, content)?;
    Ok(file.persist(folder.join(name)).map(drop)?)
}

pub(super) fn key(source: &Path) -> String {
    std::path::absolute(source).as_deref().unwrap_or(source).to_string_lossy().into_owned()
}
