//! Reading and annotating one item.

use super::page::{PAGE_BYTES, size};
use crate::{
    model::ThreadItem,
    protocol::*,
    service::{Annotation, Caller, History, Service, Spot, invalid},
    store::Direction,
};

const MAX_NEIGHBOURS: u32 = 100;
const MAX_LABEL_BYTES: usize = 4096;

impl Service {
    pub(crate) async fn item_read(
        &self,
        caller: &Caller,
        params: ItemReadParams,
    ) -> Result<ItemReadResponse> {
        self.read_item(params, caller.peer().extended_items()).await
    }

    /// Without `extended`, only items of the types that Codex has are there to be read.
    pub(in crate::service) async fn read_item(
        &self,
        params: ItemReadParams,
        extended: bool,
    ) -> Result<ItemReadResponse> {
        let path = self.path(params.thread_id).await?;
        let (found, branch) =
            path.find_item_anywhere(&params.item_id, params.turn_id.as_ref()).await?;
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
            branch.annotation(found.spot.depth, &params.item_id).await?;
        Ok(ItemReadResponse {
            item: found.item,
            turn_id: found.turn_id,
            before,
            after,
            on_path: branch.head() == path.head(),
            pinned: pinned.then_some(true),
            label,
        })
    }

    pub(crate) async fn item_annotate(
        &self,
        caller: &Caller,
        params: ItemAnnotateParams,
    ) -> Result<ItemAnnotateResponse> {
        if params.pinned.is_none() && params.label.is_none() {
            return Err(invalid("give pinned, label or both"));
        }
        if params.label.iter().flatten().any(|label| label.len() > MAX_LABEL_BYTES) {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("a label takes up to {MAX_LABEL_BYTES} bytes"),
            ));
        }
        let mut draft = self.edit(params.thread_id).await?;
        let (found, branch) =
            draft.find_item_anywhere(&params.item_id, params.turn_id.as_ref()).await?;
        if branch.head() != draft.head() {
            return Err(invalid(format!(
                "item {} is on a branch that the thread has left; check it out first",
                params.item_id
            )));
        }
        let present = draft.annotation(found.spot.depth, &params.item_id).await?;
        let annotation = Annotation {
            pinned: params.pinned.unwrap_or(present.pinned),
            label: params
                .label
                .unwrap_or_else(|| present.label.clone())
                .filter(|label| !label.is_empty()),
        };
        if annotation != present {
            draft.expect(params.expected_seq)?;
            draft.annotate(found.spot.depth, &params.item_id, &annotation).await?;
        }
        Ok(ItemAnnotateResponse { seq: draft.commit_for(caller).await?.seq() })
    }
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
