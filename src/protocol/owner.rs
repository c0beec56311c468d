//! A thread's owner, in each message that holds a thread.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;
use crate::model::Thread;

/// The members that [`Thread`] has no field for. See [`Extended`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadExt {
    /// Whose it is. Its forks and its sub-agents' threads have the same owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

impl ThreadExt {
    pub(crate) fn of(owner: Option<&str>) -> Self {
        Self { owner: owner.map(str::to_owned) }
    }
}

/// A message with a member `thread`.
pub(crate) trait HoldsThread: Extensible {
    /// The message, where that thread has this owner.
    fn owned_by(self, owner: Option<&str>) -> Extended<Self>;
}

/// Declares the extensions of messages with a member `thread`.
macro_rules! holds_thread {
    ($($base:ident + $ext:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[doc = concat!("The members that [`", stringify!($base), "`] has no field for. See [`Extended`].")]
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", default)]
        #[non_exhaustive]
        pub struct $ext {
            /// The other members of the thread.
            #[schemars(skip)]
            pub thread: ThreadExt,
            $($(#[$doc])* pub $field: $type,)*
        }

        impl HoldsThread for $base {
            fn owned_by(self, owner: Option<&str>) -> Extended<Self> {
                self.extended(|ext| ext.thread = ThreadExt::of(owner))
            }
        }
    )*};
}

holds_thread! {
    ThreadCheckoutResponse + ThreadCheckoutResponseExt {}
    ThreadForkResponse + ThreadForkResponseExt {}
    ThreadMetadataUpdateResponse + ThreadMetadataUpdateResponseExt {}
    ThreadMetadataUpdatedNotification + ThreadMetadataUpdatedNotificationExt {}
    ThreadReadResponse + ThreadReadResponseExt {}
    ThreadResumeResponse + ThreadResumeResponseExt {
        /// The agent that the thread has picked by name, if it has.
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<String>,
    }
    ThreadRevertResponse + ThreadRevertResponseExt {}
    ThreadSearchResult + ThreadSearchResultExt {}
    ThreadStartResponse + ThreadStartResponseExt {
        /// Whether this call made the thread, and did not find it by its `externalId`.
        created: bool,
    }
    ThreadStartedNotification + ThreadStartedNotificationExt {}
    ThreadUnarchiveResponse + ThreadUnarchiveResponseExt {}
    ThreadUpdatedNotification + ThreadUpdatedNotificationExt {}
    TreeThread + TreeThreadExt {}
}

/// Declares the extensions of results with a list whose entries have one.
macro_rules! holds_list {
    ($($base:ident + $ext:ident { $field:ident: $entry:ident })*) => {$(
        #[doc = concat!("The members that [`", stringify!($base), "`] has no field for. See [`Extended`].")]
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", default)]
        #[non_exhaustive]
        pub struct $ext {
            /// The other members of each entry, in the same order.
            #[schemars(skip)]
            pub $field: Vec<<$entry as Extensible>::Ext>,
        }

        impl $base {
            /// This result, with `entries` for its list.
            pub(crate) fn listing(
                mut self,
                entries: impl IntoIterator<Item = Extended<$entry>>,
            ) -> Extended<Self> {
                let more: Vec<_>;
                (self.$field, more) = entries.into_iter().map(|it| (it.base, it.ext)).unzip();
                // With no extension, the result is written in one pass.
                let says_more = more.iter().any(|ext| *ext != Default::default());
                self.extended(|ext| ext.$field = if says_more { more } else { Vec::new() })
            }
        }
    )*};
}

holds_list! {
    ThreadListResponse + ThreadListResponseExt { data: Thread }
    ThreadSearchResponse + ThreadSearchResponseExt { data: ThreadSearchResult }
    ThreadTreeResponse + ThreadTreeResponseExt { threads: TreeThread }
}

/// Declares the extensions of params that have gained nothing, and whose results have.
macro_rules! unchanged {
    ($($base:ident + $ext:ident,)*) => {$(
        #[doc = concat!("The members that [`", stringify!($base), "`] has no field for. See [`Extended`].")]
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $ext {}
    )*};
}

unchanged! {
    ThreadReadParams + ThreadReadParamsExt,
    ThreadRestoreParams + ThreadRestoreParamsExt,
    ThreadResumeParams + ThreadResumeParamsExt,
    ThreadSearchParams + ThreadSearchParamsExt,
    ThreadUnarchiveParams + ThreadUnarchiveParamsExt,
}
