//! The small file that names the store's format and its current generation.

use std::{fmt::Display, fs, io::ErrorKind, path::Path};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::{FORMAT_VERSION, Result, StoreError};

pub(super) const MANIFEST: &str = "manifest.json";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u32,
    /// A vacuum or a repair writes the next generation beside this one, then switches to it.
    pub generation: u64,
    pub identity: Uuid,
    /// The database holds at least this many commits. sled opens a cut-off log without a word, and
    /// this is how that is noticed.
    pub commits: u64,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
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
            |cause: &dyn Display| StoreError::damaged(format!("{}: {cause}", path.display()));
        let Version { format } =
            serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
        if format > FORMAT_VERSION {
            return Err(StoreError::NewerFormat(format));
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
        if !(1..u64::MAX).contains(&manifest.generation) {
            return Err(unreadable(&"the generation is out of range"));
        }
        Ok(Some(manifest))
    }
}
