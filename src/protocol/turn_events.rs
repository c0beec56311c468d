//! Notifications about turns and their items.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{ItemId, Seq, ThreadId, ThreadItem, TokenUsage, Turn, TurnError, TurnId};

/// Params of `turn/started`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnStartedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn, without its items.
    pub turn: Turn,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl TurnStartedNotification {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn: Turn, seq: Seq) -> Self {
        Self { thread_id, turn, seq }
    }
}

/// Params of `turn/completed`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnCompletedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn, with its last agent message if it has one.
    pub turn: Turn,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl TurnCompletedNotification {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn: Turn, seq: Seq) -> Self {
        Self { thread_id, turn, seq }
    }
}

/// Params of `item/started`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemStartedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The item so far.
    pub item: ThreadItem,
    /// When it started, in Unix milliseconds.
    #[serde(default)]
    pub started_at_ms: i64,
    /// The thread's `seq` after this change, where an item was stored as `inProgress`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<Seq>,
}

impl ItemStartedNotification {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, item: ThreadItem, started_at_ms: i64) -> Self {
        Self { thread_id, turn_id, item, started_at_ms, seq: None }
    }
}

/// Params of `item/completed`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemCompletedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The whole item.
    pub item: ThreadItem,
    /// When it was completed, in Unix milliseconds.
    pub completed_at_ms: i64,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl ItemCompletedNotification {
    /// From its members.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        item: ThreadItem,
        completed_at_ms: i64,
        seq: Seq,
    ) -> Self {
        Self { thread_id, turn_id, item, completed_at_ms, seq }
    }
}

/// Params of `item/annotated`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemAnnotatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The item.
    pub item_id: ItemId,
    /// Whether compaction must keep it.
    pub pinned: bool,
    /// Its label.
    pub label: Option<String>,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl ItemAnnotatedNotification {
    /// From the members that it must have.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        item_id: ItemId,
        pinned: bool,
        seq: Seq,
    ) -> Self {
        Self { thread_id, turn_id, item_id, pinned, label: None, seq }
    }
}

/// Params of `item/redacted`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemRedactedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The item. Drop any copy of it, and read it again.
    pub item_id: ItemId,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl ItemRedactedNotification {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, item_id: ItemId, seq: Seq) -> Self {
        Self { thread_id, turn_id, item_id, seq }
    }
}

/// Params of `thread/tokenUsage/updated`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTokenUsageUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The tokens used.
    pub token_usage: ThreadTokenUsage,
    /// The thread's `seq` after this change. The report that follows `thread/resume` has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<Seq>,
}

impl ThreadTokenUsageUpdatedNotification {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, token_usage: ThreadTokenUsage) -> Self {
        Self { thread_id, turn_id, token_usage, seq: None }
    }
}

/// The tokens that a thread has used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTokenUsage {
    /// By all its model calls.
    pub total: TokenUsage,
    /// By the latest.
    pub last: TokenUsage,
    /// The model's window, where it is known.
    pub model_context_window: Option<u64>,
}

/// Params of `error`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ErrorNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// What went wrong.
    pub error: TurnError,
    /// Whether the turn goes on with another try.
    pub will_retry: bool,
}

impl ErrorNotification {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, error: TurnError, will_retry: bool) -> Self {
        Self { thread_id, turn_id, error, will_retry }
    }
}

/// Params of `warning`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WarningNotification {
    /// The thread that it concerns.
    pub thread_id: Option<ThreadId>,
    /// The warning, for people.
    pub message: String,
}

/// Params of `serverRequest/resolved`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerRequestResolvedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The id of the server's request.
    pub request_id: u64,
}
