//! A thread's settings. They are entries on its path, so a fork gets them as they stood.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CompactionStrategy, Json};

/// How a thread's turns are to be run. What only an executor can honour is kept for the agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The working folder.
    pub cwd: String,
    /// The model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Who serves the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_provider: Option<String>,
    /// How hard the model should reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// How much of its reasoning the model should summarise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The provider's service tier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_tier: Option<String>,
    /// The manner that the agent should take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub personality: Option<String>,
    /// The system prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_instructions: Option<String>,
    /// Instructions that follow the system prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub developer_instructions: Option<String>,
    /// When the agent must ask first, in Codex's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_policy: Option<Json>,
    /// Who answers requests for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approvals_reviewer: Option<String>,
    /// What the agent's commands may touch, in Codex's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox_policy: Option<Json>,
    /// The mode of working, in Codex's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collaboration_mode: Option<Json>,
    /// Tools that the client runs, in Codex's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dynamic_tools: Option<Vec<Json>>,
    /// Any other settings for the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Json>,
    /// The name of the attached agent that answers this thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// When and how the context is compacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<CompactionPolicy>,
}

impl Settings {
    /// What a model is sent ahead of the messages.
    pub(crate) fn preamble(&self) -> impl PartialEq {
        (&self.base_instructions, &self.developer_instructions, &self.dynamic_tools)
    }
}

/// When and how a thread's context is compacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompactionPolicy {
    /// The model's window, in tokens. With none known, nothing is automatic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    /// The room to leave free. Default: 16,384 or a quarter of the window, whichever is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reserve_tokens: Option<u64>,
    /// The tail to keep word for word. Default: 20,000 or half the target, whichever is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_recent_tokens: Option<u64>,
    /// The size to compact to. Default: half the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_tokens: Option<u64>,
    /// Tokens that each request carries beside the context, such as tool definitions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_tokens: Option<u64>,
    /// How the summary is made. Default: `extractive`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CompactionStrategy>,
    /// Whether to compact when the context passes `contextWindow - reserveTokens`. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto: Option<bool>,
    /// For the strategy `model`, a prompt in place of the standard one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}
