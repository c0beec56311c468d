//! Finding a text again without keeping it.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// A text's length and its salted digests. It can confirm a guess, and tells nothing else.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub bytes: usize,
    /// Whether only a whole string counts, and not a part of one.
    pub whole: bool,
    salt: u64,
    /// The top of a rolling hash, which rules out nearly every place at the cost of a multiplication.
    rolling: u16,
    digest: String,
}

impl Fingerprint {
    pub fn of(text: &str, whole: bool) -> Self {
        // The salt is the rolling hash's base too, which has to be odd.
        let salt = Uuid::new_v4().as_u64_pair().1 | 1;
        let rolling = top(text.bytes().fold(0, |hash, byte| roll(hash, salt, byte)));
        Self { bytes: text.len(), whole, salt, rolling, digest: digest(salt, text) }
    }

    /// The text, if `haystack` holds it.
    pub fn find<'a>(&self, haystack: &'a str) -> Option<&'a str> {
        if haystack.len() < self.bytes || (self.whole && haystack.len() > self.bytes) {
            return None;
        }
        let oldest_weight = self.salt.wrapping_pow(self.bytes.try_into().ok()?);
        let (bytes, mut hash) = (haystack.as_bytes(), 0);
        for (at, &byte) in bytes.iter().enumerate() {
            hash = roll(hash, self.salt, byte);
            if let Some(left) = at.checked_sub(self.bytes) {
                hash = hash.wrapping_sub(oldest_weight.wrapping_mul(bytes[left].into()));
            }
            if top(hash) == self.rolling
                && let Some(text) =
                    (at + 1).checked_sub(self.bytes).and_then(|start| haystack.get(start..=at))
                && digest(self.salt, text) == self.digest
            {
                return Some(text);
            }
        }
        None
    }
}

fn roll(hash: u64, base: u64, byte: u8) -> u64 {
    hash.wrapping_mul(base).wrapping_add(byte.into())
}

fn top(hash: u64) -> u16 {
    (hash >> 48) as u16
}

fn digest(salt: u64, text: &str) -> String {
    blake3::Hasher::new()
        .update(&salt.to_le_bytes())
        .update(text.as_bytes())
        .finalize()
        .to_hex()
        .to_string()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_finds_what_a_search_for_the_text_finds(text in "[aé😀]{1,4}", haystack in "[aé😀]{0,30}", whole: bool) {
            let holds = if whole { haystack == text } else { haystack.contains(&text) };
            prop_assert_eq!(Fingerprint::of(&text, whole).find(&haystack), holds.then_some(text.as_str()));
        }
    }
}
