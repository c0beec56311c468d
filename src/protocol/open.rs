//! Opening a thread: start, resume, fork and read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BranchSummaryRequest, ThreadSettings, with_settings};
use crate::model::{CompactionPolicy, ItemId, Json, Seq, Settings, Thread, ThreadId, TurnId};

/// Declares a result that reports a thread with its settings.
macro_rules! opened {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            /// The thread.
            pub thread: Thread,
            /// The model's name, or `none`.
            pub model: String,
            /// Who serves the model, or `none`.
            pub model_provider: String,
            /// How hard the model should reason.
            pub reasoning_effort: Option<String>,
            /// The provider's service tier.
            pub service_tier: Option<String>,
            /// The working folder.
            pub cwd: String,
            /// When the agent must ask first, in Codex's shape.
            pub approval_policy: Json,
            /// Who answers requests for approval.
            pub approvals_reviewer: String,
            /// What the agent's commands may touch, in Codex's shape.
            pub sandbox: Json,
            /// When and how the context is compacted.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub compaction: Option<CompactionPolicy>,
            /// The thread's `seq`.
            pub seq: Seq,
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $name {
            /// Reports `thread` and its `settings`. Any other field is empty.
            pub fn new(thread: Thread, settings: &Settings) -> Self {
                let settings = ThreadSettings::from(settings);
                Self {
                    model: settings.model,
                    model_provider: settings.model_provider,
                    reasoning_effort: settings.effort,
                    service_tier: settings.service_tier,
                    cwd: settings.cwd,
                    approval_policy: settings.approval_policy,
                    approvals_reviewer: settings.approvals_reviewer,
                    sandbox: settings.sandbox_policy,
                    compaction: settings.compaction,
                    seq: thread.seq,
                    thread,
                    $($field: Default::default(),)*
                }
            }
        }
    };
}

with_settings! {
    /// Params of `thread/start`.
    pub struct ThreadStartParams {
        /// Keep the thread in memory only.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ephemeral: Option<bool>,
        /// The caller's own key. If a thread has it already, that thread is returned.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub external_id: Option<String>,
        /// Any JSON object.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub metadata: Option<Json>,
        /// The thread whose sub-agent this one records.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parent_thread_id: Option<ThreadId>,
        /// The caller's own word for what the thread is.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub thread_source: Option<String>,
        /// The project to file it under.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub project_id: Option<String>,
    }
}

/// The members that [`ThreadStartParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadStartParamsExt {
    /// Whose thread it is: any name. Default: the parent's owner, or the token's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Whether this connection subscribes to the thread. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subscribe: Option<bool>,
}

opened! {
    /// Result of `thread/start`.
    pub struct ThreadStartResponse {}
}

with_settings! {
    /// Params of `thread/resume`.
    pub struct ThreadResumeParams {
        /// The thread.
        pub thread_id: ThreadId,
        /// Leave `thread.turns` empty, to read them in pages.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub exclude_turns: Option<bool>,
        /// Replay the changes after this one as notifications, and return no turns.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub after_seq: Option<Seq>,
        /// Refuse with `conflict` unless the thread is at this `seq`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expected_seq: Option<Seq>,
    }
}

opened! {
    /// Result of `thread/resume`.
    pub struct ThreadResumeResponse {
        /// A cursor for `thread/turns/list`, descending from the latest turn.
        pub turns_backwards_cursor: Option<String>,
        /// A cursor for `thread/items/list`, descending from the latest item.
        pub items_backwards_cursor: Option<String>,
        /// The changes after `afterSeq` cannot be replayed: read the thread afresh.
        pub resync: bool,
    }
}

with_settings! {
    /// Params of `thread/fork`. With no branch point, the fork has the whole path.
    pub struct ThreadForkParams {
        /// The source.
        pub thread_id: ThreadId,
        /// Branch after this turn.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub last_turn_id: Option<TurnId>,
        /// Branch before this turn.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub before_turn_id: Option<TurnId>,
        /// Branch after this item.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub last_item_id: Option<ItemId>,
        /// The turn of `lastItemId`, where more than one has an item with that id.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub turn_id: Option<TurnId>,
        /// What to tell the model of the path past the branch point.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub branch_summary: Option<BranchSummaryRequest>,
        /// Keep the fork in memory only.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ephemeral: Option<bool>,
        /// Leave `thread.turns` empty, to read them in pages.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub exclude_turns: Option<bool>,
        /// The caller's own key for the fork.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub external_id: Option<String>,
        /// The fork's own JSON object.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub metadata: Option<Json>,
        /// The caller's own word for what the fork is.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub thread_source: Option<String>,
        /// Refuse with `conflict` unless the source is at this `seq`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expected_seq: Option<Seq>,
    }
}

/// The members that [`ThreadForkParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadForkParamsExt {
    /// Whether the items that stay on the path keep the pins and labels that they have now.
    /// Default: they get those that they had at that point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_pins: Option<bool>,
}

opened! {
    /// Result of `thread/fork`.
    pub struct ThreadForkResponse {}
}

/// Params of `thread/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadReadParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Fill `thread.turns`, with all their items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_turns: Option<bool>,
}

/// Result of `thread/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadReadResponse {
    /// The thread.
    pub thread: Thread,
}

/// Params of `thread/unsubscribe`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadUnsubscribeParams {
    /// The thread.
    pub thread_id: ThreadId,
}

/// Result of `thread/unsubscribe`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadUnsubscribeResponse {
    /// What was found.
    pub status: ThreadUnsubscribeStatus,
}

impl ThreadUnsubscribeResponse {
    /// From its members.
    pub fn new(status: ThreadUnsubscribeStatus) -> Self {
        Self { status }
    }
}

/// What `thread/unsubscribe` found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ThreadUnsubscribeStatus {
    /// The thread is not loaded.
    NotLoaded,
    /// The connection was not subscribed.
    NotSubscribed,
    /// The subscription has ended.
    Unsubscribed,
}
