//! Whose a thread is, and who is asking.

use serde::{Deserialize, Serialize};

/// The digest of an owner's name, which stands for the name where only equality matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct OwnerId(pub [u8; 32]);

impl OwnerId {
    pub fn of(name: &str) -> Self {
        Self(blake3::hash(name.as_bytes()).into())
    }
}

/// Stands for a token's secret. That is 244 random bits, so a quick hash is enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TokenDigest(pub [u8; 32]);

impl TokenDigest {
    pub fn of(secret: &[u8]) -> Self {
        Self(blake3::hash(secret).into())
    }
}
