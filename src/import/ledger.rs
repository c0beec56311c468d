//! Remembers what each source looked like when it was last imported.
//!
//! It is only a cache: the store has the cursors, and without the ledger a source is read again.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    harness::{Harness, Stamp},
    model::ThreadId,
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
    /// The fingerprint of its cursor.
    pub cursor: u64,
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

    pub fn get(&self, source: &Path) -> Option<&Known> {
        self.sources.get(&key(source))
    }

    pub fn insert(&mut self, source: &Path, known: Known) {
        self.is_changed |= self.get(source) != Some(&known);
        self.sources.insert(key(source), known);
    }

    pub fn save(&mut self) {
        if let Some(home) = self.home.as_deref().filter(|_| self.is_changed) {
            self.is_changed = self.write(home).is_err();
        }
    }

    fn write(&self, home: &Path) -> io::Result<()> {
        let file = tempfile::NamedTempFile::new_in(home)?;
        fs::write(&file, serde_json::to_vec(&self.sources)?)?;
        Ok(file.persist(home.join(FILE)).map(drop)?)
    }
}

pub(super) fn key(source: &Path) -> String {
    std::path::absolute(source).as_deref().unwrap_or(source).to_string_lossy().into_owned()
}
