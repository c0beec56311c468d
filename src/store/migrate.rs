//! What the migrations of every backend share.
//!
//! A backend keeps its steps in order. It records how far a step has got in the same atomic write
//! as the work, so a migration can be killed at any point, and goes on at the next start.

use std::sync::Arc;

pub(crate) use crate::model::MigrationProgress as Progress;

/// The version of everything that is stored, on every backend. See `docs/format.md`.
pub(crate) const FORMAT_VERSION: u32 = 3;

/// Told as a step begins, and after each of its batches. It must not block for long.
pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;
