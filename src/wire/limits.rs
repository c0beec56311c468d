//! How large a message may be. `docs/limits.md` states these for users.

/// The longest message: 64 MiB of content, with room for its escapes and its envelope.
pub(crate) const MAX_MESSAGE_BYTES: usize = 96 << 20;

/// The deepest nesting. A reply nests an item a few levels deeper than its request did, and common
/// JSON parsers stop at 128.
pub(crate) const MAX_DEPTH: usize = 120;

/// The further levels that one method is allowed.
pub(crate) const DEEP_METHOD_LEVELS: usize = 4;

/// The most elements and members in a message. Parsed, each takes some 50 bytes, however short its
/// text was.
pub(crate) const MAX_VALUES: usize = 5_000_000;

/// The most messages in a batch.
pub(crate) const MAX_BATCH_MESSAGES: usize = 10_000;
