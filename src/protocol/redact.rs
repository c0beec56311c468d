//! Removing a text from everywhere that it is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Seq, ThreadId};

/// Params of `store/redact`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreRedactParams {
    /// The text, exactly as it is stored. It has 4 characters or more.
    pub text: String,
    /// Only this thread, its sub-agents' threads, and the forks that share history with those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<ThreadId>,
    /// Report where the text is, and change nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<bool>,
}

impl StoreRedactParams {
    /// Removes `text` from every thread.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), thread_id: None, dry_run: None }
    }
}

/// Result of `store/redact`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreRedactResponse {
    /// The threads that the text was removed from.
    pub thread_ids: Vec<ThreadId>,
    /// How many messages, summaries, settings and other entries held it. A shared one counts once.
    pub entries: u64,
    /// The threads that still hold it where it cannot be changed, as in an id. Delete those.
    pub remaining_thread_ids: Vec<ThreadId>,
}

/// Params of `thread/redacted`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadRedactedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The thread's `seq` after the change.
    pub seq: Seq,
}
