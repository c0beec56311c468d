//! The tree: moving a thread's head, and reading or marking items on any branch.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{nullable, written};
use crate::model::{ItemId, Seq, Thread, ThreadId, ThreadItem, TurnId};

/// What to tell the model of a path that is left behind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text, or true to have a summary made")]
pub enum BranchSummaryRequest {
    /// The summary.
    Text(String),
    /// Whether to have one made.
    Generate(bool),
}

/// Params of `thread/revert`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadRevertParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The first turn to leave behind.
    pub before_turn_id: TurnId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl ThreadRevertParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, before_turn_id: TurnId) -> Self {
        Self { thread_id, before_turn_id, expected_seq: None }
    }
}

/// The members that [`ThreadRevertParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadRevertParamsExt {
    /// Whether the items that stay on the path keep the pins and labels that they have now.
    /// Default: they get those that they had at that point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_pins: Option<bool>,
}

/// Result of `thread/revert`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadRevertResponse {
    /// The thread, without its turns.
    pub thread: Thread,
    /// A cursor for `thread/turns/list`, descending from the latest turn.
    pub turns_backwards_cursor: Option<String>,
    /// A cursor for `thread/items/list`, descending from the latest item.
    pub items_backwards_cursor: Option<String>,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `thread/checkout`. Give `itemId` or `beforeItemId`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCheckoutParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Make this item the last on the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_id: Option<ItemId>,
    /// End the path just before this item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_item_id: Option<ItemId>,
    /// The turn, where more than one has an item with that id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// What to tell the model of the path left behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_summary: Option<BranchSummaryRequest>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// The members that [`ThreadCheckoutParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadCheckoutParamsExt {
    /// Whether the items that stay on the path keep the pins and labels that they have now.
    /// Default: they get those that they had at that point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_pins: Option<bool>,
    /// In place of `itemId`: the path ends just before this entry of `thread/messages/list`. That
    /// can take back a result and leave its call open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_message_id: Option<String>,
}

/// Result of `thread/checkout`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCheckoutResponse {
    /// The thread, without its turns.
    pub thread: Thread,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `thread/tree`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTreeParams {
    /// The thread.
    pub thread_id: ThreadId,
}

/// The members that [`ThreadTreeParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadTreeParamsExt {
    /// Give only the thread's own branches, at a cost that does not grow with its family.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude_threads: Option<bool>,
}

/// Result of `thread/tree`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTreeResponse {
    /// The family: the threads that forks connect to this one, and this one.
    pub threads: Vec<TreeThread>,
    /// This thread's own branches: its path, and those that it left.
    pub branches: Vec<TreeBranch>,
}

/// A thread of a family.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TreeThread {
    /// The thread, without its turns.
    pub thread: Thread,
    /// The thread that it is a fork of.
    pub forked_from_id: Option<ThreadId>,
    /// The last item that it took from its source.
    pub branch_point: Option<BranchPoint>,
}

/// A path that a thread is on, or once was.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TreeBranch {
    /// The last item that it shares with the branch that it grew from.
    pub branch_point: Option<BranchPoint>,
    /// Its last turn.
    pub last_turn_id: Option<TurnId>,
    /// Its last item, which `thread/checkout` returns to.
    pub last_item_id: Option<ItemId>,
    /// The start of what was first said on it.
    pub preview: String,
    /// The number of items on it.
    pub item_count: u64,
    /// Whether the thread's head is on it.
    pub active: bool,
}

/// The item after which two paths part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BranchPoint {
    /// The turn.
    pub turn_id: TurnId,
    /// The item.
    pub item_id: ItemId,
}

impl BranchPoint {
    /// From its members.
    pub fn new(turn_id: TurnId, item_id: ItemId) -> Self {
        Self { turn_id, item_id }
    }
}

/// Params of `item/read`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemReadParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The item, on any branch: its id, or the short reference that a summary or a handover cites.
    pub item_id: ItemId,
    /// The turn, where more than one has an item with that id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// How many earlier items to give. Default: none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<u32>,
    /// How many later items to give. Default: none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
}

impl ItemReadParams {
    /// Reads the item alone.
    pub fn new(thread_id: ThreadId, item_id: ItemId) -> Self {
        Self { thread_id, item_id, turn_id: None, before: None, after: None }
    }
}

/// Result of `item/read`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemReadResponse {
    /// The item.
    pub item: ThreadItem,
    /// Its turn.
    pub turn_id: TurnId,
    /// The items before it, oldest first.
    pub before: Vec<ThreadItem>,
    /// The items after it, oldest first.
    pub after: Vec<ThreadItem>,
    /// Whether it is on the thread's path, and not on a branch that the thread left.
    pub on_path: bool,
    /// Whether compaction must keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<bool>,
    /// The label that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl ItemReadResponse {
    /// From the members that it must have.
    pub fn new(item: ThreadItem, turn_id: TurnId, on_path: bool) -> Self {
        Self {
            item,
            turn_id,
            before: Vec::new(),
            after: Vec::new(),
            on_path,
            pinned: None,
            label: None,
        }
    }
}

/// Params of `item/annotate`. What is left out stays as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemAnnotateParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The item.
    pub item_id: ItemId,
    /// The turn, where more than one has an item with that id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// Whether compaction must keep it word for word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<bool>,
    /// A label for people. Null clears it.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub label: Option<Option<String>>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl ItemAnnotateParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, item_id: ItemId) -> Self {
        Self { thread_id, item_id, turn_id: None, pinned: None, label: None, expected_seq: None }
    }
}

/// Params of `item/redact`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemRedactParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The item.
    pub item_id: ItemId,
    /// The turn, where more than one has an item with that id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// The text to remove. Default: the item's whole content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl ItemRedactParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, item_id: ItemId) -> Self {
        Self { thread_id, item_id, turn_id: None, text: None, expected_seq: None }
    }
}

written! {
    ItemAnnotateResponse: "item/annotate",
    ItemRedactResponse: "item/redact",
}
