//! Lets a large file that has grown be read from near its end.
//!
//! It is only a cache, and holds no conversation. What is read from it counts only once it has
//! passed through the thread's cursor.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{
    cursor::{Tally, VERSION},
    ledger::{key, replace_file},
    seeded::Written,
};
use crate::{harness::Bookmark, model::TurnId};

const FOLDER: &str = "imports";
/// A bookmark is set about this far from the end of its file, and moved once it is twice as far.
const MARGIN_BYTES: u64 = 128 << 10;
/// So many stretches of what a bookmark skips are checked. A short file is checked whole.
const SAMPLES: u64 = 64;
const SAMPLE_BYTES: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub external_id: String,
    pub bookmark: Bookmark,
    /// Of the events before the bookmark.
    pub tally: Tally,
    pub open_turn: Option<TurnId>,
    pub written: Option<Written>,
}

impl Checkpoint {
    /// The source's checkpoint, if it is sound and the source still begins as it did.
    pub fn load(home: &Path, source: &Path) -> Option<Self> {
        let stored = fs::read(home.join(FOLDER).join(name(source))).ok()?;
        let (stored_seal, content) = stored.split_first_chunk::<32>()?;
        let checkpoint: Self = postcard::from_bytes(content).ok()?;
        let seal = seal(content, source, checkpoint.bookmark.offset).ok()?;
        (seal == *stored_seal).then_some(checkpoint)
    }

    pub fn save(&self, home: &Path, source: &Path) -> io::Result<()> {
        let content = postcard::to_stdvec(self).map_err(io::Error::other)?;
        let seal = seal(&content, source, self.bookmark.offset)?;
        fs::create_dir_all(home.join(FOLDER))?;
        replace_file(&home.join(FOLDER), &name(source), &[&seal[..], &content].concat())
    }

    /// Forgets the source's checkpoint, if it has one.
    pub fn remove(home: &Path, source: &Path) {
        let _ = fs::remove_file(home.join(FOLDER).join(name(source)));
    }

    /// Where a file of this length should have a new bookmark, if it is far enough past `last`.
    pub fn next_offset(last: Option<&Self>, bytes: u64) -> Option<u64> {
        let last = last.map_or(0, |last| last.bookmark.offset);
        (bytes > last + 2 * MARGIN_BYTES).then(|| bytes - MARGIN_BYTES)
    }
}

fn name(source: &Path) -> String {
    blake3::hash(key(source).as_bytes()).to_hex()[..32].to_owned()
}

/// A hash of a checkpoint, of what wrote it, and of samples of the source up to `offset`.
fn seal(content: &[u8], source: &Path, offset: u64) -> io::Result<[u8; 32]> {
    let mut file = File::open(source)?;
    // An editor saves to a new file, so its time of creation shows a change that the samples miss.
    let created = file.metadata()?.created().ok();
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{} {VERSION} {created:?}", env!("CARGO_PKG_VERSION")).as_bytes());
    hasher.update(content);
    let stride = SAMPLE_BYTES.max(offset / SAMPLES);
    let starts = (0..offset.div_ceil(stride)).map(|index| index * stride);
    for start in starts.chain([offset.saturating_sub(SAMPLE_BYTES)]) {
        file.seek(SeekFrom::Start(start))?;
        hasher.update_reader((&file).take(SAMPLE_BYTES.min(offset - start)))?;
    }
    Ok(hasher.finalize().into())
}
