//! Identifiers.

use std::{fmt, str::FromStr, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use uuid::Uuid;

/// The longest id that a client may choose, in bytes.
pub const MAX_ID_BYTES: usize = 256;

/// A count of a thread's durable changes. Each change raises it by one.
pub type Seq = u64;

/// An entry's place on a path: 1 is the first entry, and 0 stands before it.
pub(crate) type Depth = u64;

/// A text that cannot serve as an id.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidId {
    /// A thread id that is not a UUID.
    #[error("invalid thread id: `{0}` is not a UUID")]
    NotUuid(String),
    /// A turn or item id that is empty or too long.
    #[error("an id takes 1 to {MAX_ID_BYTES} bytes, and this one has {0}")]
    Length(usize),
}

/// A thread's id: a UUID.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema,
)]
#[serde(transparent)]
pub struct ThreadId(Uuid);

impl ThreadId {
    /// A new id, later than every id made before in this process.
    pub fn generate() -> Self {
        Self(Uuid::now_v7())
    }

    pub(crate) fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    pub(crate) fn as_bytes(&self) -> &[u8; 16] {
        self.0.as_bytes()
    }
}

impl FromStr for ThreadId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let shown = || text.chars().take(64).collect();
        text.parse().map(Self).map_err(|_| InvalidId::NotUuid(shown()))
    }
}

impl<'de> Deserialize<'de> for ThreadId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            Uuid::deserialize(deserializer).map(Self)
        }
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            /// A new UUIDv7.
            pub fn generate() -> Self {
                Self(Uuid::now_v7().to_string().into())
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// Takes another system's id. One that is empty or too long becomes its hash.
            pub(crate) fn adopt(text: &str) -> Self {
                let hashed = |_| Self(blake3::hash(text.as_bytes()).to_hex()[..32].into());
                text.parse().unwrap_or_else(hashed)
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                match text.len() {
                    1..=MAX_ID_BYTES => Ok(Self(text.into())),
                    length => Err(InvalidId::Length(length)),
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// A turn's id: up to 256 bytes, unique on its thread's path.
    TurnId
}

text_id! {
    /// An item's id: up to 256 bytes, unique within its turn.
    ItemId
}

impl ItemId {
    /// An id up to this long is its own short reference.
    const SHORT_ENOUGH: usize = 12;

    /// A reference that costs a model few tokens, and that `item/read` resolves within a thread.
    /// It is the start of the key that the store finds the item by.
    pub(crate) fn short(&self) -> String {
        if self.0.len() <= Self::SHORT_ENOUGH {
            return self.to_string();
        }
        blake3::Hasher::new().update(b"i").update(self.0.as_bytes()).finalize().to_hex()[..8]
            .to_owned()
    }

    /// The start of the key that this stands for, if it may be a [short](Self::short) reference.
    pub(crate) fn as_short(&self) -> Option<[u8; 4]> {
        u32::from_str_radix(&self.0, 16).ok().filter(|_| self.0.len() == 8).map(u32::to_be_bytes)
    }
}
