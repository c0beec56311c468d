//! What one client may ask of the server. `docs/limits.md` states these for users.

/// The size of a batch's replies past which the remaining ones become errors.
pub(crate) const MAX_BATCH_REPLY_BYTES: usize = 256 << 20;

/// The most requests that a connection has in progress.
pub(crate) const MAX_PENDING_REQUESTS: usize = 1024;

/// The most bytes in those requests together.
pub(crate) const MAX_PENDING_BYTES: usize = 256 << 20;

/// The most connections to one server.
pub(crate) const MAX_CONNECTIONS: usize = 4096;
