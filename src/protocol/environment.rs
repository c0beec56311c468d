//! What Codex's clients ask about the server's environment before they start work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Json, JsonObject};

/// Params of `model/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelListParams {}

/// Result of `model/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelListResponse {
    /// The models.
    pub data: Vec<Model>,
    /// Always null: the list is one page.
    pub next_cursor: Option<String>,
}

/// A model that turns can be run with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    /// The same as `model`.
    pub id: String,
    /// The name to give as a thread's `model`.
    pub model: String,
    /// The name for people.
    pub display_name: String,
    /// What answers when it is chosen.
    pub description: String,
    /// Whether a picker should leave it out.
    pub hidden: bool,
    /// Whether a thread that names no model gets it.
    pub is_default: bool,
    /// The effort that a thread gets unless it sets one.
    pub default_reasoning_effort: String,
    /// The efforts that it is known to take, in Codex's shape.
    pub supported_reasoning_efforts: Vec<Json>,
}

/// Params of `account/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetAccountParams {}

/// Result of `account/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetAccountResponse {
    /// Always null: threadle has no accounts.
    pub account: Option<Json>,
    /// Always false.
    pub requires_openai_auth: bool,
}

/// Params of `config/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigReadParams {}

/// Result of `config/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigReadResponse {
    /// The settings that apply to this connection.
    pub config: Config,
    /// Always empty.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub origins: JsonObject,
}

/// The settings that apply to a connection, under the keys of Codex's `config.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    /// The built-in runner's model.
    pub model: Option<String>,
    /// The default window for automatic compaction, in tokens.
    pub model_context_window: Option<u64>,
}

/// Params of `configRequirements/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigRequirementsReadParams {}

/// Result of `configRequirements/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigRequirementsReadResponse {
    /// Always null: threadle imposes none.
    pub requirements: Option<Json>,
}

/// Params of `skills/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SkillsListParams {}

/// Result of `skills/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SkillsListResponse {
    /// Always empty: skills belong to the agent.
    pub data: Vec<Json>,
}
