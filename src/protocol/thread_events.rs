//! Notifications about a thread as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ThreadSettings;
pub use crate::model::ThreadStartReason;
use crate::model::{Seq, Thread, ThreadGoal, ThreadId, ThreadStatus, TurnId};

/// Params of `thread/started`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadStartedNotification {
    /// The thread, without its turns.
    pub thread: Thread,
    /// How it came to be.
    pub reason: ThreadStartReason,
    /// The thread's `seq`.
    pub seq: Seq,
}

impl ThreadStartedNotification {
    /// From its members.
    pub fn new(thread: Thread, reason: ThreadStartReason, seq: Seq) -> Self {
        Self { thread, reason, seq }
    }
}

/// Params of `thread/updated`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadUpdatedNotification {
    /// The thread as it now stands, without its turns.
    pub thread: Thread,
}

/// Params of `thread/status/changed`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadStatusChangedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// What it is doing now.
    pub status: ThreadStatus,
}

/// Params of `thread/name/updated`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadNameUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// Its title.
    pub thread_name: Option<String>,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

/// Params of `thread/metadata/updated`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadMetadataUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The thread as it now stands, without its turns.
    pub thread: Thread,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

/// Params of `thread/settings/updated`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSettingsUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// Its settings.
    pub thread_settings: ThreadSettings,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

/// Params of `thread/goal/updated`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadGoalUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn that was open.
    pub turn_id: Option<TurnId>,
    /// Its goal.
    pub goal: ThreadGoal,
    /// The thread's `seq` after this change.
    pub seq: Seq,
}

impl ThreadGoalUpdatedNotification {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, goal: ThreadGoal, seq: Seq) -> Self {
        Self { thread_id, turn_id: None, goal, seq }
    }
}

/// Params of `thread/closed`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadClosedNotification {
    /// The thread.
    pub thread_id: ThreadId,
}

/// Params of `thread/tree/changed`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTreeChangedNotification {
    /// A thread whose `thread/tree` now reads differently.
    pub thread_id: ThreadId,
}

/// Declares notifications that only say which change of which thread happened.
macro_rules! changed {
    ($($name:ident: $method:literal,)*) => {$(
        #[doc = concat!("Params of `", $method, "`.")]
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            /// The thread.
            pub thread_id: ThreadId,
            /// The thread's `seq` after this change.
            pub seq: Seq,
        }
    )*};
}

changed! {
    ThreadGoalClearedNotification: "thread/goal/cleared",
    ThreadItemsInjectedNotification: "thread/items/injected",
    ThreadRevertedNotification: "thread/reverted",
    ThreadCheckedOutNotification: "thread/checkedOut",
    ThreadArchivedNotification: "thread/archived",
    ThreadUnarchivedNotification: "thread/unarchived",
    ThreadDeletedNotification: "thread/deleted",
}
