//! Tokens, by which other people and programs connect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Params of `token/create`. A member that is not known is refused, since a misspelt limit would
/// give a token more than was meant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct TokenCreateParams {
    /// What it is listed, logged and revoked by. No other token may have it.
    pub name: String,
    /// Whose threads it is confined to. Without one it reaches the whole store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Whether it may only read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only: Option<bool>,
    /// When it stops working, in Unix seconds. Default: never.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<i64>,
    /// Whether an owner's turns may use the operator's agents and model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_agents: Option<bool>,
    /// The requests that it may make in a second, on each node. Default: 1,000 with an owner, and
    /// otherwise no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests_per_second: Option<u32>,
    /// The connections that it may have open, on each node. Default: 64 with an owner, and
    /// otherwise no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_connections: Option<u32>,
}

impl TokenCreateParams {
    /// A token of this name, with no owner and no limit.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Result of `token/create`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenCreateResponse {
    /// The secret. It is given this once: the store keeps only its digest.
    pub token: String,
}

/// What a token allows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenInfo {
    /// Its name.
    pub name: String,
    /// Whose threads it is confined to.
    pub owner: Option<String>,
    /// Whether it may only read.
    pub read_only: bool,
    /// Whether its turns may use the operator's agents and model.
    pub shared_agents: bool,
    /// When it was made, in Unix seconds.
    pub created_at: i64,
    /// When it stops working, in Unix seconds.
    pub expires_at: Option<i64>,
    /// The requests that it may make in a second, on each node.
    pub requests_per_second: Option<u32>,
    /// The connections that it may have open, on each node.
    pub max_connections: Option<u32>,
}

/// Params of `token/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenListParams {}

/// Result of `token/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenListResponse {
    /// The tokens that work, by name.
    pub data: Vec<TokenInfo>,
}

/// Params of `token/revoke`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenRevokeParams {
    /// The token's name.
    pub name: String,
}

impl TokenRevokeParams {
    /// For the token of this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

/// Result of `token/revoke`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TokenRevokeResponse {}
