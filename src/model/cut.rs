//! What a compaction does to the context.

use serde::{Deserialize, Serialize};

use super::{Depth, Record};

/// Which entries stay in the context after a compaction. It is stored, as JSON, beside the
/// compaction's item, and is complete in itself: earlier cuts play no part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Cut {
    /// The first entry of the tail. Everything from here on stays.
    pub from: Depth,
    /// Earlier entries that stay too, in ascending order.
    pub kept: Vec<Depth>,
    /// Tool output before this entry is masked.
    pub output_from: Depth,
    /// The long arguments of calls before this entry are masked too.
    pub calls_from: Depth,
    /// Entries of the tail whose tool output is clipped.
    pub clips: Vec<Clip>,
    /// The model's tokens to a thousand of ours, by the usage reported before the compaction.
    pub scale: Option<u64>,
    /// The size of the context before and after.
    pub tokens: Option<(u64, u64)>,
    /// What is known of the entries that left. None for a compaction that another tool made.
    pub record: Option<Record>,
}

impl Cut {
    /// Whether the entry at `depth` stays in the context, whole or masked.
    pub fn keeps(&self, depth: Depth) -> bool {
        depth >= self.from || self.kept.binary_search(&depth).is_ok()
    }
}

/// A limit on the tool output in one entry.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clip {
    pub depth: Depth,
    pub bytes: usize,
}
