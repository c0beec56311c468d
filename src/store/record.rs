//! What is stored about a thread beside its entries.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Position, SessionKey, session_key};
use crate::model::{Depth, GitInfo, ItemId, Json, OwnerId, Seq, ThreadId, TurnId};

/// A thread's row. The two halves are stored apart, since most commits change only the state.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ThreadRecord {
    pub info: Arc<ThreadInfo>,
    pub state: ThreadState,
}

/// The half that every commit changes. Stored with postcard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ThreadState {
    pub seq: Seq,
    pub head: Position,
    /// How many lanes the thread has. Only the newest is ever extended.
    pub lanes: u32,
    /// Where the newest lane ends. While it is empty, the entry that it will follow.
    pub tip: Position,
    pub updated_at_ms: i64,
    pub turn_count: u64,
    pub open_turn: Option<Lease>,
}

/// Who answers for an open turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lease {
    /// Nobody: it stays open until it is closed.
    Detached,
    /// A connection on this node. The turn is interrupted once the node is found dead.
    Node(NodeId),
}

/// One run of one server on a store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct NodeId(pub Uuid);

/// The half that seldom changes. Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ThreadInfo {
    pub id: ThreadId,
    /// The thread that all its forks descend from.
    pub family: ThreadId,
    pub created_at_ms: i64,
    pub forked_from: Option<ForkOrigin>,
    pub parent: Option<ThreadId>,
    /// Whose it is. It never changes, and an `external_id` is unique within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub external_id: Option<String>,
    pub name: Option<String>,
    pub archived: bool,
    pub originator: Option<String>,
    pub thread_source: Option<String>,
    pub project_id: Option<String>,
    #[serde(with = "super::stored::git_info")]
    pub git_info: Option<GitInfo>,
    pub metadata: Option<Json>,
    /// How far an import has read the thread's source.
    pub import_cursor: Option<Json>,
    /// The same for each bound session, by a digest of its `externalId` and its seed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bound_cursors: BTreeMap<String, String>,
    pub redactions: Redactions,
    // The rest repeats what the path says, so that a list reads no entries.
    pub preview: String,
    pub cwd: String,
    pub model: Option<String>,
    pub model_provider: Option<String>,
    pub effort: Option<String>,
    /// The members that a later version wrote, which this one must not drop.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// The redactions that have reached a thread.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Redactions {
    pub count: u64,
    /// The path was this long at the latest. Signed reasoning up to here saw the old text.
    pub depth: Depth,
}

/// Where a fork left its source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ForkOrigin {
    pub thread: ThreadId,
    /// The last item that it inherited, with its turn.
    pub last_item: Option<(TurnId, ItemId)>,
}

/// One line of a thread's change log: a pointer, never text. Stored with postcard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Change {
    /// An entry was added to one of the thread's own lanes. A message makes one change for each
    /// item that it touches, and `part` says which.
    Added {
        lane: u32,
        depth: Depth,
        part: u32,
    },
    Renamed,
    MetadataUpdated,
    Archived,
    Unarchived,
    Reverted,
    CheckedOut,
    /// Text was removed from this item, and from the bodies at these positions.
    Redacted {
        turn: TurnId,
        item: ItemId,
        positions: Vec<Position>,
    },
    /// A text was removed from the thread, and from the bodies at these positions.
    TextRedacted {
        positions: Vec<Position>,
    },
}

impl Change {
    pub fn is_redaction(&self) -> bool {
        matches!(self, Self::Redacted { .. } | Self::TextRedacted { .. })
    }
}

impl ThreadInfo {
    pub fn owner_id(&self) -> Option<OwnerId> {
        self.owner.as_deref().map(OwnerId::of)
    }

    /// What it is found by, if it has an `externalId`.
    pub fn session_key(&self) -> Option<SessionKey> {
        self.external_id.as_deref().map(|id| session_key(self.owner.as_deref(), id))
    }
}

impl ThreadRecord {
    pub fn id(&self) -> ThreadId {
        self.info.id
    }
}

impl NodeId {
    pub fn generate() -> Self {
        Self(Uuid::new_v4())
    }
}

/// The postcard form of a state, a lane or a list of changes.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored types have a postcard form")
}

pub(crate) fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> super::Result<T> {
    postcard::from_bytes(bytes).map_err(super::StoreError::damaged)
}
