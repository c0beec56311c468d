//! Answers about whole threads.

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{ToolError, session::Visit};
use crate::{model::Thread, protocol::*, recall};

/// How many threads an answer lists.
const LISTED: usize = 8;
const TITLE_CHARACTERS: usize = 80;

/// A thread's id and title.
pub(super) fn name(thread: &Thread) -> String {
    let title = thread.name.as_ref().unwrap_or(&thread.preview).lines().next().unwrap_or_default();
    format!("{} \"{}\"", thread.id, title.chars().take(TITLE_CHARACTERS).collect::<String>())
}

impl Visit<'_> {
    /// The threads in reach whose title or items match `query`, or without one the latest.
    pub async fn find_threads(&self, query: Option<String>) -> Result<String, ToolError> {
        self.import_folder().await?;
        let cwd = (!self.settings.all_projects).then(|| self.folder());
        let found = match query.filter(|query| !query.trim().is_empty()) {
            Some(query) => self.matching(query, cwd).await?,
            None => self.recent(cwd).await?.into_iter().map(|thread| (thread, None)).collect(),
        };
        if found.is_empty() {
            return Ok("No thread matches.".to_owned());
        }
        let entries =
            found.iter().take(LISTED).map(|(thread, hit)| self.describe(thread, hit.as_ref()));
        Ok(entries.collect::<Vec<_>>().join("\n\n"))
    }

    async fn matching(
        &self,
        query: String,
        cwd: Option<String>,
    ) -> Result<Vec<(Thread, Option<ItemSearchHit>)>, ToolError> {
        let by_title = ThreadListParams {
            search_term: Some(query.clone()),
            cwd: cwd.clone().map(CwdFilter::One),
            sort_key: Some(ThreadSortKey::UpdatedAt),
            limit: Some(LISTED as u32 / 2),
            ..Default::default()
        };
        let titled = self.client.call(by_title).await?.data.into_iter();
        let mut found: IndexMap<_, _> = titled.map(|thread| (thread.id, (thread, None))).collect();
        let by_items = ItemSearchParams { query, cwd, limit: Some(100), ..Default::default() };
        for hit in self.client.call(by_items).await?.data {
            if let Some((_, best)) = found.get_mut(&hit.thread_id) {
                best.get_or_insert(hit);
            } else if found.len() < LISTED {
                found.insert(hit.thread_id, (self.read(hit.thread_id).await?, Some(hit)));
            }
        }
        Ok(found.into_values().collect())
    }

    fn describe(&self, thread: &Thread, hit: Option<&ItemSearchHit>) -> String {
        let day = Timestamp::from_second(thread.updated_at).unwrap_or_default().strftime("%F");
        let place = match self.is_session(thread.id) {
            true => ", this session".to_owned(),
            false if thread.cwd == self.folder() => String::new(),
            false => format!(", in {}", thread.cwd),
        };
        let evidence =
            hit.map(|hit| format!("\nitemId {}: {}", hit.item_id, hit.snippet)).unwrap_or_default();
        format!(
            "threadId {} (turns: {}, updated {day}{place}){evidence}",
            name(thread),
            thread.turn_count
        )
    }

    /// The starts of the items before `cursor`, or of the latest, oldest first.
    pub async fn page(
        &self,
        thread: &Thread,
        cursor: Option<String>,
        limit: u32,
    ) -> Result<String, ToolError> {
        let params = ThreadItemsListParams {
            thread_id: thread.id,
            cursor: cursor.map(ItemCursor::Opaque),
            limit: Some(limit),
            sort_direction: Some(SortDirection::Desc),
            ..Default::default()
        };
        let page = self.client.call(params).await?;
        let start = match page.next_cursor {
            Some(cursor) => format!("[earlier items: read_thread with cursor {cursor}]"),
            None => "[the start of the thread]".to_owned(),
        };
        let items = page.data.iter().rev().map(|entry| recall::glimpse(&entry.item));
        Ok([start].into_iter().chain(items).collect::<Vec<_>>().join("\n\n"))
    }
}
