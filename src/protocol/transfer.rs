//! Moving whole threads in and out, as events that carry their own times.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Binding, Seed};
use crate::model::{
    Format, GitInfo, ItemId, ItemStatus, Json, Seq, Settings, ThreadGoal, ThreadId, ThreadItem,
    TokenUsage, TurnError, TurnId, TurnStatus,
};

/// Params of `thread/import`, which applies a batch of events atomically.
///
/// With no events and no `cursor` it creates nothing, and reports where the last import stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadImportParams {
    /// The thread's key. The first batch creates the thread, unless this is a bound session's.
    pub external_id: String,
    /// What the thread is created with. Later batches may still bring its name and its parent.
    #[serde(default)]
    pub header: ThreadHeader,
    /// What happened, in order.
    #[serde(default)]
    pub events: Vec<ThreadEvent>,
    /// The cursor that the batch follows. Any other is a conflict, so no batch applies twice.
    pub expected_cursor: Option<String>,
    /// The importer's own note of how far it has got, up to 4,096 bytes.
    pub cursor: Option<String>,
}

/// The members that [`ThreadImportParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadImportParamsExt {
    /// Creates the thread as a fork, so that the events follow what it inherits. It is ignored
    /// once the thread exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fork_of: Option<ForkSource>,
    /// Archives the thread with this batch, or brings it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<bool>,
    /// Makes the batch a conflict unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
    /// Which of a bound session's `seeds` the events follow. Each has a cursor of its own. A batch
    /// with one is a conflict unless the session is bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<Seed>,
    /// Whose thread it is. Each owner has `externalId`s of its own. Default: the token's owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

/// Where an imported fork leaves its source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ForkSource {
    /// The source's `externalId`.
    pub external_id: String,
    /// The last item that the fork inherits, on any of the source's branches.
    pub last_item_id: ItemId,
}

impl ForkSource {
    /// The point just after that item of that thread.
    pub fn new(external_id: impl Into<String>, last_item_id: ItemId) -> Self {
        Self { external_id: external_id.into(), last_item_id }
    }
}

/// Result of `thread/import`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadImportResponse {
    /// The thread that has that `externalId`, or that the session is bound to, if there is one.
    pub thread_id: Option<ThreadId>,
    /// Its parent. Null while no thread has the header's `parentExternalId`.
    pub parent_thread_id: Option<ThreadId>,
    /// The cursor of the latest batch.
    pub cursor: Option<String>,
    /// The thread's `seq` after the write.
    pub seq: Option<Seq>,
}

/// The members that [`ThreadImportResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadImportResponseExt {
    /// The session's binding, if it has one. A `settings` event of a bound session changes only the
    /// members that it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<Binding>,
    /// True if a client drives the session, or once did. A batch is then refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driven: Option<bool>,
    /// True if the session's thread was deleted. A batch would make a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted: Option<bool>,
}

/// Params of `thread/export`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadExportParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Gives only the present path, with providers' messages as typed items. Default: false,
    /// which gives every branch as it is stored.
    #[serde(default)]
    pub flatten: bool,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

/// Result of `thread/export`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadExportResponse {
    /// What the thread has beside its events.
    pub header: ThreadHeader,
    /// The next events, which `thread/import` takes as they are.
    pub events: Vec<ThreadEvent>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// What a thread has beside its events.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadHeader {
    /// The title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// When it was created, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at_ms: Option<i64>,
    /// The tool or client that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub originator: Option<String>,
    /// The `externalId` of the thread whose sub-agent this one records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_external_id: Option<String>,
    /// The creator's own word for what the thread is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_source: Option<String>,
    /// The project that the client files it under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    /// The repository's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_info: Option<GitInfo>,
    /// The caller's own JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    /// Whether it is archived.
    #[serde(default)]
    pub archived: bool,
}

/// One change to a thread, and when it happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadEvent {
    /// When, in Unix milliseconds.
    pub at_ms: i64,
    /// What.
    pub change: ThreadChange,
}

impl ThreadEvent {
    /// From its members.
    pub fn new(at_ms: i64, change: ThreadChange) -> Self {
        Self { at_ms, change }
    }
}

/// What an event does: an object with one member, which is named for the kind of change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum ThreadChange {
    /// The settings are replaced.
    Settings(Box<Settings>),
    /// A turn opens. With the last turn's id, that turn continues.
    TurnStarted {
        /// The turn.
        turn_id: TurnId,
    },
    /// A turn ends. Sent again with another outcome, it corrects the last turn's.
    TurnEnded {
        /// The turn.
        turn_id: TurnId,
        /// How it ended.
        status: TurnStatus,
        /// Why it failed.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<TurnError>,
        /// Whether a crash or a fork cut it off, so that nobody knows when it ended.
        #[serde(default)]
        cut_off: bool,
    },
    /// An item joins the open turn, or completes the one with its id.
    Item(ThreadItem),
    /// A command that went on after its call had returned has more output, or has ended, in its own
    /// turn or a later one. It is passed over unless that command is on the path, and in progress.
    CommandUpdated {
        /// The `commandExecution` item.
        item_id: ItemId,
        /// How it ended, or `inProgress`.
        status: ItemStatus,
        /// Its exit code, if that is known.
        #[serde(skip_serializing_if = "Option::is_none")]
        exit_code: Option<i64>,
        /// Further output, which is added to what the item has.
        #[serde(skip_serializing_if = "Option::is_none")]
        output: Option<String>,
    },
    /// An item joins the context, but not the history.
    Injected(ThreadItem),
    /// A provider's message is recorded.
    Message {
        /// The API whose shape it has.
        format: Format,
        /// The message.
        message: Json,
        /// The model that the thread was using.
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<String>,
        /// The ids of the items that it begins or finishes, in order.
        #[serde(default)]
        item_ids: Vec<ItemId>,
        /// Whether it joins the context only.
        #[serde(default)]
        injected: bool,
    },
    /// Tokens are reported for the last turn.
    Usage {
        /// The turn.
        turn_id: TurnId,
        /// Its tokens so far.
        turn: TokenUsage,
        /// Those of one model call, if it was sent this thread's context.
        #[serde(skip_serializing_if = "Option::is_none")]
        last: Option<TokenUsage>,
    },
    /// The context is compacted.
    Compacted {
        /// The `contextCompaction` item. Everything from its `firstKeptItemId` on stays.
        item: ThreadItem,
        /// Earlier items that stay too.
        #[serde(default)]
        kept: Vec<ItemId>,
        /// Exactly what stayed, masks included, in a form that only `thread/export` writes.
        #[serde(skip_serializing_if = "Option::is_none")]
        cut: Option<Json>,
    },
    /// An item is pinned or labelled. One that is not on the path is passed over.
    Annotated {
        /// The item.
        item_id: ItemId,
        /// Its turn.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_id: Option<TurnId>,
        /// Whether it is pinned. Default: as it was.
        #[serde(skip_serializing_if = "Option::is_none")]
        pinned: Option<bool>,
        /// Its label, or null for none.
        label: Option<String>,
    },
    /// The goal is set, or cleared with null.
    Goal(Option<ThreadGoal>),
    /// The head moves as with `thread/checkout`, and what follows is a new branch.
    HeadMoved {
        /// The item, on any branch, that the path ends with. Null empties the path.
        item_id: Option<ItemId>,
    },
    /// The head moves back along its path, and no turn is ended.
    Rewound {
        /// How many of the path's entries stay. Each event of an export but this one is an entry.
        entries: u64,
    },
}
