//! Private files and folders, writes at an offset, and disk space.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

use super::own_user;

/// Makes `folder` and its parents, for their owner alone. One that exists is left as it is.
pub(crate) fn create_private_folders(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Makes `folder` if need be, and closes it to other users. False if it is another user's.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<bool> {
    create_private_folders(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != own_user() {
        return Ok(false);
    }
    // A sticky folder, such as /tmp, is one that the whole system relies on sharing.
    if metadata.mode() & 0o1000 != 0 {
        return Err(io::Error::other("it is shared between users; name a folder inside it"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    }
    Ok(true)
}

/// Options that create a file for its owner alone.
pub(crate) fn private_file() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

/// Whether only its owner may use a file.
pub(crate) fn is_private(file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o077 == 0
}

/// From now on, whatever this process creates is for its owner alone.
pub(crate) fn keep_files_private() {
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
}

pub(crate) fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// The space that a file takes on its disk, which for a sparse one is less than its length.
pub(crate) fn allocated_bytes(file: &fs::Metadata) -> u64 {
    file.blocks() * 512
}

/// The bytes that can still be written to the disk that `file` is on.
pub(crate) fn free_space(file: &File) -> io::Result<u64> {
    let disk = rustix::fs::fstatvfs(file)?;
    // Some file systems report no size at all.
    Ok(if disk.f_blocks == 0 { u64::MAX } else { disk.f_bavail.saturating_mul(disk.f_frsize) })
}

/// Fails unless `file` has room to grow by `bytes`. Where the system can, that room is set aside,
/// which takes a quota into account and keeps other programs from filling it.
pub(crate) fn reserve(file: &File, bytes: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate};
        match fallocate(file, FallocateFlags::KEEP_SIZE, file.metadata()?.len(), bytes) {
            Err(rustix::io::Errno::OPNOTSUPP) => {}
            outcome => return Ok(outcome?),
        }
    }
    if free_space(file)? < bytes { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}

/// Grows `file` to `length`, with blocks of the disk behind every byte.
pub(crate) fn allocate(file: &File, length: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length) {
        Err(rustix::io::Errno::OPNOTSUPP) => {}
        outcome => return Ok(outcome?),
    }
    let filler = vec![1; 64 << 10];
    (file.metadata()?.len()..length)
        .step_by(filler.len())
        .try_for_each(|offset| write_at(file, &filler, offset))
}

/// The size of the files in a folder and below it. One that goes meanwhile counts as empty.
#[cfg(feature = "server")]
pub(crate) fn folder_bytes(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).filter(|it| it.is_file()).map(|it| it.len()).sum()
}
