//! The vocabulary, read in place from the executable: there is nothing to load or to allocate.

use super::layout::{HEADER_WORDS, SLOTS, hash};

static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k_base.table"));

/// The rank of the token with these bytes, if there is one.
pub(super) fn rank(token: &[u8]) -> Option<u32> {
    let (header, bytes) = TABLE.split_at(HEADER_WORDS * 4);
    let (words, _) = header.as_chunks();
    let word = |at: usize| u32::from_le_bytes(words[at]) as usize;
    let mut slot = hash(token) as usize % SLOTS;
    loop {
        let rank = word(slot).checked_sub(1)?;
        if &bytes[word(SLOTS + rank)..word(SLOTS + rank + 1)] == token {
            return Some(rank as u32);
        }
        slot = (slot + 1) % SLOTS;
    }
}
