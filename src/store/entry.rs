//! Entries: the immutable nodes of the tree.
//!
//! These types are stored with postcard, so the order of their fields and variants is part of the
//! disk format.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    Body, Result, StoreError,
    stored::{StoredFormat, StoredTurnStatus, StoredUsage},
};
use crate::model::{Depth, Format, ItemId, TokenUsage, TurnId, TurnStatus};

/// One fact on a path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub at_ms: i64,
    pub marks: Marks,
    pub kind: EntryKind,
    #[serde(skip)]
    pub body: Body,
}

/// Where the latest entry of each sort is, as of this entry, or 0. They make the state at any
/// point of a path a few reads away, which is why a fork copies nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marks {
    /// The opening of the latest turn.
    pub turn: Depth,
    /// The closing of that turn. It is 0 while the turn is open.
    pub turn_end: Depth,
    pub turn_count: u64,
    pub item_count: u64,
    /// The latest entry that begins an item.
    pub item: Depth,
    pub first_user_message: Depth,
    pub compaction: Depth,
    pub settings: Depth,
    pub goal: Depth,
    /// The latest settings or goal that changed what a model is sent ahead of the messages.
    pub preamble: Depth,
    pub annotation: Depth,
    pub usage: Depth,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum EntryKind {
    /// The body is the whole `Settings`. `preamble` says that [`Marks::preamble`] moves here.
    Settings {
        preamble: bool,
    },
    /// The body is the `ThreadGoal`, or null where it was cleared.
    Goal {
        preamble: bool,
    },
    TurnOpened {
        id: TurnId,
    },
    /// The latest turn is open again.
    TurnContinued,
    /// The body is the `TurnError`, or null. `timed` is false where a crash hid the time.
    TurnClosed {
        #[serde(with = "StoredTurnStatus")]
        status: TurnStatus,
        timed: bool,
    },
    /// The body is the message, as it was sent.
    Message(MessageHead),
    /// The body is `{item, cut}`.
    Compaction {
        id: ItemId,
    },
    /// The body is the label, or null. `previous` is the annotation before this one.
    Annotation {
        begun: Depth,
        id: ItemId,
        pinned: bool,
        previous: Depth,
    },
    /// What one model call used, and the sums for its turn and for the path.
    Usage {
        #[serde(with = "StoredUsage")]
        last: TokenUsage,
        #[serde(with = "StoredUsage")]
        turn: TokenUsage,
        #[serde(with = "StoredUsage")]
        total: TokenUsage,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MessageHead {
    #[serde(with = "StoredFormat")]
    pub format: Format,
    /// One for each thing that the message projects to, in order.
    pub items: Vec<ItemEffect>,
    /// An injected message is in the context, and not in the history.
    pub injected: bool,
    pub model: Option<String>,
    /// The keys that make a retry of this write safe.
    pub receipts: Vec<Receipt>,
}

/// What a message does to one item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ItemEffect {
    pub id: ItemId,
    pub role: ItemRole,
    /// Whether this leaves the item in progress.
    pub open: bool,
    /// Set where this finishes an item, and does not begin one.
    pub finishes: Option<Beginning>,
}

/// Where an item was begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Beginning {
    pub depth: Depth,
    pub turn: Depth,
}

/// As much of an item's type as can be needed without reading its body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ItemRole {
    Other,
    UserMessage,
    AgentMessage,
    Extended,
}

/// Proof that a write was made: its `appendId` or `clientUserMessageId`, and how many messages
/// it stored, from the entry that holds the receipt on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub key: Key,
    pub messages: u32,
}

/// A hashed id that entries can be found by, within their family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(pub [u8; 10]);

impl Key {
    pub fn turn(id: &TurnId) -> Self {
        Self::hash(b't', id.as_str())
    }

    pub fn item(id: &ItemId) -> Self {
        Self::hash(b'i', id.as_str())
    }

    pub fn annotation(id: &ItemId) -> Self {
        Self::hash(b'n', id.as_str())
    }

    pub fn append(id: &str) -> Self {
        Self::hash(b'a', id)
    }

    pub fn client_message(id: &str) -> Self {
        Self::hash(b'c', id)
    }

    fn hash(space: u8, id: &str) -> Self {
        let mut key = [0; 10];
        blake3::Hasher::new().update(&[space]).update(id.as_bytes()).finalize_xof().fill(&mut key);
        Self(key)
    }
}

impl Marks {
    pub fn turn_is_open(&self) -> bool {
        self.turn != 0 && self.turn_end == 0
    }

    /// The marks of an entry of `kind` at `depth`, where `self` are those of its parent.
    pub fn after(mut self, kind: &EntryKind, depth: Depth) -> Self {
        if let EntryKind::Settings { preamble: true } | EntryKind::Goal { preamble: true } = kind {
            self.preamble = depth;
        }
        match kind {
            EntryKind::Settings { .. } => self.settings = depth,
            EntryKind::Goal { .. } => self.goal = depth,
            EntryKind::TurnOpened { .. } => {
                (self.turn, self.turn_end) = (depth, 0);
                self.turn_count += 1;
            }
            EntryKind::TurnContinued => self.turn_end = 0,
            EntryKind::TurnClosed { .. } => self.turn_end = depth,
            EntryKind::Message(head) if head.injected => {}
            EntryKind::Message(head) => {
                for item in head.items.iter().filter(|item| item.finishes.is_none()) {
                    self.item = depth;
                    self.item_count += 1;
                    if item.role == ItemRole::UserMessage && self.first_user_message == 0 {
                        self.first_user_message = depth;
                    }
                }
            }
            EntryKind::Compaction { .. } => {
                (self.compaction, self.item) = (depth, depth);
                self.item_count += 1;
            }
            EntryKind::Annotation { .. } => self.annotation = depth,
            EntryKind::Usage { .. } => self.usage = depth,
        }
        self
    }
}

impl Entry {
    /// What the entry does to items, in the order of its projection.
    pub fn items(&self) -> std::borrow::Cow<'_, [ItemEffect]> {
        match &self.kind {
            EntryKind::Message(head) => head.items.as_slice().into(),
            EntryKind::Compaction { id } => vec![ItemEffect {
                id: id.clone(),
                role: ItemRole::Other,
                open: false,
                finishes: None,
            }]
            .into(),
            _ => Vec::new().into(),
        }
    }

    pub fn is_injected(&self) -> bool {
        matches!(&self.kind, EntryKind::Message(head) if head.injected)
    }

    /// Every key that finds this entry, each with its scope: the opening of the item's turn, or
    /// for an annotation the entry that began the item. Scope 0 is the whole path.
    pub fn keys(&self) -> Vec<(Key, Depth)> {
        let mut keys: Vec<_> = self
            .items()
            .iter()
            .map(|item| {
                (Key::item(&item.id), item.finishes.map_or(self.marks.turn, |origin| origin.turn))
            })
            .collect();
        match &self.kind {
            EntryKind::TurnOpened { id } => keys.push((Key::turn(id), 0)),
            EntryKind::Annotation { begun, id, .. } => keys.push((Key::annotation(id), *begun)),
            EntryKind::Message(head) => {
                keys.extend(head.receipts.iter().map(|receipt| (receipt.key, 0)))
            }
            _ => {}
        }
        keys.sort_unstable_by_key(|&(key, scope)| (key.0, scope));
        keys.dedup();
        keys
    }

    /// The stored form: a CRC-32 of the rest, the fields, then the body.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.body.0.len() + 128);
        bytes.extend([0; 4]);
        let mut bytes = postcard::to_extend(self, bytes).expect("an entry has a postcard form");
        bytes.extend_from_slice(&self.body.0);
        let checksum = crc32fast::hash(&bytes[4..]);
        bytes[..4].copy_from_slice(&checksum.to_be_bytes());
        bytes
    }

    pub fn decode(bytes: &Bytes) -> Result<Self> {
        let checked = bytes
            .split_first_chunk()
            .filter(|(checksum, rest)| u32::from_be_bytes(**checksum) == crc32fast::hash(rest))
            .ok_or_else(|| StoreError::damaged("an entry fails its checksum"))?;
        let (entry, body) =
            postcard::take_from_bytes::<Self>(checked.1).map_err(StoreError::damaged)?;
        Ok(Self { body: Body(bytes.slice_ref(body)), ..entry })
    }
}
