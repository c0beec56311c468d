//! Guards: connections that are asked before a thread is forked, moved or compacted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::BranchPoint;
use crate::model::{Seq, ThreadId, TurnId};

/// Params of `thread/guard`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadGuardParams {
    /// The thread. Its forks are not guarded.
    pub thread_id: ThreadId,
    /// How long to wait for each answer, from 1 to 600,000. Default: 5,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

impl ThreadGuardParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId) -> Self {
        Self { thread_id, timeout_ms: None }
    }
}

/// Result of `thread/guard`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadGuardResponse {}

/// Params of `thread/unguard`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadUnguardParams {
    /// The thread.
    pub thread_id: ThreadId,
}

impl ThreadUnguardParams {
    /// From its members.
    pub fn new(thread_id: ThreadId) -> Self {
        Self { thread_id }
    }
}

/// Result of `thread/unguard`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ThreadUnguardResponse {}

/// What a guard is asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ThreadOperation {
    /// `thread/fork`
    Fork,
    /// `thread/revert`, or `turn/start` with a `beforeTurnId`.
    Revert,
    /// `thread/checkout`
    Checkout,
    /// `thread/compact`, `thread/compact/start`, or an automatic compaction.
    Compaction,
    /// An operation that this version does not know.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Params of `thread/changing`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadChangingParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// What is about to be done.
    pub operation: ThreadOperation,
    /// The thread's `seq` when it was asked for.
    pub seq: Seq,
    /// The turn that is running. A revert or a checkout interrupts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running_turn_id: Option<TurnId>,
    /// For a fork, a revert or a checkout, the last item of the new path, unless that is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_point: Option<BranchPoint>,
    /// The caller's own summary, if it gave one. A guard's takes its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a compaction, whether the thread's policy began it, and no request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub automatic: Option<bool>,
    /// For a compaction, what a summary would stand for, as a model is given it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// With a `transcript`, how many tokens there is room for in its summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary_tokens: Option<u64>,
}

/// A guard's answer. An empty one lets the operation go ahead as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadChangingResponse {
    /// False fails the call with `vetoed`, and skips an automatic compaction. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<bool>,
    /// Why not, for the caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The compaction's summary, or else a `branchSummary` to end the new path with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl ThreadChangingResponse {
    /// Stops the operation.
    pub fn veto(reason: impl Into<String>) -> Self {
        Self { allow: Some(false), reason: Some(reason.into()), summary: None }
    }

    /// Lets the operation go ahead, with this summary.
    pub fn with_summary(summary: impl Into<String>) -> Self {
        Self { summary: Some(summary.into()), ..Self::default() }
    }
}
