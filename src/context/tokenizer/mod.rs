//! Counts tokens in OpenAI's `o200k_base` encoding.
//!
//! The vocabulary is tiktoken's. Its encoder is not used: it backtracks through a regular
//! expression and builds every token, where a count of a large context has to be quick.

mod layout;
mod pieces;
mod vocabulary;

use std::cell::RefCell;

/// Merging is quadratic, so a longer piece, which is never a word, is counted in parts.
const LONGEST_PIECE: usize = 64;
const MEMO_SLOTS: usize = 4096;

thread_local! {
    /// The counts of pieces lately merged, by hash.
    static MEMO: RefCell<Vec<(u64, u64)>> = RefCell::new(vec![(0, 0); MEMO_SLOTS]);
}

/// The number of tokens in `text`.
pub(crate) fn count(text: &str) -> u64 {
    MEMO.with_borrow_mut(|memo| {
        pieces::split(text)
            .flat_map(|piece| piece.as_bytes().chunks(LONGEST_PIECE))
            .map(|piece| {
                if piece.len() == 1 {
                    return 1;
                }
                let hash = layout::hash(piece);
                let slot = &mut memo[hash as usize % MEMO_SLOTS];
                if slot.0 != hash {
                    *slot = (hash, merge(piece));
                }
                slot.1
            })
            .sum()
    })
}

/// Byte-pair encoding: joins the neighbours that make the lowest-ranked token, until none do.
fn merge(piece: &[u8]) -> u64 {
    const NO_TOKEN: u32 = u32::MAX;
    if vocabulary::rank(piece).is_some() {
        return 1;
    }
    let rank = |start: usize, end: usize| {
        piece.get(start..end).and_then(vocabulary::rank).unwrap_or(NO_TOKEN)
    };
    // Where each part starts, and the rank of that part joined with the next.
    let mut parts: Vec<_> =
        (0..=piece.len()).map(|start| (start, rank(start, start + 2))).collect();
    while let Some(at) = (0..parts.len()).min_by_key(|&at| parts[at].1) {
        if parts[at].1 == NO_TOKEN {
            break;
        }
        parts.remove(at + 1);
        for at in at.saturating_sub(1)..=at {
            parts[at].1 = parts.get(at + 2).map_or(NO_TOKEN, |next| rank(parts[at].0, next.0));
        }
    }
    parts.len() as u64 - 1
}

#[cfg(test)]
mod tests;
