//! The layout of the vocabulary's table, which the build script writes and the library reads.
//!
//! It holds, as little-endian 32-bit words, the slots of a hash table (a rank plus one, or 0) and
//! the offset of each token, and then the tokens' bytes.

/// The ordinary tokens of `o200k_base`.
pub const TOKENS: u32 = 199_998;
pub const SLOTS: usize = 1 << 19;
pub const HEADER_WORDS: usize = SLOTS + TOKENS as usize + 1;

/// FNV-1a, folded. Unlike the standard hashers, it is the same on every machine and release.
pub fn hash(bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    hash ^ (hash >> 32)
}
