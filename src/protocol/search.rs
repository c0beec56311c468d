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
    /// text is a valid query. With `file`, `since` or `until` it may be empty, and then every item
    /// that passes the filters is a hit, the latest first.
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

/// The members that [`ItemSearchParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ItemSearchParamsExt {
    /// Only items that were written at this time or later, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<i64>,
    /// Only items that were written before this time, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<i64>,
    /// Only threads whose working folder is this one, or lies below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
    /// Only the items that changed this file: its whole path, or an end such as `src/main.rs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Only the threads of this owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The most hits from one thread, over all pages. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_thread: Option<u32>,
    /// Whether the first page also gives `threadIds`. It gives none with `threadId`, `types` or `file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_threads: Option<bool>,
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

/// The members that [`ItemSearchResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ItemSearchResponseExt {
    /// The other members of each hit, in the same order.
    #[serde(default)]
    #[schemars(skip)]
    pub data: Vec<ItemSearchHitExt>,
    /// The words that no item in scope has, with what was searched for in their place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<SpellingCorrection>,
    /// With `includeThreads`, up to 25 threads whose title, folder, tool and ids hold all of the
    /// query. Those with it in their title come first, and then the newest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thread_ids: Vec<ThreadId>,
}

/// A word of a query that gave way to near spellings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SpellingCorrection {
    /// The word, in lower case.
    pub word: String,
    /// The words that were searched for, the commonest first.
    pub spellings: Vec<String>,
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

/// The members that [`ItemSearchHit`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ItemSearchHitExt {
    /// When the item was written, in Unix seconds.
    #[serde(default)]
    pub created_at: i64,
    /// The parts of `snippet` that match, in order.
    #[serde(default)]
    pub highlights: Vec<SnippetRange>,
    /// With `file`, the whole path of each file of that name which the item changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// With `file`, the user's latest request before the item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<SearchPrompt>,
}

/// A part of a snippet, counted in Unicode code points.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SnippetRange {
    /// How many come before it.
    pub start: usize,
    /// How many come before its end.
    pub end: usize,
}

/// The user's message that led to a hit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchPrompt {
    /// The message.
    pub item_id: ItemId,
    /// The start of what it asks for.
    pub text: String,
    /// For a message of a few words, such as "yes", the end of what the agent had just said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_reply_to: Option<String>,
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
