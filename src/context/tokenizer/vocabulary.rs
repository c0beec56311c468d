//! The vocabulary as one flat hash table, which is read in place.
//!
//! It holds, as little-endian 32-bit words, the slots (a rank plus one, or 0) and the offset of
//! each token, and then the tokens' bytes.

/// The ordinary tokens of `o200k_base`.
pub const TOKENS: u32 = 199_998;
const SLOTS: usize = 1 << 19;
const HEADER_WORDS: usize = SLOTS + TOKENS as usize + 1;

/// A view of a table that [`pack`] made.
pub struct Vocabulary<'a> {
    words: &'a [[u8; 4]],
    bytes: &'a [u8],
}

impl<'a> Vocabulary<'a> {
    pub fn new(table: &'a [u8]) -> Self {
        let (header, bytes) = table.split_at(HEADER_WORDS * 4);
        Self { words: header.as_chunks().0, bytes }
    }

    /// The rank of the token with these bytes, if there is one.
    pub fn rank(&self, token: &[u8]) -> Option<u32> {
        let word = |at: usize| u32::from_le_bytes(self.words[at]) as usize;
        let mut slot = hash(token) as usize % SLOTS;
        loop {
            let rank = word(slot).checked_sub(1)?;
            if &self.bytes[word(SLOTS + rank)..word(SLOTS + rank + 1)] == token {
                return Some(rank as u32);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

/// The table of these tokens, which come in the order of their ranks.
pub fn pack(tokens: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut words = vec![0u32; HEADER_WORDS];
    let mut bytes = Vec::new();
    for (rank, token) in tokens.enumerate() {
        let mut slot = hash(&token) as usize % SLOTS;
        while words[slot] != 0 {
            slot = (slot + 1) % SLOTS;
        }
        bytes.extend(token);
        words[slot] = rank as u32 + 1;
        words[SLOTS + rank + 1] = bytes.len() as u32;
    }
    words.into_iter().flat_map(u32::to_le_bytes).chain(bytes).collect()
}

/// FNV-1a, folded. Unlike the standard hashers, it is the same on every machine and release.
pub fn hash(bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    hash ^ (hash >> 32)
}
