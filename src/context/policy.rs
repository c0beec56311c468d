//! A thread's compaction policy, with its defaults filled in.

use crate::model::{CompactionPolicy, CompactionStrategy, Settings};

const RESERVE_TOKENS: u64 = 16_384;
const TAIL_TOKENS: u64 = 20_000;

/// When and how far a thread is compacted.
#[derive(Debug, Clone)]
pub(crate) struct Policy(CompactionPolicy);

impl Policy {
    /// The thread's policy. `default_window` stands in where it names no window.
    pub fn new(settings: &Settings, default_window: Option<u64>) -> Self {
        let mut policy = settings.compaction.clone().unwrap_or_default();
        policy.context_window = policy.context_window.or(default_window).filter(|&size| size > 0);
        Self(policy)
    }

    /// The model's window, if it is known.
    pub fn window(&self) -> Option<u64> {
        self.0.context_window
    }

    pub fn strategy(&self) -> CompactionStrategy {
        self.0.strategy.unwrap_or_default()
    }

    /// The room to leave free in the window.
    fn reserve(&self) -> u64 {
        let default = self.window().map_or(RESERVE_TOKENS, |window| RESERVE_TOKENS.min(window / 4));
        self.0.reserve_tokens.unwrap_or(default)
    }

    /// The size past which a context is too full.
    pub fn limit(&self) -> Option<u64> {
        self.window().map(|window| window.saturating_sub(self.reserve()))
    }

    /// The size past which a context is compacted unasked.
    pub fn trigger(&self) -> Option<u64> {
        self.limit().filter(|_| self.is_automatic())
    }

    /// Whether a compaction may happen unasked. It cannot if the caller is to provide the summary.
    pub fn is_automatic(&self) -> bool {
        self.0.auto != Some(false) && self.strategy() != CompactionStrategy::Provided
    }

    /// The thread's own prompt for a model's summary.
    pub fn prompt(&self) -> Option<&str> {
        self.0.prompt.as_deref()
    }

    /// The size to compact a context of `tokens` to.
    pub fn target(&self, tokens: u64) -> u64 {
        let target =
            self.0.target_tokens.unwrap_or(self.window().map_or(tokens / 4, |size| size / 2));
        match self.limit() {
            // A target at the limit would be passed again by the next write.
            Some(limit) if target >= limit => limit / 4 * 3,
            _ => target,
        }
    }

    /// The recent tokens to keep word for word.
    pub fn tail(&self, target: u64) -> u64 {
        self.0.keep_recent_tokens.unwrap_or(TAIL_TOKENS.min(target / 2))
    }

    /// The longest summary that a model may write.
    pub fn summary_cap(&self) -> u64 {
        self.reserve().saturating_mul(4) / 5
    }
}
