//! Lists of threads, turns and items, a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Json, Thread, ThreadId, ThreadItem, Turn, TurnId, TurnItemsView};

/// The size of a page, given the `limit` that was asked for.
pub(crate) fn page_size(limit: Option<u32>) -> usize {
    limit.map_or(25, |limit| limit.clamp(1, 100) as usize)
}

/// The order of a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SortDirection {
    /// Oldest first.
    Asc,
    /// Newest first.
    Desc,
}

/// What threads are ordered by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadSortKey {
    /// When they were created.
    #[default]
    CreatedAt,
    /// When they last changed.
    UpdatedAt,
    /// The same as `updated_at`.
    RecencyAt,
    /// The same as `created_at`: there are no sections.
    SectionPosition,
}

/// One working folder, or any of several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a folder or a list of folders")]
pub enum CwdFilter {
    /// This folder.
    One(String),
    /// Any of these.
    Many(Vec<String>),
}

impl CwdFilter {
    /// The folders.
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(folder) => std::slice::from_ref(folder),
            Self::Many(folders) => folders,
        }
    }
}

/// Params of `thread/list`. A thread must pass every filter; an empty list filters nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListParams {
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
    /// List the archived threads, in place of the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archived: Option<bool>,
    /// Only threads with exactly this working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<CwdFilter>,
    /// Only threads whose name or preview contains this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_term: Option<String>,
    /// Only the thread with this key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_id: Option<String>,
    /// Only threads whose `metadata` has each of this object's members.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    /// Only the threads of this one's sub-agents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_thread_id: Option<ThreadId>,
    /// Only the threads of this one's sub-agents, at any depth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ancestor_thread_id: Option<ThreadId>,
    /// Only threads with one of these providers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_providers: Option<Vec<String>>,
    /// Only threads that one of these clients created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub originators: Option<Vec<String>>,
    /// Codex's kinds of source. `vscode` matches the threads that have a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_kinds: Option<Vec<String>>,
    /// Only threads filed under this project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    /// Only threads in this section of Codex's. None is in any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section_id: Option<String>,
    /// Only these threads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub included_thread_ids: Option<Vec<ThreadId>>,
    /// None of these threads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded_thread_ids: Option<Vec<ThreadId>>,
}

/// The members that [`ThreadListParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadListParamsExt {
    /// Only threads whose `updatedAt` is after this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_after: Option<i64>,
    /// Only threads whose `updatedAt` is before this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_before: Option<i64>,
    /// Only threads whose working folder is this one, or lies below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
    /// Only threads that changed this file: its whole path, or an end such as `src/main.rs`. What
    /// a fork inherited does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Only the threads of this owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

/// Result of `thread/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListResponse {
    /// The threads, without their turns.
    pub data: Vec<Thread>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
    /// With the opposite `sortDirection`, a page that starts at this one's first entry.
    pub backwards_cursor: Option<String>,
}

/// Params of `thread/list/subscribe`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListSubscribeParams {}

/// Result of `thread/list/subscribe`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListSubscribeResponse {}

/// Params of `thread/list/unsubscribe`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListUnsubscribeParams {}

/// Result of `thread/list/unsubscribe`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadListUnsubscribeResponse {}

/// Params of `thread/loaded/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadLoadedListParams {
    /// Where to go on from: a cursor of an earlier page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The size of the page. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

/// Result of `thread/loaded/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadLoadedListResponse {
    /// The threads' ids.
    pub data: Vec<ThreadId>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
}

/// Params of `thread/turns/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTurnsListParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Where to go on from: a cursor of an earlier page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The size of the page, from 1 to 100. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Default: `desc`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort_direction: Option<SortDirection>,
    /// How many of each turn's items to give. Default: `summary`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items_view: Option<TurnItemsView>,
}

/// Result of `thread/turns/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadTurnsListResponse {
    /// The turns.
    pub data: Vec<Turn>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
    /// With the opposite `sortDirection`, a page that starts at this one's first entry.
    pub backwards_cursor: Option<String>,
}

/// Params of `thread/items/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadItemsListParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// Only this turn's items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// Where to go on from: a cursor of an earlier page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<ItemCursor>,
    /// The size of the page, from 1 to 100. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Default: `asc`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort_direction: Option<SortDirection>,
}

/// Result of `thread/items/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadItemsListResponse {
    /// The items.
    pub data: Vec<ThreadItemEntry>,
    /// The cursor of the next page, or null at the end.
    pub next_cursor: Option<String>,
    /// With the opposite `sortDirection`, a page that starts at this one's first entry.
    pub backwards_cursor: Option<String>,
}

/// An item, with its place and times.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadItemEntry {
    /// Its turn.
    pub turn_id: TurnId,
    /// The item.
    pub item: ThreadItem,
    /// When it started, in Unix milliseconds.
    pub started_at_ms: Option<i64>,
    /// When it was completed, in Unix milliseconds.
    pub completed_at_ms: Option<i64>,
    /// Whether compaction must keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<bool>,
    /// The label that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl ThreadItemEntry {
    /// From the members that it must have.
    pub fn new(turn_id: TurnId, item: ThreadItem) -> Self {
        Self {
            turn_id,
            item,
            started_at_ms: None,
            completed_at_ms: None,
            pinned: None,
            label: None,
        }
    }
}

/// Where a page of items starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a cursor from an earlier page, or {\"type\": \"item\", \"itemId\": ...}"
)]
pub enum ItemCursor {
    /// A cursor from an earlier page.
    Opaque(String),
    /// A place in the thread.
    Anchor(ItemAnchor),
}

/// A place in a thread, for a page to start at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ItemAnchor {
    /// Just past this item, in the page's direction. If the thread has left the item's branch, the
    /// page runs along that branch, and the next page needs an anchor too.
    Item {
        /// The item.
        item_id: crate::model::ItemId,
        /// Its turn, where the id alone is ambiguous.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_id: Option<TurnId>,
    },
}

impl From<String> for ItemCursor {
    fn from(cursor: String) -> Self {
        Self::Opaque(cursor)
    }
}
