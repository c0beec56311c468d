//! Items that are not tool calls: messages, thoughts and markers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::UserInput;
use crate::model::{Format, ItemId, Json};

/// What the user said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserMessage {
    /// Text, images and mentions, in order.
    pub content: Vec<UserInput>,
    /// The `clientUserMessageId` that it was sent with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
}

impl UserMessage {
    /// A message of plain text.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { content: vec![UserInput::text(text)], client_id: None }
    }

    /// The text parts, a line apart.
    pub fn text(&self) -> String {
        self.content.iter().filter_map(UserInput::as_text).collect::<Vec<_>>().join("\n")
    }
}

/// Text that the harness, not the user, put before the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HookPrompt {
    /// The pieces of text, in order.
    pub fragments: Vec<HookPromptFragment>,
}

/// One piece of a hook prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HookPromptFragment {
    /// The text.
    pub text: String,
    /// What produced it.
    pub hook_run_id: String,
}

/// What the agent said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentMessage {
    /// The message, as Markdown.
    pub text: String,
    /// Whether this is the answer or a remark on the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<MessagePhase>,
}

impl AgentMessage {
    /// A message with no phase.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self { text: text.into(), phase: None }
    }
}

/// The part that an agent's message plays in its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MessagePhase {
    /// A remark made while working.
    Commentary,
    /// A part of the answer.
    PartialAnswer,
    /// The answer.
    FinalAnswer,
}

/// The agent's plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The plan, as Markdown.
    pub text: String,
}

/// The model's thinking.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reasoning {
    /// The provider's summary of it, in parts.
    pub summary: Vec<String>,
    /// The thinking itself, in parts, where the provider shows it.
    pub content: Vec<String>,
    /// What the provider needs in order to take the thinking back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<OpaqueContent>,
}

/// A signed or encrypted block, which is sent back only to the API that issued it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpaqueContent {
    /// The API that issued it.
    pub format: Format,
    /// The model that issued it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The block, in that API's own shape.
    pub data: Json,
}

/// The start of a review.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnteredReviewMode {
    /// What is under review.
    pub review: String,
}

/// The end of a review.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExitedReviewMode {
    /// The findings.
    pub review: String,
}

/// The point where the context was compacted. The history before it stays readable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextCompaction {
    /// What stands in the context for the items that left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// How the summary was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CompactionStrategy>,
    /// The first item of the tail that stayed in the context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_kept_item_id: Option<ItemId>,
    /// A summary that its provider encrypted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<OpaqueContent>,
}

/// How a compaction's summary is made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum CompactionStrategy {
    /// From the items themselves, deterministically and with no model.
    #[default]
    Extractive,
    /// By the model.
    Model,
    /// By the caller, or by the tool that the thread was imported from.
    Provided,
}

/// An extension's own state, which branches with the thread.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Custom {
    /// The extension's name for this sort of item.
    pub kind: String,
    /// Any JSON value.
    pub data: Json,
    /// Whether the model is shown it. Default: false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_context: Option<bool>,
}

/// What happened on a branch that the thread left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BranchSummary {
    /// The summary.
    pub summary: String,
    /// The last item of that branch.
    pub from_item_id: ItemId,
}

impl BranchSummary {
    /// From its members.
    pub fn new(summary: impl Into<String>, from_item_id: ItemId) -> Self {
        Self { summary: summary.into(), from_item_id }
    }
}
