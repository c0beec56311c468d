//! A thread's turns and items, a page at a time.

use super::{
    Annotation, History,
    cursor::Cursor,
    items::{Found, Spot},
    snapshot::ThreadSnapshot,
    turns::Span,
};
use crate::{
    model::{ThreadItem, TurnItemsView},
    protocol::*,
    store::{Direction, ThreadRecord},
};

/// A page ends early once it holds this much. It always holds one element.
pub(super) const PAGE_BYTES: usize = 16 << 20;

const MAX_NEIGHBOURS: u32 = 100;

pub(crate) fn direction(sort: SortDirection) -> Direction {
    match sort {
        SortDirection::Asc => Direction::Forward,
        SortDirection::Desc => Direction::Backward,
    }
}

/// How many of `threads` a page has room for, by their metadata.
pub(crate) fn fitting_a_page(threads: &[ThreadRecord]) -> usize {
    let mut bytes = 0;
    let has_room = |thread: &&ThreadRecord| {
        let size = thread.info.metadata.as_ref().map_or(0, |metadata| metadata.as_str().len());
        bytes += size;
        bytes - size < PAGE_BYTES
    };
    threads.iter().take_while(has_room).count()
}

fn size(item: &ThreadItem) -> usize {
    item.json().as_str().len()
}

/// Without `extended`, only items of the types that Codex has are there to be read.
impl ThreadSnapshot {
    pub async fn turns_page(
        &self,
        params: ThreadTurnsListParams,
        extended: bool,
    ) -> Result<ThreadTurnsListResponse> {
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Desc));
        let view = params.items_view.unwrap_or(TurnItemsView::Summary);
        let mut next = match (&params.cursor, direction) {
            (Some(cursor), _) => Some(self.history.span(Cursor::turn(cursor, self).await?).await?),
            (None, Direction::Backward) => self.history.last_span(),
            (None, Direction::Forward) => {
                self.history.span_beyond(&self.history.span(0).await?, direction).await?
            }
        };
        let cursor_at = async |span: Option<Span>| match span {
            Some(span) => Cursor::at_turn(self, span.opened).await,
            None => Ok(None),
        };
        let backwards_cursor = cursor_at(next).await?;
        let (mut data, mut bytes) = (Vec::new(), 0);
        while let Some(span) =
            next.filter(|_| data.len() < page_size(params.limit) && bytes < PAGE_BYTES)
        {
            let turn = self.history.turn(&span, view, extended).await?;
            bytes += turn.items.iter().map(size).sum::<usize>();
            data.push(turn);
            next = self.history.span_beyond(&span, direction).await?;
        }
        Ok(ThreadTurnsListResponse { data, next_cursor: cursor_at(next).await?, backwards_cursor })
    }

    pub async fn items_page(
        &self,
        params: ThreadItemsListParams,
        extended: bool,
    ) -> Result<ThreadItemsListResponse> {
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Asc));
        let (mut first, mut last) = (Spot::FIRST, Spot::LAST);
        let mut page =
            ThreadItemsListResponse { data: Vec::new(), next_cursor: None, backwards_cursor: None };
        if let Some(turn) = &params.turn_id {
            let Some(opened) = self.history.find_turn(turn).await? else { return Ok(page) };
            (first, last) =
                (Spot::start_of(opened), Spot::end_of(self.history.span(opened).await?.last));
        }
        let (start, branch) = match &params.cursor {
            None => (None, self.history.clone()),
            Some(ItemCursor::Opaque(cursor)) => {
                (Some(Cursor::item(cursor, self).await?), self.history.clone())
            }
            Some(ItemCursor::Anchor(ItemAnchor::Item { item_id, turn_id })) => {
                let (found, branch) = match &params.turn_id {
                    Some(turn) => (
                        self.history
                            .find_item(item_id, Some(turn_id.as_ref().unwrap_or(turn)))
                            .await?,
                        self.history.clone(),
                    ),
                    None => self.find_item_anywhere(item_id, turn_id.as_ref()).await?,
                };
                (Some(found.spot.beyond(direction)), branch)
            }
        };
        match (start, direction) {
            (Some(start), Direction::Forward) => first = first.max(start),
            (Some(start), Direction::Backward) => last = last.min(start),
            (None, _) => {}
        }

        let (mut items, mut bytes) = (branch.items(first..=last, direction, extended), 0);
        while let Some(found) = items.next().await? {
            if page.data.len() >= page_size(params.limit) || bytes >= PAGE_BYTES {
                page.next_cursor = Cursor::at_item(self.id(), &branch, found.spot).await?;
                break;
            }
            if page.data.is_empty() {
                page.backwards_cursor = Cursor::at_item(self.id(), &branch, found.spot).await?;
            }
            bytes += size(&found.item);
            page.data.push(entry(&branch, found).await?);
        }
        Ok(page)
    }

    /// An item on any branch, with its neighbours.
    pub async fn read_item(
        &self,
        params: ItemReadParams,
        extended: bool,
    ) -> Result<ItemReadResponse> {
        let (found, branch) = self.find_referred(&params.item_id, params.turn_id.as_ref()).await?;
        if found.item.body().is_extended() && !extended {
            let message = format!(
                "item {} is of a type that needs capabilities.extendedItems: true",
                params.item_id
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let mut before =
            neighbours(&branch, found.spot, Direction::Backward, params.before, extended).await?;
        before.reverse();
        let after =
            neighbours(&branch, found.spot, Direction::Forward, params.after, extended).await?;
        let Annotation { pinned, label } =
            branch.annotation(found.spot.depth, found.item.id()).await?;
        Ok(ItemReadResponse {
            item: found.item,
            turn_id: found.turn_id,
            before,
            after,
            on_path: branch.head() == self.history.head(),
            pinned: pinned.then_some(true),
            label,
        })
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

/// Up to `count` items past `spot`, nearest first.
async fn neighbours(
    branch: &History,
    spot: Spot,
    direction: Direction,
    count: Option<u32>,
    extended: bool,
) -> Result<Vec<ThreadItem>> {
    let spots = match direction {
        Direction::Forward => spot.beyond(direction)..=Spot::LAST,
        Direction::Backward => Spot::FIRST..=spot.beyond(direction),
    };
    let (mut items, mut found, mut bytes) =
        (branch.items(spots, direction, extended), Vec::new(), 0);
    while found.len() < count.unwrap_or(0).min(MAX_NEIGHBOURS) as usize && bytes < PAGE_BYTES {
        let Some(next) = items.next().await? else { break };
        bytes += size(&next.item);
        found.push(next.item);
    }
    Ok(found)
}
