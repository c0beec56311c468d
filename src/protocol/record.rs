//! Recording, for an agent that runs its own loop.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::written;
use crate::model::{
    Format, ItemId, ItemInput, Json, Seq, ThreadId, Turn, TurnError, TurnId, TurnStatus,
};

/// An item, or with a provider's `format` one message in that API's own shape.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only describes `items` in the schema")]
enum MessageInput {
    Item(ItemInput),
    Message(serde_json::Map<String, serde_json::Value>),
}

/// Params of `turn/record`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnRecordParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// What was said and done, in order.
    #[schemars(with = "Vec<MessageInput>")]
    pub items: Vec<Json>,
    /// The shape of `items` and `usage`. Default: `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// The caller's own id for the turn, which makes a retry safe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// How it ended. Default: `completed`, or `failed` if there is an `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<TurnStatus>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<TurnError>,
    /// The tokens of the latest model call, which correct the size of the context: a `TokenUsage`,
    /// or with a provider's `format` that API's own `usage` object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Json>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `turn/record`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnRecordResponse {
    /// The turn, with all its items and their ids.
    pub turn: Turn,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl TurnRecordResponse {
    /// From its members.
    pub fn new(turn: Turn, seq: Seq) -> Self {
        Self { turn, seq }
    }
}

/// Params of `turn/open`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnOpenParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The caller's own id for the turn. The last turn's id continues it, and takes it over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// Give the turn no owner, so that it outlives this connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detached: Option<bool>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `turn/open`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnOpenResponse {
    /// The turn, without its items.
    pub turn: Turn,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl TurnOpenResponse {
    /// From its members.
    pub fn new(turn: Turn, seq: Seq) -> Self {
        Self { turn, seq }
    }
}

/// Params of `item/append`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemAppendParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The open turn.
    pub turn_id: TurnId,
    /// What was said and done, in order.
    #[schemars(with = "Vec<MessageInput>")]
    pub items: Vec<Json>,
    /// The shape of `items` and `usage`. Default: `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// The tokens of the latest model call, which correct the size of the context: a `TokenUsage`,
    /// or with a provider's `format` that API's own `usage` object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Json>,
    /// The caller's own key for this call, which makes a retry safe when the items have no ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub append_id: Option<String>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl ItemAppendParams {
    /// Appends `items`, with every option left out.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, items: Vec<Json>) -> Self {
        Self {
            thread_id,
            turn_id,
            items,
            format: None,
            usage: None,
            append_id: None,
            expected_seq: None,
        }
    }
}

/// Result of `item/append`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemAppendResponse {
    /// The ids of the items that were written, in order.
    pub item_ids: Vec<ItemId>,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `turn/close`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnCloseParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The open turn.
    pub turn_id: TurnId,
    /// How it ended. Default: `completed`, or `failed` if there is an `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<TurnStatus>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<TurnError>,
    /// The tokens of the latest model call, which correct the size of the context: a `TokenUsage`,
    /// or with a provider's `format` that API's own `usage` object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Json>,
    /// The shape of `usage`. Default: `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl TurnCloseParams {
    /// Closes the turn as `completed`.
    pub fn new(thread_id: ThreadId, turn_id: TurnId) -> Self {
        Self {
            thread_id,
            turn_id,
            status: None,
            error: None,
            usage: None,
            format: None,
            expected_seq: None,
        }
    }
}

/// Result of `turn/close`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnCloseResponse {
    /// The turn, with its first user message and its last agent message.
    pub turn: Turn,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl TurnCloseResponse {
    /// From its members.
    pub fn new(turn: Turn, seq: Seq) -> Self {
        Self { turn, seq }
    }
}

/// Params of `thread/inject_items`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadInjectItemsParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Items of OpenAI's Responses API.
    pub items: Vec<Json>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

written! {
    ThreadInjectItemsResponse: "thread/inject_items",
}

/// Params of `thread/context`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadContextParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The shape to read it in. Default: `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// The `seq` of a context that the caller holds. Only what extends it is returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_seq: Option<Seq>,
}

/// Result of `thread/context`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadContextResponse {
    /// What to send the model: `ThreadItem`s, or messages in the provider's shape.
    pub items: Vec<Json>,
    /// The system prompt, with the developer instructions and the goal.
    pub instructions: Option<String>,
    /// The size of the whole context, also where `items` is only an extension.
    pub tokens: u64,
    /// The model's window, where it is known.
    pub context_window: Option<u64>,
    /// The calls that have no result yet. In `items`, each has an error in its place.
    pub pending_tool_calls: Vec<ItemId>,
    /// The thread's `seq`, to pass as the next `afterSeq`.
    pub seq: Seq,
    /// Whether `items` replaces the context at `afterSeq`, and does not extend it. False without
    /// `afterSeq`.
    pub reset: bool,
}
