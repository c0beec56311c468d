//! What is stored of another tool's session, beside the thread that it belongs to.

use serde::{Deserialize, Serialize};

use crate::model::{OwnerId, ThreadId};

/// The digest of an `externalId` and its owner.
pub(crate) type SessionKey = [u8; 32];

/// Ties a session to a thread. It outlives the thread, and then says that this was deleted. Stored
/// with postcard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BindingRow {
    pub key: SessionKey,
    pub thread: ThreadId,
    /// Whether the session is never to be imported.
    pub is_driven: bool,
    /// JSON that the store does not look into. A deleted thread's row has none.
    pub details: Option<String>,
}

/// Each owner has keys of its own, and none can spell another's.
pub(crate) fn session_key(owner: Option<&str>, external_id: &str) -> SessionKey {
    match owner {
        None => blake3::hash(external_id.as_bytes()),
        Some(owner) => blake3::keyed_hash(&OwnerId::of(owner).0, external_id.as_bytes()),
    }
    .into()
}
