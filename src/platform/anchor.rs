//! Noticing that a file has been moved, removed or replaced.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// A file or folder, and the path that it was found at.
#[derive(Debug)]
pub(crate) struct Anchor {
    path: PathBuf,
    identity: (u64, u64),
    /// While it is open, no other file can be given its number.
    file: File,
}

impl Anchor {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { path: path.to_owned(), identity: identity(&file.metadata()?), file })
    }

    /// Whether the path still leads to it.
    pub fn is_in_place(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|found| identity(&found) == self.identity)
    }

    /// The bytes that can still be written to its disk.
    pub fn free_space(&self) -> io::Result<u64> {
        super::free_space(&self.file)
    }
}

fn identity(file: &fs::Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}
