//! Paging through a history in a provider's format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SortDirection;
use crate::model::{Format, ItemId, Json, Seq, ThreadId, TurnId};

/// Params of `thread/messages/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadMessagesListParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The shape of the messages. Default: `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// Where to start: the `nextCursor` of an earlier page, or the `id` of an entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The size of the page, from 1 to 1,000. Default: 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Default: `asc`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort_direction: Option<SortDirection>,
}

impl ThreadMessagesListParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId) -> Self {
        Self { thread_id, ..Self::default() }
    }
}

/// Result of `thread/messages/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadMessagesListResponse {
    /// The stored messages.
    pub data: Vec<ThreadMessageEntry>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
    /// Whether the path has a compaction, so that `thread/context` gives less than this history.
    pub compacted: bool,
    /// The thread's `seq` when it was read.
    pub seq: Seq,
}

/// One stored message or typed item.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadMessageEntry {
    /// Names it while it is on the thread's path: as a `cursor`, or as a checkout's `beforeMessageId`.
    pub id: String,
    /// Its turn, or null if it was injected.
    pub turn_id: Option<TurnId>,
    /// The items that it begins or finishes.
    pub item_ids: Vec<ItemId>,
    /// The message as it was recorded, if that was in the format asked for. Otherwise what it
    /// converts to: none for reasoning, and two for a finished call. Nothing is mended, so only
    /// `thread/context` gives a request that an API is sure to accept.
    pub messages: Vec<Json>,
}
