//! What the migrations of every backend share.
//!
//! A backend keeps its steps in order. It records how far a step has got in the same atomic write
//! as the work, so a migration can be killed at any point, and goes on at the next start.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// The version of everything that is stored, on every backend. See `docs/storage.md`.
pub(crate) const FORMAT_VERSION: u32 = 2;

/// How far one step of a migration has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The format that the step leads to.
    pub format: u32,
    pub done: u64,
    /// The step's size, in rows or threads. It is 0 while that is not known.
    pub total: u64,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "upgrading the store to format {}", self.format)?;
        match (self.done.min(self.total) * 100).checked_div(self.total) {
            Some(percent) => write!(f, ": {percent}%"),
            None => Ok(()),
        }
    }
}

/// Told as a step begins, and after each of its batches. It must not block for long.
pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;
