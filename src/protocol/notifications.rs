//! The tables of notifications.

use serde::{Serialize, de::DeserializeOwned};

use super::*;

/// The params of a notification.
pub trait Notification: Serialize + DeserializeOwned {
    /// The method's name.
    const METHOD: &'static str;
}

/// Hands the macro `$then` every notification that only the server sends.
macro_rules! for_each_event {
    ($then:ident) => {
        $then! {
            /// A thread was created.
            "thread/started" => ThreadStartedNotification;
            /// A stored thread changed. Only after `thread/list/subscribe`.
            "thread/updated" => ThreadUpdatedNotification;
            /// A thread was loaded or unloaded, or its turn began, waits or ended.
            "thread/status/changed" => ThreadStatusChangedNotification;
            /// A thread got a title.
            "thread/name/updated" => ThreadNameUpdatedNotification;
            /// A thread's `metadata`, `gitInfo` or project changed.
            "thread/metadata/updated" => ThreadMetadataUpdatedNotification;
            /// A thread's settings changed.
            "thread/settings/updated" => ThreadSettingsUpdatedNotification;
            /// A thread's goal was set or changed.
            "thread/goal/updated" => ThreadGoalUpdatedNotification;
            /// A thread's goal was removed.
            "thread/goal/cleared" => ThreadGoalClearedNotification;
            /// Messages were added to a thread's context alone.
            "thread/items/injected" => ThreadItemsInjectedNotification;
            /// A thread's head moved back to before a turn. Read its latest turns again.
            "thread/reverted" => ThreadRevertedNotification;
            /// A thread's head moved to another item. Read its latest turns again.
            "thread/checkedOut" => ThreadCheckedOutNotification;
            /// A fork or a branch came or went.
            "thread/tree/changed" => ThreadTreeChangedNotification;
            /// A thread was archived.
            "thread/archived" => ThreadArchivedNotification;
            /// A thread was brought back from the archive.
            "thread/unarchived" => ThreadUnarchivedNotification;
            /// A thread was deleted.
            "thread/deleted" => ThreadDeletedNotification;
            /// A thread was unloaded. An ephemeral one is gone.
            "thread/closed" => ThreadClosedNotification;
            /// A model call's usage was reported.
            "thread/tokenUsage/updated" => ThreadTokenUsageUpdatedNotification;
            /// A turn was opened.
            "turn/started" => TurnStartedNotification;
            /// A turn ended, in any way.
            "turn/completed" => TurnCompletedNotification;
            /// An item was stored in its final form.
            "item/completed" => ItemCompletedNotification;
            /// An item's pin or label changed.
            "item/annotated" => ItemAnnotatedNotification;
            /// Content was removed from an item.
            "item/redacted" => ItemRedactedNotification;
            /// A text was removed from a thread. Drop what was read of it, and read it again.
            "thread/redacted" => ThreadRedactedNotification;
            /// A request from the server needs no answer any more.
            "serverRequest/resolved" => ServerRequestResolvedNotification;
            /// A search of this connection is waiting for the index. Needs `extendedItems`.
            "search/progress" => SearchProgressNotification;
            /// A turn met an error.
            "error" => ErrorNotification;
            /// Something went wrong that no reply could report.
            "warning" => WarningNotification;
        }
    };
}
pub(super) use for_each_event;

/// Hands the macro `$then` every notification that a turn's owner sends and subscribers receive.
macro_rules! for_each_relayed_notification {
    ($then:ident) => {
        $then! {
            /// An item began.
            "item/started" => ItemStartedNotification;
            /// More of an agent message.
            "item/agentMessage/delta" => AgentMessageDeltaNotification;
            /// More of a plan.
            "item/plan/delta" => PlanDeltaNotification;
            /// A reasoning summary has a new part.
            "item/reasoning/summaryPartAdded" => ReasoningSummaryPartAddedNotification;
            /// More of a reasoning summary.
            "item/reasoning/summaryTextDelta" => ReasoningSummaryTextDeltaNotification;
            /// More of the reasoning itself.
            "item/reasoning/textDelta" => ReasoningTextDeltaNotification;
            /// More of a command's output.
            "item/commandExecution/outputDelta" => CommandExecutionOutputDeltaNotification;
            /// The agent typed into a running command.
            "item/commandExecution/terminalInteraction" => TerminalInteractionNotification;
            /// More output from editing files.
            "item/fileChange/outputDelta" => FileChangeOutputDeltaNotification;
            /// The edits of a file change grew.
            "item/fileChange/patchUpdated" => FileChangePatchUpdatedNotification;
            /// An MCP call made progress.
            "item/mcpToolCall/progress" => McpToolCallProgressNotification;
            /// The sum of a turn's edits changed.
            "turn/diff/updated" => TurnDiffUpdatedNotification;
            /// The agent's list of steps changed.
            "turn/plan/updated" => TurnPlanUpdatedNotification;
        }
    };
}
pub(super) use for_each_relayed_notification;

macro_rules! impl_notification {
    ($($(#[$doc:meta])* $method:literal => $params:ident;)*) => {
        $(impl Notification for $params {
            const METHOD: &'static str = $method;
        })*
    };
}

for_each_event!(impl_notification);
for_each_relayed_notification!(impl_notification);
impl_notification! { "initialized" => InitializedNotification; }

macro_rules! names {
    ($($(#[$doc:meta])* $method:literal => $params:ident;)*) => {
        &[$($method),*]
    };
}

/// The notifications that the server relays from a turn's owner to the thread's subscribers.
pub(crate) const RELAYED_NOTIFICATIONS: &[&str] = for_each_relayed_notification!(names);

macro_rules! shape_check {
    ($($(#[$doc:meta])* $method:literal => $params:ident;)*) => {
        /// Checks that progress has the shape that subscribers expect. The item of an
        /// `item/started` may leave out its defaults, and is checked as it is completed.
        pub(crate) fn check_relayed_notification(method: &str, params: &crate::model::Json) -> Result<()> {
            match method {
                ItemStartedNotification::METHOD if params.parse::<crate::model::JsonObject>()?.contains_key("item") => Ok(()),
                $(_ if method == $method => Ok(params.parse::<$params>().map(drop)?),)*
                _ => Ok(()),
            }
        }
    };
}

for_each_relayed_notification!(shape_check);
