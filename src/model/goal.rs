//! A thread's goal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ThreadId;

/// What a thread is for. Compaction keeps it word for word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoal {
    /// The thread.
    pub thread_id: ThreadId,
    /// What is to be achieved.
    pub objective: String,
    /// Where the work stands.
    pub status: ThreadGoalStatus,
    /// The tokens that may be spent on it.
    pub token_budget: Option<u64>,
    /// The tokens reported since it was set.
    pub tokens_used: u64,
    /// The seconds from when it was set to its last change.
    pub time_used_seconds: u64,
    /// When it was set, in Unix seconds.
    pub created_at: i64,
    /// When it last changed, in Unix seconds.
    pub updated_at: i64,
}

impl ThreadGoal {
    /// An active goal, set at `now` in Unix seconds.
    pub fn new(thread_id: ThreadId, objective: String, now: i64) -> Self {
        Self {
            thread_id,
            objective,
            status: ThreadGoalStatus::Active,
            token_budget: None,
            tokens_used: 0,
            time_used_seconds: 0,
            created_at: now,
            updated_at: now,
        }
    }
}

/// Where the work on a goal stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ThreadGoalStatus {
    /// It is being pursued.
    #[default]
    Active,
    /// It was set aside.
    Paused,
    /// It waits for something.
    Blocked,
    /// The provider's limit stopped it.
    UsageLimited,
    /// Its token budget ran out.
    BudgetLimited,
    /// It is achieved.
    Complete,
}
