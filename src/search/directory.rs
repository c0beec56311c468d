//! The index's folder: owner-only files that are never synced.
//!
//! A sync here would queue up with those that writes wait for. What a power cut damages is found
//! by checksum when the index is opened, and rebuilt from the store.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use tantivy::{
    HasLen,
    directory::{
        AntiCallToken, Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes,
        TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
        error::{DeleteError, LockError, OpenReadError, OpenWriteError},
    },
};

use crate::platform;

/// Postings are most of an index, and what is touched of a mapped file stays resident. So a larger
/// file of them is read, a term at a time.
const MAX_MAPPED_POSTINGS: usize = 2 << 20;

#[derive(Debug, Clone)]
pub(super) struct Unsynced {
    root: PathBuf,
    anchor: Arc<platform::Anchor>,
    mapped: MmapDirectory,
}

impl Unsynced {
    pub fn open(root: &Path) -> tantivy::Result<Self> {
        platform::create_private_folders(root)?;
        let anchor = Arc::new(platform::Anchor::open(root)?);
        Ok(Self { root: root.to_owned(), anchor, mapped: MmapDirectory::open(root)? })
    }

    /// A merge may outlast the folder, and another index may be at its path by then.
    fn check_in_place(&self) -> io::Result<()> {
        if self.anchor.is_in_place() { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn create(&self, path: &Path) -> io::Result<File> {
        self.check_in_place()?;
        platform::private_file().write(true).truncate(true).open(self.root.join(path))
    }
}

impl Directory for Unsynced {
    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        let file = self
            .create(path)
            .map_err(|error| OpenWriteError::wrap_io_error(error, path.to_owned()))?;
        Ok(BufWriter::new(Box::new(UnsyncedFile(file))))
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        let draft = path.with_extension("new");
        self.create(&draft)?.write_all(data)?;
        fs::rename(self.root.join(draft), self.root.join(path))
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.create(&lock.filepath).map_err(LockError::wrap_io_error)?;
        self.mapped.acquire_lock(lock)
    }

    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let mapped = self.mapped.get_file_handle(path)?;
        let (is_postings, length) = (path.extension() == Some("idx".as_ref()), mapped.len());
        if !is_postings || length <= MAX_MAPPED_POSTINGS {
            return Ok(mapped);
        }
        let file = File::open(self.root.join(path))
            .map_err(|error| OpenReadError::wrap_io_error(error, path.to_owned()))?;
        Ok(Arc::new(Unmapped { file, length }))
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.check_in_place().map_err(|_| DeleteError::FileDoesNotExist(path.to_owned()))?;
        self.mapped.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.mapped.exists(path)
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.mapped.atomic_read(path)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.mapped.watch(callback)
    }
}

#[derive(Debug)]
struct Unmapped {
    file: File,
    length: usize,
}

impl HasLen for Unmapped {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for Unmapped {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len()];
        platform::read_at(&self.file, &mut bytes, range.start as u64)?;
        Ok(OwnedBytes::new(bytes))
    }
}

struct UnsyncedFile(File);

impl Write for UnsyncedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl TerminatingWrite for UnsyncedFile {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        self.flush()
    }
}
