//! What a compaction does to the context.

use serde::{Deserialize, Serialize};

use super::Depth;

/// Which entries stay in the context after a compaction. It is stored, as JSON, beside the
/// compaction's item, and is complete in itself: earlier cuts play no part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Cut {
    /// The first entry of the tail. Everything from here on stays.
    pub from: Depth,
    /// Earlier entries that stay too, in ascending order.
    pub kept: Vec<Depth>,
}
