//! `thread/import` and `thread/export`: a thread as the events that make it.

mod branches;
mod export;
mod import;

use serde::{Deserialize, Serialize};

use crate::model::{Cut, Depth};

/// A compaction's cut in an export. A cut counts entries, so it holds only at the same depth.
#[derive(Serialize, Deserialize)]
pub(super) struct ExactCut {
    pub depth: Depth,
    pub cut: Cut,
}
