//! The handshake.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// The members that [`InitializeCapabilities`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InitializeCapabilitiesExt {
    /// Make a member of any request's params an error if the method does not know it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict_params: Option<bool>,
}

/// The members that [`InitializeParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InitializeParamsExt {
    /// The other members of the capabilities.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<InitializeCapabilitiesExt>,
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

/// The members that [`InitializeResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InitializeResponseExt {
    /// What this connection's token allows. There is none where it may do everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<super::TokenInfo>,
}

/// Params of `initialized`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InitializedNotification {}
