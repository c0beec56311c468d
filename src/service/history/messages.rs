//! A thread's stored messages in any format, a page at a time.

use super::{
    cursor::Cursor,
    items::Spot,
    pages::{PAGE_BYTES, direction},
    snapshot::ThreadSnapshot,
    steps::TurnIds,
};
use crate::{
    model::{Depth, Format},
    protocol::*,
    provider,
    store::Direction,
};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

impl ThreadSnapshot {
    /// Without `extended`, typed items are only those of the types that Codex has.
    pub async fn messages_page(
        &self,
        params: ThreadMessagesListParams,
        extended: bool,
    ) -> Result<ThreadMessagesListResponse> {
        let format = params.format.unwrap_or_default();
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Asc));
        let limit = params.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE) as usize;
        let depths = match (&params.cursor, direction) {
            (None, _) => 1..=self.history.depth(),
            (Some(cursor), Direction::Forward) => {
                Cursor::item(cursor, self).await?.depth..=self.history.depth()
            }
            (Some(cursor), Direction::Backward) => 1..=Cursor::item(cursor, self).await?.depth,
        };
        let mut page = ThreadMessagesListResponse {
            compacted: self.history.marks.compaction != 0,
            seq: self.seq(),
            ..ThreadMessagesListResponse::default()
        };
        let (mut scan, mut turns, mut bytes) =
            (self.history.ancestry.scan(depths, direction), TurnIds::default(), 0);
        while let Some((depth, entry)) = scan.next().await? {
            let Some(mut step) = self.history.step(depth, &entry, &mut turns).await? else {
                continue;
            };
            if page.data.len() == limit || bytes >= PAGE_BYTES {
                page.next_cursor = Some(self.message_id(depth).await?);
                break;
            }
            if format == Format::Items && !extended {
                step.parts.retain(|part| !part.item().body().is_extended());
            }
            let messages = provider::translate(format, &step);
            bytes += messages.iter().map(|message| message.as_str().len()).sum::<usize>();
            page.data.push(ThreadMessageEntry {
                id: self.message_id(depth).await?,
                item_ids: step.parts.iter().map(|part| part.item().id().clone()).collect(),
                turn_id: step.turn_id,
                messages,
            });
        }
        Ok(page)
    }

    async fn message_id(&self, depth: Depth) -> Result<String> {
        Ok(Cursor::at_item(self.id(), &self.history, Spot::start_of(depth))
            .await?
            .unwrap_or_default())
    }
}
