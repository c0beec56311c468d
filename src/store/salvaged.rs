//! What a repair finds in a store's rows.

use std::sync::Arc;

use super::ThreadInfo;

#[derive(Debug, Default)]
pub(crate) struct Salvaged {
    /// The threads that are kept, whole or not.
    pub threads: u64,
    /// The entries that are kept.
    pub entries: u64,
    pub damaged: Vec<ThreadLoss>,
    /// The threads of whose history nothing is left.
    pub lost: Vec<Arc<ThreadInfo>>,
    /// Whole threads may have been on them.
    pub has_unreadable_pages: bool,
    pub has_wrong_index: bool,
}

/// What is missing from a thread that is kept.
#[derive(Debug)]
pub(crate) struct ThreadLoss {
    pub info: Arc<ThreadInfo>,
    pub entries: u64,
    pub has_lost_metadata: bool,
    pub has_lost_changes: bool,
}

impl Salvaged {
    pub fn is_whole(&self) -> bool {
        self.damaged.is_empty()
            && self.lost.is_empty()
            && !self.has_unreadable_pages
            && !self.has_wrong_index
    }
}

impl ThreadLoss {
    pub fn is_empty(&self) -> bool {
        self.entries == 0 && !self.has_lost_metadata && !self.has_lost_changes
    }
}
