//! A thread's branches, and the summary of one that is left behind.

use super::{
    History,
    items::Spot,
    snapshot::{ThreadSnapshot, preview_of},
};
use crate::{
    context,
    model::{BranchSummary, Depth, ItemId, ThreadItem, TurnId},
    protocol::{BranchPoint, BranchSummaryRequest, Result, TreeBranch},
    service::error::invalid,
    store::{Direction, Position},
};

pub(crate) fn branch_point_at((turn_id, item_id): (TurnId, ItemId)) -> BranchPoint {
    BranchPoint { turn_id, item_id }
}

/// A run of items that the thread has been at the end of.
struct Branch {
    end: History,
    /// Where it left an older branch.
    from: Option<History>,
}

/// The thread's branches, oldest first. A branch is known by its last item, so one that was picked
/// up again at its end stays one branch.
pub(crate) async fn branches(snapshot: &ThreadSnapshot) -> Result<Vec<TreeBranch>> {
    let mut branches: Vec<(Option<Position>, Branch)> = Vec::new();
    if let Some(base) = snapshot.base().await? {
        let end = snapshot.history.at(base).await?;
        branches.push((last_item(&end).await?, Branch { end, from: None }));
    }
    for (id, lane, last) in snapshot.history.ancestry.store().lanes(snapshot.id()).await? {
        let end =
            if last < lane.first() { continue } else { snapshot.history.at(id.at(last)).await? };
        if end.marks.item < lane.first() {
            continue;
        }
        let (from, from_item) = match lane.parent {
            Some(parent) => {
                let from = snapshot.history.at(parent).await?;
                let item = last_item(&from).await?;
                (Some(from), item)
            }
            None => (None, None),
        };
        let tip = last_item(&end).await?;
        match branches.iter_mut().find(|(its, _)| *its == from_item) {
            Some((its, continued)) => (*its, continued.end) = (tip, end),
            None => branches.push((tip, Branch { end, from })),
        }
    }
    let here = last_item(&snapshot.history).await?;
    if branches.iter().all(|(tip, _)| *tip != here) {
        branches.push((
            here,
            Branch { end: snapshot.history.clone(), from: Some(snapshot.history.clone()) },
        ));
    }
    let mut described = Vec::new();
    for (tip, branch) in branches {
        described.push(describe_branch(&branch, tip == here).await?);
    }
    Ok(described)
}

async fn last_item(history: &History) -> Result<Option<Position>> {
    Ok(if history.marks.item == 0 {
        None
    } else {
        Some(history.ancestry.position(history.marks.item).await?)
    })
}

async fn describe_branch(Branch { end, from }: &Branch, active: bool) -> Result<TreeBranch> {
    let (shared, shared_items): (Depth, u64) =
        from.as_ref().map_or((0, 0), |from| (from.depth(), from.marks.item_count));
    let first =
        end.items(Spot::start_of(shared + 1)..=Spot::LAST, Direction::Forward, true).next().await?;
    let (last_turn_id, last_item_id) = end.last_item_id().await?.unzip();
    Ok(TreeBranch {
        branch_point: match from {
            Some(from) => from.last_item_id().await?.map(branch_point_at),
            None => None,
        },
        last_turn_id,
        last_item_id,
        preview: first
            .map(|found| preview_of(&context::item_text(&found.item)))
            .unwrap_or_default(),
        item_count: end.marks.item_count - shared_items,
        active,
    })
}

/// The item that tells of what `left` holds and `kept` does not.
pub(crate) async fn branch_summary(
    left: &History,
    kept: &History,
    request: Option<&BranchSummaryRequest>,
) -> Result<Option<ThreadItem>> {
    let summary = match request {
        None | Some(BranchSummaryRequest::Generate(false)) => return Ok(None),
        Some(BranchSummaryRequest::Text(text)) if text.trim().is_empty() => {
            return Err(invalid("branchSummary must not be empty"));
        }
        Some(BranchSummaryRequest::Text(text)) => text.clone(),
        Some(BranchSummaryRequest::Generate(true)) => {
            let steps = left.steps(left.shared_depth(kept).await? + 1..=left.depth()).await?;
            if steps.is_empty() {
                return Ok(None);
            }
            context::branch_summary(&steps)
        }
    };
    let (_, from_item_id) = left
        .last_item_id()
        .await?
        .ok_or_else(|| invalid("branchSummary: the thread has no items to sum up"))?;
    Ok(Some(ThreadItem::new(ItemId::generate(), BranchSummary { summary, from_item_id })))
}
