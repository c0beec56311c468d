//! Whether the index's folder may be written.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{platform::Anchor, protocol::Result, store};

/// The index leaves this much of the disk to the store, which cannot be rebuilt. It covers what one
/// batch writes too.
const SPARED_BYTES: u64 = 16 << 20;

pub(crate) struct IndexFolder {
    path: PathBuf,
    /// A file of the home that this server owns.
    home: Arc<Anchor>,
}

impl IndexFolder {
    pub fn new(path: PathBuf, home: Arc<Anchor>) -> Self {
        Self { path, home }
    }

    /// Fails once the home has been moved, since what is at the path is then another server's.
    pub(super) fn path(&self) -> Result<&Path> {
        if self.home.is_in_place() { Ok(&self.path) } else { Err(store::displaced().into()) }
    }

    pub(super) fn has_room(&self) -> bool {
        self.home.free_space().is_ok_and(|free| free >= SPARED_BYTES)
    }
}
