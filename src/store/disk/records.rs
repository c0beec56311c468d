//! The records of the write-ahead log, and how to find the sound ones among damage.

use std::iter;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::store::{Result, StoreError, ordered::Writes};

/// A record's length and checksum.
const HEADER_BYTES: usize = 8;
/// A commit takes a further number for each 256 threads that it touches, whose ids take this much.
const BYTES_PER_COMMIT: u64 = 4 << 10;

/// The writes that take the store from commit `from` to commit `to`.
#[derive(Serialize, Deserialize)]
pub(super) struct Record<W> {
    pub from: u64,
    pub to: u64,
    pub writes: W,
}

/// Starts each checksum, so that nothing which a client wrote can pass for a record.
#[derive(Clone, Copy)]
pub(super) struct Seed(u32);

impl Seed {
    pub fn of(identity: Uuid) -> Self {
        Self(identity.as_fields().0)
    }

    fn checksum(self, body: &[u8]) -> u32 {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.0);
        checksum.update(body);
        checksum.finalize()
    }
}

impl Record<&Writes> {
    pub fn frame(&self, seed: Seed) -> Result<Vec<u8>> {
        let mut frame =
            postcard::to_extend(self, vec![0; HEADER_BYTES]).expect("a record has a postcard form");
        let (header, body) = frame.split_at_mut(HEADER_BYTES);
        let length = u32::try_from(body.len())
            .map_err(|_| StoreError::Unavailable("a write is larger than 4 GiB".to_owned()))?;
        header.copy_from_slice([length, seed.checksum(body)].map(u32::to_be_bytes).as_flattened());
        Ok(frame)
    }
}

/// Every sound record that leads beyond `commits`, with the offset that it ends at.
///
/// A damaged length says nothing of where the next record starts, so every offset is tried.
pub(super) fn beyond(
    log: &[u8],
    seed: Seed,
    commits: u64,
) -> impl Iterator<Item = (Record<Writes>, u64)> {
    let mut next = 0;
    iter::from_fn(move || {
        loop {
            let (start, body, to) = (next..log.len()).find_map(|start| {
                let (body, to) = sound_body(&log[start..], seed)?;
                Some((start, body, to))
            })?;
            next = start + HEADER_BYTES + body.len();
            if to > commits
                && let Ok(record) = postcard::from_bytes(body)
            {
                return Some((record, next as u64));
            }
        }
    })
}

/// The body of the record that `bytes` start with, if they do, and the commit that it leads to.
fn sound_body(bytes: &[u8], seed: Seed) -> Option<(&[u8], u64)> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let body = rest.get(..u32::from_be_bytes(*length) as usize)?;
    // This spares nearly every false start a checksum over megabytes.
    let ((from, to), _) = postcard::take_from_bytes::<(u64, u64)>(body).ok()?;
    let is_plausible = to.checked_sub(from)? <= 1 + body.len() as u64 / BYTES_PER_COMMIT;
    (is_plausible && seed.checksum(body) == u32::from_be_bytes(*checksum)).then_some((body, to))
}
