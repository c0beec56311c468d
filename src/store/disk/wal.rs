//! The write-ahead log: the latest commits, which sled may not have yet.
//!
//! A commit here is one write and one sync. In sled it would also copy a page for each key, and
//! pass through a pool of threads. So sled gets many commits at a time, and once it has them all
//! the log starts over.

use std::{
    fs::{self, File},
    io::ErrorKind,
    os::unix::fs::FileExt,
    path::Path,
};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::{Result, StoreError, ordered::Writes, record::decode};

/// The length at which commits wait for sled, so that the log can start over.
const FULL_BYTES: u64 = 4 << 20;
/// A record's length and checksum.
const HEADER_BYTES: usize = 8;

pub(super) struct Wal {
    file: File,
    /// Where the next record goes. What lies beyond is left from before the log last started over.
    end: u64,
    /// The number of the store's last commit.
    commits: u64,
    /// Starts each checksum, so that nothing which a client wrote can pass for a record.
    seed: u32,
}

/// The writes that take the store from commit `from` to commit `to`.
#[derive(Serialize, Deserialize)]
struct Record<W> {
    from: u64,
    to: u64,
    writes: W,
}

impl Wal {
    /// An empty log for a database that holds `commits`.
    pub fn create(path: &Path, identity: Uuid, commits: u64) -> Result<Self> {
        let file = File::create(path)?;
        file.sync_all()?;
        Ok(Self { file, end: 0, commits, seed: identity.as_fields().0 })
    }

    /// The log of a database that holds `commits`, with the writes that follow those.
    pub fn open(path: &Path, identity: Uuid, commits: u64) -> Result<(Self, Writes)> {
        let file = File::options().write(true).open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => StoreError::damaged(format!("{} is missing", path.display())),
            _ => error.into(),
        })?;
        let mut wal = Self { file, end: 0, commits, seed: identity.as_fields().0 };
        let (bytes, mut writes) = (fs::read(path)?, Writes::new());
        // Where the last record ended. One that starts before it is left from an earlier round.
        let mut reached = 0;
        for (checksum, body) in frames(&bytes) {
            // A torn record is the last. A sound one that follows it shows damage instead.
            if checksum != wal.checksum(body) {
                continue;
            }
            let record: Record<Writes> = decode(body)?;
            if record.from < reached {
                break;
            }
            if record.from > wal.commits {
                return Err(StoreError::damaged(format!(
                    "only {} of {} or more commits can be read (to go on with those, empty {})",
                    wal.commits,
                    record.to,
                    path.display()
                )));
            }
            reached = record.to;
            if record.from == wal.commits {
                writes.extend(record.writes);
                wal.commits = record.to;
                wal.end = (body.as_ptr_range().end.addr() - bytes.as_ptr().addr()) as u64;
            }
        }
        // What a killed process wrote may be in the page cache alone, and is about to be read.
        if wal.end > 0 {
            wal.file.sync_data()?;
        }
        Ok((wal, writes))
    }

    pub fn commits(&self) -> u64 {
        self.commits
    }

    pub fn bytes(&self) -> u64 {
        self.end
    }

    pub fn is_full(&self) -> bool {
        self.end >= FULL_BYTES
    }

    /// Makes `writes`, which end at commit `to`, durable.
    pub fn append(&mut self, writes: &Writes, to: u64) -> Result<()> {
        let frame = self.frame(&Record { from: self.commits, to, writes })?;
        let written = self.file.write_all_at(&frame, self.end).and_then(|()| self.file.sync_data());
        // If this fails too, the next record takes the place of the one that was refused.
        written.inspect_err(|_| drop(self.file.set_len(self.end)))?;
        (self.end, self.commits) = (self.end + frame.len() as u64, to);
        Ok(())
    }

    /// Starts over, once sled has synced every record. The file keeps its usual size, since a sync
    /// is quicker when it does not grow.
    pub fn rewind(&mut self) -> Result<()> {
        if std::mem::take(&mut self.end) > 2 * FULL_BYTES {
            self.file.set_len(FULL_BYTES)?;
        }
        Ok(())
    }

    /// Gives the file's space back, once sled has synced every record.
    pub fn clear(&mut self) -> Result<()> {
        self.end = 0;
        Ok(self.file.set_len(0)?)
    }

    fn frame(&self, record: &Record<&Writes>) -> Result<Vec<u8>> {
        let mut frame = postcard::to_extend(record, vec![0; HEADER_BYTES])
            .expect("a record has a postcard form");
        let (header, body) = frame.split_at_mut(HEADER_BYTES);
        let length = u32::try_from(body.len())
            .map_err(|_| StoreError::Unavailable("a write is larger than 4 GiB".to_owned()))?;
        header.copy_from_slice([length, self.checksum(body)].map(u32::to_be_bytes).as_flattened());
        Ok(frame)
    }

    fn checksum(&self, body: &[u8]) -> u32 {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.seed);
        checksum.update(body);
        checksum.finalize()
    }
}

/// The checksum and the body of each record, up to the first that is cut short or empty.
fn frames(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        bytes = rest;
        (!body.is_empty()).then_some((u32::from_be_bytes(*checksum), body))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDENTITY: Uuid = Uuid::from_u128(7 << 100);

    fn write(key: u8) -> Writes {
        [(vec![key], Some(vec![key; 20].into()))].into()
    }

    /// A log of the commits 11 to 13, and the length of each record.
    fn three_commits() -> (tempfile::TempPath, Wal, usize) {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut wal = Wal::create(&path, IDENTITY, 10).unwrap();
        (11..=13).for_each(|commit| wal.append(&write(commit), commit.into()).unwrap());
        let length = wal.bytes() as usize / 3;
        (path, wal, length)
    }

    fn keys(path: &Path, commits: u64) -> Result<Vec<u8>> {
        Ok(Wal::open(path, IDENTITY, commits)?.1.into_keys().flatten().collect())
    }

    #[test]
    fn a_log_that_is_cut_anywhere_gives_its_whole_records_and_goes_on_after_them() {
        let (path, _, length) = three_commits();
        let bytes = fs::read(&path).unwrap();
        for cut in 0..=bytes.len() {
            fs::write(&path, &bytes[..cut]).unwrap();
            let (mut wal, _) = Wal::open(&path, IDENTITY, 10).unwrap();
            wal.append(&write(99), wal.commits() + 1).unwrap();
            assert_eq!(keys(&path, 10).unwrap(), [&[11, 12, 13][..cut / length], &[99]].concat());
        }
    }

    #[test]
    fn records_that_sled_has_are_not_replayed() {
        let (path, mut wal, _) = three_commits();
        assert_eq!(keys(&path, 12), Ok(vec![13]));
        wal.rewind().unwrap();
        assert_eq!(keys(&path, 13), Ok(vec![]));
        wal.append(&write(14), 14).unwrap();
        assert_eq!(keys(&path, 13), Ok(vec![14]));
    }

    #[test]
    fn a_gap_before_a_sound_record_is_damage() {
        let (path, _, length) = three_commits();
        assert!(matches!(keys(&path, 9), Err(StoreError::Damaged(_))));
        let mut bytes = fs::read(&path).unwrap();
        bytes[2 * length - 1] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert!(matches!(keys(&path, 10), Err(StoreError::Damaged(_))));
    }
}
