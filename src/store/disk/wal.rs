//! The write-ahead log: the latest commits, which sled may not have yet.
//!
//! A commit here is one write and one sync. In sled it would also copy a page for each key, and
//! pass through a pool of threads. So sled gets many commits at a time, and once it has them all
//! the log starts over.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::Path,
};

use uuid::Uuid;

use super::records::{self, Record, Seed};
use crate::{
    platform::{self, Anchor},
    store::{Result, StoreError, ordered::Writes},
};

/// The length at which commits wait for sled, so that the log can start over.
const FULL_BYTES: u64 = 4 << 20;
/// How far the file grows at a time.
const GROWTH_BYTES: usize = 256 << 10;

pub(super) struct Wal {
    file: File,
    anchor: Anchor,
    /// Where the next record goes. What lies beyond is left from before the log last started over.
    end: u64,
    /// The number of the store's last commit.
    commits: u64,
    seed: Seed,
}

/// What a log holds beyond a database's commits.
pub(super) struct Replay {
    /// The writes of every record that can be read.
    pub writes: Writes,
    /// The last commit that is known to have been made.
    pub commits: u64,
    /// How many up to that one cannot be read.
    pub lost: u64,
    end: u64,
}

impl Replay {
    /// A record that was torn by a crash is the last, and was never acknowledged. One that has a
    /// sound record after it was whole once, and counts as lost.
    pub fn of(log: &[u8], identity: Uuid, commits: u64) -> Self {
        let mut replay = Self { writes: Writes::new(), commits, lost: 0, end: 0 };
        let mut records: Vec<_> = records::beyond(log, Seed::of(identity), commits).collect();
        // Where sled has lost commits, those left from an earlier round count too.
        records.sort_by_key(|(record, _)| record.from);
        for (Record { from, to, writes }, end) in records {
            let Some(gap) = from.checked_sub(replay.commits) else { continue };
            replay.writes.extend(writes);
            (replay.commits, replay.lost) = (to, replay.lost + gap);
            if to > from {
                replay.end = replay.end.max(end);
            }
        }
        replay
    }
}

impl Wal {
    /// An empty log for a database that holds `commits`.
    pub fn create(path: &Path, identity: Uuid, commits: u64) -> Result<Self> {
        let file = File::create(path)?;
        file.sync_all()?;
        Ok(Self { file, anchor: Anchor::open(path)?, end: 0, commits, seed: Seed::of(identity) })
    }

    /// The log of a database that holds `commits`, with the writes that follow those.
    pub fn open(path: &Path, identity: Uuid, commits: u64) -> Result<(Self, Writes)> {
        let file = File::options().write(true).open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => StoreError::damaged(format!("{} is missing", path.display())),
            _ => error.into(),
        })?;
        let Replay { writes, commits, lost, end } = Replay::of(&fs::read(path)?, identity, commits);
        if lost > 0 {
            let cause = format!("{lost} of {commits} commits cannot be read");
            return Err(StoreError::Damaged(cause));
        }
        // What a killed process wrote may be in the page cache alone, and is about to be read.
        if end > 0 {
            file.sync_data()?;
        }
        let wal =
            Self { file, anchor: Anchor::open(path)?, end, commits, seed: Seed::of(identity) };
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

    /// Whether the next start would find this file.
    pub fn is_in_place(&self) -> bool {
        self.anchor.is_in_place()
    }

    /// Makes `writes`, which end at commit `to`, durable.
    pub fn append(&mut self, writes: &Writes, to: u64) -> Result<()> {
        let frame = Record { from: self.commits, to, writes }.frame(self.seed)?;
        let seal = Record { from: to, to, writes: &Writes::new() }.frame(self.seed)?;
        let written =
            platform::write_at(&self.file, &frame, self.end).and_then(|()| self.file.sync_data());
        // If this fails too, the next record takes the place of the one that was refused.
        written.inspect_err(|_| drop(self.file.set_len(self.end)))?;
        (self.end, self.commits) = (self.end + frame.len() as u64, to);
        // Until the next record replaces it, an empty one shows that this one was whole. Nothing
        // else depends on it, so it needs no sync, and may fail.
        drop(platform::write_at(&self.file, &seal, self.end));
        Ok(())
    }

    /// Fills the file with zeros ahead of the next records, if little is left of it. A sync takes
    /// half the time when it need not also record that the file has grown.
    pub fn grow_ahead(&self) -> Result<()> {
        let length = self.file.metadata()?.len();
        if length < FULL_BYTES.min(self.end + GROWTH_BYTES as u64 / 8) {
            platform::write_at(&self.file, &vec![0; GROWTH_BYTES], length)?;
        }
        Ok(())
    }

    /// Starts over, once sled has synced every record. The file keeps its usual size.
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
    fn records_go_into_the_room_that_was_made_for_them() {
        let (path, mut wal, _) = three_commits();
        wal.grow_ahead().unwrap();
        let length = fs::metadata(&path).unwrap().len();
        assert_eq!(keys(&path, 10), Ok(vec![11, 12, 13]));
        wal.append(&write(14), 14).unwrap();
        wal.grow_ahead().unwrap();
        assert_eq!(fs::metadata(&path).unwrap().len(), length);
        assert_eq!(keys(&path, 10), Ok(vec![11, 12, 13, 14]));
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

    #[test]
    fn a_flipped_bit_anywhere_in_a_record_loses_that_record_alone_and_is_noticed() {
        let (path, _, length) = three_commits();
        let sound = fs::read(&path).unwrap();
        for bit in 0..3 * length * 8 {
            let mut bytes = sound.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            let replay = Replay::of(&bytes, IDENTITY, 10);
            let kept = (11..=13).filter(|key| usize::from(key - 11) != bit / 8 / length);
            assert!(replay.writes.into_keys().flatten().eq(kept), "bit {bit}");
            assert_eq!((replay.lost, replay.commits), (1, 13), "bit {bit}");
        }
    }

    #[test]
    fn damage_to_a_record_that_sled_has_hides_none_of_those_after_it() {
        let (path, ..) = three_commits();
        let mut bytes = fs::read(&path).unwrap();
        bytes[1] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert_eq!(keys(&path, 11), Ok(vec![12, 13]));
    }

    #[test]
    fn a_record_that_is_torn_over_older_ones_is_no_damage() {
        let (path, mut wal, length) = three_commits();
        let older = fs::read(&path).unwrap();
        wal.rewind().unwrap();
        wal.append(&write(14), 14).unwrap();
        let newer = fs::read(&path).unwrap();
        for torn in 0..length {
            fs::write(&path, [&newer[..torn], &older[torn..]].concat()).unwrap();
            assert_eq!(keys(&path, 13), Ok(vec![]));
        }
    }
}
