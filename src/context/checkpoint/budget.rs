//! Tokens, and what lines cost.

use crate::context::count;

/// What a section's heading costs.
pub(super) const HEADING_TOKENS: u64 = 8;
/// What a line costs beside its text: its mark, and a short reference.
pub(super) const LINE_TOKENS: u64 = 9;

/// Tokens left to spend.
pub(super) struct Budget(pub u64);

impl Budget {
    pub fn pay(&mut self, tokens: u64) -> bool {
        self.0.checked_sub(tokens).map(|left| self.0 = left).is_some()
    }

    /// Pays for a line, and if it `is_first` for the heading above it.
    pub fn pay_line(&mut self, text: &str, is_first: bool) -> bool {
        self.pay(count(text) + LINE_TOKENS + if is_first { HEADING_TOKENS } else { 0 })
    }

    /// Lets `spend` have at most `most` tokens.
    pub fn within(&mut self, most: u64, spend: impl FnOnce(&mut Self)) {
        let held = self.0.saturating_sub(most);
        self.0 -= held;
        spend(self);
        self.0 += held;
    }
}
