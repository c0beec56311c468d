//! The handshake, and what a client may ask about the server's environment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Json, JsonObject};

/// The version of Codex's app-server whose protocol this one tracks.
pub const CODEX_VERSION: &str = "0.177.3";

/// Params of `initialize`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializeParams {
    /// Who is calling.
    pub client_info: ClientInfo,
    /// What the client wants of this connection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<InitializeCapabilities>,
}

/// A client's identity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientInfo {
    /// Its name, which becomes the `originator` of the threads that it starts.
    pub name: String,
    /// Its name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Its version.
    pub version: String,
}

/// What a client wants of its connection.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializeCapabilities {
    /// See and write the item types that Codex lacks: `custom`, `branchSummary` and unknown ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extended_items: Option<bool>,
    /// Notifications not to send, by exact name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opt_out_notification_methods: Option<Vec<String>>,
}

/// Result of `initialize`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializeResponse {
    /// `threadle/`, then the version of Codex whose protocol the server tracks.
    pub user_agent: String,
    /// The server's own version.
    pub threadle_version: String,
    /// The data folder.
    pub codex_home: String,
    /// The family of the server's system, such as `unix`.
    pub platform_family: String,
    /// The server's system, such as `linux`.
    pub platform_os: String,
}

/// Params of `initialized`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializedNotification {}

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
