//! What compactions cost, and what the next one would.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{CompactionStrategy, ItemId, ThreadId, TurnId};

/// Params of `thread/audit`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadAuditParams {
    /// The thread.
    pub thread_id: ThreadId,
}

/// The members that [`ThreadAuditParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadAuditParamsExt {}

/// Result of `thread/audit`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadAuditResponse {
    /// The compactions on the thread's path, oldest first.
    pub compactions: Vec<CompactionAudit>,
    /// How far the verdicts can be trusted, for people.
    pub caveat: String,
}

/// The members that [`ThreadAuditResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadAuditResponseExt {
    /// The items that the context now holds with their output or arguments masked or clipped.
    #[serde(default)]
    pub masked: Vec<ItemRef>,
    /// The items that have left the context.
    #[serde(default)]
    pub folded: Vec<ItemRef>,
}

/// An item on a thread's path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ItemRef {
    /// Its turn.
    pub turn_id: TurnId,
    /// Its id.
    pub item_id: ItemId,
}

/// What one compaction kept and dropped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompactionAudit {
    /// Its `contextCompaction` item.
    pub item_id: ItemId,
    /// How its summary was made.
    pub strategy: Option<CompactionStrategy>,
    /// The size of the context before it, if threadle made it.
    pub tokens_before: Option<u64>,
    /// The size after it.
    pub tokens_after: Option<u64>,
    /// What the context held before it, oldest first.
    pub facts: Vec<Fact>,
}

impl CompactionAudit {
    /// From the members that it must have.
    pub fn new(item_id: ItemId, facts: Vec<Fact>) -> Self {
        Self { item_id, strategy: None, tokens_before: None, tokens_after: None, facts }
    }
}

/// Something that an agent may need to know later.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fact {
    /// What sort of thing it is.
    pub kind: FactKind,
    /// The sentence, path or command.
    pub text: String,
    /// The item that it comes from.
    pub item_id: ItemId,
    /// Whether the context still has it.
    pub verdict: Verdict,
}

impl Fact {
    /// From its members.
    pub fn new(kind: FactKind, text: impl Into<String>, item_id: ItemId, verdict: Verdict) -> Self {
        Self { kind, text: text.into(), item_id, verdict }
    }
}

/// The sorts of fact. Later versions may add some.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum FactKind {
    /// A sentence of the user's that is worded as a rule.
    Constraint,
    /// Any other sentence of the user's.
    Statement,
    /// A choice that the agent announced.
    Decision,
    /// A file that a tool call changed.
    File,
    /// A command that failed, or that checked something.
    Command,
    /// A kind that this version does not know.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// What became of a fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// Its item stayed, or the summary says it.
    Kept,
    /// It left the context. It is still in the history.
    Dropped,
    /// Its item left, and the summary is encrypted or was not recorded.
    Unknown,
}

/// Params of `thread/compact/preview`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCompactPreviewParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The window to assume, where the thread's policy names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
}

/// The members that [`ThreadCompactPreviewParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadCompactPreviewParamsExt {
    /// As for `thread/compact`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_tokens: Option<u64>,
    /// As for `thread/compact`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_recent_tokens: Option<u64>,
    /// As for `thread/compact`. No model is called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CompactionStrategy>,
    /// As for `thread/compact`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

/// Result of `thread/compact/preview`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCompactPreviewResponse {
    /// The size of the context.
    pub tokens: u64,
    /// The model's window, if it is known.
    pub context_window: Option<u64>,
    /// The size past which the context is too full: the window less the reserve.
    pub limit_tokens: Option<u64>,
    /// The size after the compaction: at most this, if its summary is still to be written.
    pub tokens_after: u64,
    /// How many items that compaction would take out of the context.
    pub folded_items: u64,
    /// The facts that it would lose. They are `unknown` if its summary is still to be written.
    pub dropped: Vec<Fact>,
    /// The calls that have no result.
    pub pending_tool_calls: Vec<ItemId>,
}

/// The members that [`ThreadCompactPreviewResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadCompactPreviewResponseExt {
    /// The items that would then be in the context with their output or arguments masked or clipped.
    #[serde(default)]
    pub masked: Vec<ItemRef>,
    /// The items that it would take out of the context.
    #[serde(default)]
    pub folded: Vec<ItemRef>,
}
