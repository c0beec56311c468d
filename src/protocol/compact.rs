//! Compaction: making a context smaller, and leaving the history whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::written;
use crate::model::{CompactionStrategy, Seq, ThreadId, ThreadItem};

/// Params of `thread/compact`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCompactParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The size to reach, or else fail with `cannotCompact`. Default, as best effort: the policy's,
    /// or half the window, or with no window a quarter of the context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_tokens: Option<u64>,
    /// The tail to keep word for word. Default: the policy's, or the lesser of 20,000 and half the
    /// target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_recent_tokens: Option<u64>,
    /// How the summary is made. Default: `provided` with a `summary`, and otherwise the policy's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CompactionStrategy>,
    /// The caller's own summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For the strategy `model`, what the summary should attend to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Report what would happen, and change nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<bool>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `thread/compact`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCompactResponse {
    /// The `contextCompaction` item, or null when nothing can be saved.
    pub compaction: Option<ThreadItem>,
    /// The size of the context before.
    pub tokens_before: u64,
    /// Its size after.
    pub tokens_after: u64,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `thread/compact/start`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadCompactStartParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

written! {
    ThreadCompactStartResponse: "thread/compact/start",
}
