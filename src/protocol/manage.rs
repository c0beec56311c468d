//! Changing what is known about a thread: its name, metadata, settings and goal; archiving it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{nullable, with_settings, written};
use crate::model::{Json, Seq, Thread, ThreadGoal, ThreadGoalStatus, ThreadId};

/// Params of `thread/name/set`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSetNameParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The title. It is trimmed, and may not be blank.
    pub name: String,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Params of `thread/metadata/update`. What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadMetadataUpdateParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// A JSON object, in place of the present one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    /// Changes to the repository's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_info: Option<GitInfoUpdate>,
    /// The project to file it under. An empty text clears it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// The members that [`ThreadMetadataUpdateParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadMetadataUpdateParamsExt {
    /// Leave `updatedAt` as it is, so that the thread keeps its place in lists and its age.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_updated_at: Option<bool>,
}

/// Changes to a thread's `gitInfo`. Null clears a field; one that is left out stays.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitInfoUpdate {
    /// The commit.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub sha: Option<Option<String>>,
    /// The branch.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub branch: Option<Option<String>>,
    /// The remote's address.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub origin_url: Option<Option<String>>,
}

/// Result of `thread/metadata/update`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadMetadataUpdateResponse {
    /// The thread, without its turns.
    pub thread: Thread,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

with_settings! {
    /// Params of `thread/settings/update`. What is left out stays as it is.
    pub struct ThreadSettingsUpdateParams {
        /// The thread.
        pub thread_id: ThreadId,
        /// Refuse with `conflict` unless the thread is at this `seq`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expected_seq: Option<Seq>,
    }
}

/// Params of `thread/goal/set`. What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalSetParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// What is to be achieved. A new goal needs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objective: Option<String>,
    /// Where the work stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<ThreadGoalStatus>,
    /// The tokens that may be spent on it. Null clears the budget.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub token_budget: Option<Option<u64>>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `thread/goal/set`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalSetResponse {
    /// The goal as it now stands.
    pub goal: ThreadGoal,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl ThreadGoalSetResponse {
    /// From its members.
    pub fn new(goal: ThreadGoal, seq: Seq) -> Self {
        Self { goal, seq }
    }
}

/// Params of `thread/goal/get`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalGetParams {
    /// The thread.
    pub thread_id: ThreadId,
}

/// Result of `thread/goal/get`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalGetResponse {
    /// The goal, if there is one.
    pub goal: Option<ThreadGoal>,
}

/// Params of `thread/goal/clear`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalClearParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `thread/goal/clear`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalClearResponse {
    /// Whether there was a goal.
    pub cleared: bool,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `thread/archive`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadArchiveParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Params of `thread/unarchive`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadUnarchiveParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

/// Result of `thread/unarchive`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadUnarchiveResponse {
    /// The thread, without its turns.
    pub thread: Thread,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

/// Params of `thread/delete`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadDeleteParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

written! {
    ThreadSetNameResponse: "thread/name/set",
    ThreadSettingsUpdateResponse: "thread/settings/update",
    ThreadArchiveResponse: "thread/archive",
    ThreadDeleteResponse: "thread/delete",
}

/// Params of `thread/prune`. It needs `owner` or `updatedBefore`, and refuses any member that it
/// does not know.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ThreadPruneParams {
    /// Only the threads of this owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Only threads whose `updatedAt` is before this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_before: Option<i64>,
    /// Only count them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<bool>,
}

/// Result of `thread/prune`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadPruneResponse {
    /// How many threads were deleted, or would be, with those of sub-agents.
    pub deleted: u64,
}
