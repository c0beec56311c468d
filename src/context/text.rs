//! Cutting text to a size.

use super::count;

/// The start of `text`: at most `bytes` bytes, and whole characters.
pub(super) fn prefix(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// The end of `text`: at most `bytes` bytes, and whole characters.
pub(super) fn suffix(text: &str, bytes: usize) -> &str {
    (text.len().saturating_sub(bytes)..text.len()).find_map(|at| text.get(at..)).unwrap_or_default()
}

/// `text` on one line of about `bytes` bytes at most. It ends between words where it can, so that
/// a secret is in it whole, where redaction finds it, or not at all.
pub(super) fn excerpt(text: &str, bytes: usize) -> String {
    let text = text.trim();
    let start = prefix(text, bytes);
    let is_cut = start.len() < text.len();
    let mut words: Vec<_> = start.split_whitespace().collect();
    if is_cut {
        if words.len() > 1 && words.last().is_some_and(|word| word.is_ascii()) {
            words.pop();
        }
        words.push("…");
    }
    words.join(" ")
}

/// The start of `text` in at most `tokens` tokens, to the end of a line where it can be.
pub(crate) fn within(text: &str, tokens: u64) -> &str {
    /// No sensible text averages more bytes to a token.
    const TOKEN_BYTES: u64 = 16;
    let mut start =
        prefix(text, usize::try_from(tokens.saturating_mul(TOKEN_BYTES)).unwrap_or(usize::MAX));
    while let Some(size) = Some(count(start)).filter(|&size| size > tokens) {
        start = prefix(start, (start.len() as u64 * tokens / size) as usize);
    }
    match start.rfind('\n') {
        Some(end) if start.len() < text.len() && end > start.len() / 2 => &start[..end],
        _ => start,
    }
}
