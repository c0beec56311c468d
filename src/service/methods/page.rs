//! A thread's turns and items, a page at a time.

use super::cursor::Cursor;
use crate::{
    model::{ThreadItem, TurnItemsView},
    protocol::*,
    service::{Caller, Found, History, Service, Span, Spot},
    store::Direction,
};

/// A page ends early once it holds this much. It always holds one element.
pub(super) const PAGE_BYTES: usize = 16 << 20;

pub(super) fn direction(sort: SortDirection) -> Direction {
    match sort {
        SortDirection::Asc => Direction::Forward,
        SortDirection::Desc => Direction::Backward,
    }
}

pub(super) fn size(item: &ThreadItem) -> usize {
    item.json().as_str().len()
}

impl Service {
    pub(crate) async fn thread_turns_list(
        &self,
        caller: &Caller,
        params: ThreadTurnsListParams,
    ) -> Result<ThreadTurnsListResponse> {
        let path = self.path(params.thread_id).await?;
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Desc));
        let view = params.items_view.unwrap_or(TurnItemsView::Summary);
        let mut next = match (&params.cursor, direction) {
            (Some(cursor), _) => Some(path.span(Cursor::turn(cursor, &path).await?).await?),
            (None, Direction::Backward) => path.last_span(),
            (None, Direction::Forward) => path.span_beyond(&path.span(0).await?, direction).await?,
        };
        let cursor_at = async |span: Option<Span>| match span {
            Some(span) => Cursor::at_turn(&path, span.opened).await,
            None => Ok(None),
        };
        let backwards_cursor = cursor_at(next).await?;
        let (mut data, mut bytes) = (Vec::new(), 0);
        while let Some(span) =
            next.filter(|_| data.len() < page_size(params.limit) && bytes < PAGE_BYTES)
        {
            let turn = path.turn(&span, view, caller.peer().extended_items()).await?;
            bytes += turn.items.iter().map(size).sum::<usize>();
            data.push(turn);
            next = path.span_beyond(&span, direction).await?;
        }
        Ok(ThreadTurnsListResponse { data, next_cursor: cursor_at(next).await?, backwards_cursor })
    }

    pub(crate) async fn thread_items_list(
        &self,
        caller: &Caller,
        params: ThreadItemsListParams,
    ) -> Result<ThreadItemsListResponse> {
        let path = self.path(params.thread_id).await?;
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Asc));
        let (mut first, mut last) = (Spot::FIRST, Spot::LAST);
        let mut page =
            ThreadItemsListResponse { data: Vec::new(), next_cursor: None, backwards_cursor: None };
        if let Some(turn) = &params.turn_id {
            let Some(opened) = path.find_turn(turn).await? else { return Ok(page) };
            (first, last) = (Spot::start_of(opened), Spot::end_of(path.span(opened).await?.last));
        }
        let (start, branch) = match &params.cursor {
            None => (None, path.history.clone()),
            Some(ItemCursor::Opaque(cursor)) => {
                (Some(Cursor::item(cursor, &path).await?), path.history.clone())
            }
            Some(ItemCursor::Anchor(ItemAnchor::Item { item_id, turn_id })) => {
                let (found, branch) = match &params.turn_id {
                    Some(turn) => (
                        path.find_item(item_id, Some(turn_id.as_ref().unwrap_or(turn))).await?,
                        path.history.clone(),
                    ),
                    None => path.find_item_anywhere(item_id, turn_id.as_ref()).await?,
                };
                (Some(found.spot.beyond(direction)), branch)
            }
        };
        match (start, direction) {
            (Some(start), Direction::Forward) => first = first.max(start),
            (Some(start), Direction::Backward) => last = last.min(start),
            (None, _) => {}
        }

        let (mut items, mut bytes) =
            (branch.items(first..=last, direction, caller.peer().extended_items()), 0);
        while let Some(found) = items.next().await? {
            if page.data.len() >= page_size(params.limit) || bytes >= PAGE_BYTES {
                page.next_cursor = Cursor::at_item(path.id(), &branch, found.spot).await?;
                break;
            }
            if page.data.is_empty() {
                page.backwards_cursor = Cursor::at_item(path.id(), &branch, found.spot).await?;
            }
            bytes += size(&found.item);
            page.data.push(entry(&branch, found).await?);
        }
        Ok(page)
    }
}

async fn entry(branch: &History, found: Found) -> Result<ThreadItemEntry> {
    let annotation = branch.annotation(found.spot.depth, found.item.id()).await?;
    Ok(ThreadItemEntry {
        turn_id: found.turn_id,
        item: found.item,
        started_at_ms: Some(found.started_at_ms),
        completed_at_ms: found.completed_at_ms,
        pinned: annotation.pinned.then_some(true),
        label: annotation.label,
    })
}
