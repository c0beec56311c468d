//! Other tools' sessions that belong to a thread.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Seq, ThreadId};

/// A tool's session that was written from a thread, or that a client drives for it.
///
/// `thread/import` with the `externalId` `TOOL:SESSION` adds to that thread, and makes no other.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Binding {
    /// The tool, such as `claude-code`.
    pub tool: String,
    /// The tool's own id for the session.
    pub session_id: String,
    /// Whether a client records the session's turns as they happen, so that it is never imported.
    #[serde(default)]
    pub driven: bool,
    /// The thread's `seq` that the session has been brought up to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<Seq>,
    /// The file that holds the session. The server never opens it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The history that was written into the session: one seed for each version of its file, the
    /// oldest first.
    #[serde(default)]
    pub seeds: Vec<Seed>,
    /// When it was last bound, in Unix milliseconds. The server sets it.
    #[serde(default)]
    pub bound_at_ms: i64,
}

impl Binding {
    /// Of a session that is not driven.
    pub fn new(tool: impl Into<String>, session_id: impl Into<String>) -> Self {
        Self { tool: tool.into(), session_id: session_id.into(), ..Self::default() }
    }

    /// The key under which the session is imported.
    pub fn external_id(&self) -> String {
        format!("{}:{}", self.tool, self.session_id)
    }
}

/// The part of a session that was written from its thread, and so is not imported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Seed {
    /// The time of its last prompt, in Unix milliseconds. It tells one version from another.
    pub prompt_at_ms: i64,
    /// Nothing in it is later than this, and all that the tool adds is.
    pub end_at_ms: i64,
}

impl Seed {
    /// From its members.
    pub fn new(prompt_at_ms: i64, end_at_ms: i64) -> Self {
        Self { prompt_at_ms, end_at_ms }
    }
}

/// Params of `thread/bind`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadBindParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The session. If it is bound to this thread already, a missing `seq` or `path` stays as it
    /// was, `seeds` are added to the earlier ones, and a driven session stays driven.
    pub binding: Binding,
}

impl ThreadBindParams {
    /// From its members.
    pub fn new(thread_id: ThreadId, binding: Binding) -> Self {
        Self { thread_id, binding }
    }
}

/// Result of `thread/bind`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadBindResponse {
    /// The binding, as it is stored.
    pub binding: Binding,
}

/// Params of `thread/bindings/list`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadBindingsListParams {
    /// The thread.
    pub thread_id: ThreadId,
}

impl ThreadBindingsListParams {
    /// For this thread.
    pub fn new(thread_id: ThreadId) -> Self {
        Self { thread_id }
    }
}

/// Result of `thread/bindings/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadBindingsListResponse {
    /// The thread's bindings, the one that was bound last first. A fork inherits none.
    pub data: Vec<Binding>,
}
