//! What a client process is told while it waits for a migration.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How far one step of a migration has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MigrationProgress {
    /// The format that the step leads to.
    pub format: u32,
    pub done: u64,
    /// The step's size, in rows or threads. It is 0 while that is not known.
    pub total: u64,
}

impl fmt::Display for MigrationProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "upgrading the store to format {}", self.format)?;
        match (self.done.min(self.total) * 100).checked_div(self.total) {
            Some(percent) => write!(f, ": {percent}%"),
            None => Ok(()),
        }
    }
}
