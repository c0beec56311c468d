//! What an agent that keeps its own context must not lose.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::ThreadId;

/// Params of `thread/brief`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadBriefParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The most that it may take, in bytes of UTF-8. Default: 10,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u32>,
    /// Give only the pins and the user's standing rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules_only: Option<bool>,
}

impl ThreadBriefParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId) -> Self {
        Self { thread_id, ..Self::default() }
    }
}

/// Result of `thread/brief`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadBriefResponse {
    /// Markdown sections, whose lines each cite an item. It is empty if there is nothing to say.
    pub text: String,
}
