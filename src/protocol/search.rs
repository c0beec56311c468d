//! Searching what was said and done.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SortDirection, ThreadSortKey};
use crate::model::{ItemId, Thread, ThreadId, TurnId};

/// Params of `item/search`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemSearchParams {
    /// Words to look for, any of which may match. A phrase in double quotes must match. Every
    /// text is a valid query.
    pub query: String,
    /// Only this thread's path, inherited and compacted items too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<ThreadId>,
    /// Only threads with this working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Only items of these types, such as `agentMessage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types: Option<Vec<String>>,
    /// With `threadId`, also the threads of its sub-agents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_children: Option<bool>,
    /// The size of the page, from 1 to 100. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Where to go on from: a cursor of an earlier page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// Result of `item/search`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemSearchResponse {
    /// The hits, best first.
    pub data: Vec<ItemSearchHit>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
}

/// An item that matches a query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemSearchHit {
    /// A thread whose path has the item.
    pub thread_id: ThreadId,
    /// Its turn.
    pub turn_id: TurnId,
    /// The item.
    pub item_id: ItemId,
    /// Its type.
    pub r#type: String,
    /// The text around the match.
    pub snippet: String,
    /// How well it matches. Higher is better.
    pub score: f32,
    /// Whether the thread's context still has it.
    pub in_context: bool,
}

impl ItemSearchHit {
    /// From its members.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        item_id: ItemId,
        r#type: impl Into<String>,
        snippet: impl Into<String>,
        score: f32,
        in_context: bool,
    ) -> Self {
        Self {
            thread_id,
            turn_id,
            item_id,
            r#type: r#type.into(),
            snippet: snippet.into(),
            score,
            in_context,
        }
    }
}

/// Params of `thread/search`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSearchParams {
    /// A substring of a user or agent message, in any letter case.
    pub search_term: String,
    /// Where to go on from: a cursor of an earlier page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The size of the page, from 1 to 100. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// What to order by. Default: `created_at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort_key: Option<ThreadSortKey>,
    /// Default: `desc`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort_direction: Option<SortDirection>,
    /// As in `thread/list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_kinds: Option<Vec<String>>,
    /// Search the archived threads, in place of the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<bool>,
}

/// Result of `thread/search`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSearchResponse {
    /// The threads that match, once each.
    pub data: Vec<ThreadSearchResult>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
    /// With the opposite `sortDirection`, a page that starts at this one's first entry.
    pub backwards_cursor: Option<String>,
}

/// A thread that matches a search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSearchResult {
    /// The thread, without its turns.
    pub thread: Thread,
    /// The text around a match.
    pub snippet: String,
}

/// Params of `search/progress`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchProgressNotification {
    /// How many of the threads are done.
    pub indexed_threads: u64,
    /// How many threads the search found still to be indexed.
    pub total_threads: u64,
}
