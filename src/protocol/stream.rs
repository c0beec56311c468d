//! What a turn's owner streams. These notifications are relayed to subscribers, and not stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{FileUpdateChange, ItemId, ThreadId, TurnId};

/// Declares a notification about an item that has started and is not complete.
macro_rules! item_progress {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            /// The thread.
            pub thread_id: ThreadId,
            /// The open turn.
            pub turn_id: TurnId,
            /// The item, as `item/started` named it.
            pub item_id: ItemId,
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $name {
            /// From its members.
            pub fn new(thread_id: ThreadId, turn_id: TurnId, item_id: ItemId, $($field: $type),*) -> Self {
                Self { thread_id, turn_id, item_id, $($field),* }
            }
        }
    };
}

item_progress! {
    /// Params of `item/agentMessage/delta`.
    pub struct AgentMessageDeltaNotification {
        /// Text to add to the message.
        pub delta: String,
    }
}

item_progress! {
    /// Params of `item/plan/delta`.
    pub struct PlanDeltaNotification {
        /// Text to add to the plan.
        pub delta: String,
    }
}

item_progress! {
    /// Params of `item/reasoning/summaryPartAdded`.
    pub struct ReasoningSummaryPartAddedNotification {
        /// The new part's place in `summary`.
        #[serde(default)]
        pub summary_index: u32,
    }
}

item_progress! {
    /// Params of `item/reasoning/summaryTextDelta`.
    pub struct ReasoningSummaryTextDeltaNotification {
        /// Text to add to the part.
        pub delta: String,
        /// The part's place in `summary`.
        #[serde(default)]
        pub summary_index: u32,
    }
}

item_progress! {
    /// Params of `item/reasoning/textDelta`.
    pub struct ReasoningTextDeltaNotification {
        /// Text to add to the part.
        pub delta: String,
        /// The part's place in `content`.
        #[serde(default)]
        pub content_index: u32,
    }
}

item_progress! {
    /// Params of `item/commandExecution/outputDelta`.
    pub struct CommandExecutionOutputDeltaNotification {
        /// Text to add to the output.
        pub delta: String,
    }
}

item_progress! {
    /// Params of `item/commandExecution/terminalInteraction`.
    pub struct TerminalInteractionNotification {
        /// The running command.
        pub process_id: String,
        /// What was typed into it.
        pub stdin: String,
    }
}

item_progress! {
    /// Params of `item/fileChange/outputDelta`.
    pub struct FileChangeOutputDeltaNotification {
        /// Text to add to the output.
        pub delta: String,
    }
}

item_progress! {
    /// Params of `item/fileChange/patchUpdated`.
    pub struct FileChangePatchUpdatedNotification {
        /// The edits so far.
        pub changes: Vec<FileUpdateChange>,
    }
}

item_progress! {
    /// Params of `item/mcpToolCall/progress`.
    pub struct McpToolCallProgressNotification {
        /// How the call is going.
        pub message: String,
    }
}

/// Params of `turn/diff/updated`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnDiffUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// All the turn's edits so far, as a unified diff.
    pub diff: String,
}

impl TurnDiffUpdatedNotification {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, diff: impl Into<String>) -> Self {
        Self { thread_id, turn_id, diff: diff.into() }
    }
}

/// Params of `turn/plan/updated`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnPlanUpdatedNotification {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// Why the plan changed.
    pub explanation: Option<String>,
    /// The steps.
    pub plan: Vec<TurnPlanStep>,
}

impl TurnPlanUpdatedNotification {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, plan: Vec<TurnPlanStep>) -> Self {
        Self { thread_id, turn_id, explanation: None, plan }
    }
}

/// A step of a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnPlanStep {
    /// What is to be done.
    pub step: String,
    /// How far it has got.
    pub status: TurnPlanStepStatus,
}

impl TurnPlanStep {
    /// From its members.
    pub fn new(step: impl Into<String>, status: TurnPlanStepStatus) -> Self {
        Self { step: step.into(), status }
    }
}

/// How far a step of a plan has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnPlanStepStatus {
    /// It has not begun.
    Pending,
    /// It has begun.
    InProgress,
    /// It is done.
    Completed,
}
