//! Answers about whole threads.

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ToolError, session::Visit};
use crate::{
    model::{Period, Thread},
    protocol::*,
    recall,
};

/// How many threads an answer lists.
const LISTED: usize = 8;
const TITLE_CHARACTERS: usize = 80;

#[derive(Deserialize, JsonSchema)]
pub(super) struct FindArgs {
    /// What the thread was about, or its title, tool or short id. Leave it out for the latest threads.
    query: Option<String>,
    /// Only threads that changed this file: its path, or the end of that.
    file: Option<String>,
    #[serde(flatten)]
    when: When,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct When {
    /// From this time on: 2026-03-01, yesterday, or 7d for the last 7 days.
    since: Option<String>,
    /// Up to this time. A day counts whole.
    until: Option<String>,
}

impl When {
    /// In Unix seconds.
    pub fn bounds(self) -> Result<(Option<i64>, Option<i64>), ToolError> {
        let read = |text| given(text).map(|text| text.parse::<Period>()).transpose();
        Ok((read(self.since)?.map(|it| it.start), read(self.until)?.map(|it| it.end)))
    }
}

/// Some models fill in every argument, if only with an empty text.
fn given(argument: Option<String>) -> Option<String> {
    argument.filter(|text| !text.trim().is_empty())
}

/// A thread's id and title.
pub(super) fn name(thread: &Thread) -> String {
    let title = thread.name.as_ref().unwrap_or(&thread.preview).lines().next().unwrap_or_default();
    format!("{} \"{}\"", thread.id, title.chars().take(TITLE_CHARACTERS).collect::<String>())
}

impl Visit<'_> {
    /// The threads in reach that match, each with its best hit, or with no query the latest.
    pub async fn find_threads(&self, args: FindArgs) -> Result<String, ToolError> {
        self.import_folder().await?;
        let ((since, until), cwd) = (args.when.bounds()?, self.reach());
        let (query, file) = (given(args.query), given(args.file));
        let (mut found, mut lines) = (IndexMap::new(), Vec::new());
        if query.is_none() && file.is_none() && since.or(until).is_none() {
            found.extend(self.recent(cwd).await?.into_iter().map(|thread| (thread.id, None)));
        } else {
            let (query, limit) = (query.unwrap_or_default(), Some(LISTED as u32));
            let params =
                ItemSearchParams { query, cwd, limit, ..Default::default() }.extended(|ext| {
                    (ext.since, ext.until, ext.file) = (since, until, file);
                    (ext.per_thread, ext.include_threads) = (Some(1), Some(true));
                });
            let Extended { base, ext } = self.client.call(params).await?;
            lines.extend(ext.corrections.iter().map(recall::describe_correction));
            found.extend(ext.thread_ids.into_iter().take(LISTED / 2).map(|id| (id, None)));
            found.extend(
                base.data.into_iter().zip(ext.data).map(|hit| (hit.0.thread_id, Some(hit))),
            );
        }
        if found.is_empty() {
            return Ok("No thread matches.".to_owned());
        }
        for (id, hit) in found.into_iter().take(LISTED) {
            lines.push(self.describe(&self.read(id).await?, hit));
        }
        Ok(lines.join("\n\n"))
    }

    /// The one folder whose threads are in reach, unless all are.
    pub fn reach(&self) -> Option<String> {
        (!self.settings.all_projects).then(|| self.folder())
    }

    fn describe(&self, thread: &Thread, hit: Option<(ItemSearchHit, ItemSearchHitExt)>) -> String {
        let day = Timestamp::from_second(thread.updated_at).unwrap_or_default().strftime("%F");
        let place = match self.is_session(thread.id) {
            true => ", this session".to_owned(),
            false if thread.cwd == self.folder() => String::new(),
            false => format!(", in {}", thread.cwd),
        };
        let evidence = hit
            .map(|(hit, more)| {
                format!(
                    "\nitemId {}: {}{}",
                    hit.item_id,
                    hit.snippet,
                    recall::describe_prompt(&more)
                )
            })
            .unwrap_or_default();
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
