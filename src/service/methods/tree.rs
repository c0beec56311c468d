//! Moving a thread's head, and the shape that this leaves.

use super::{cursor::Cursor, fork::branch_summary};
use crate::{
    context,
    model::{Depth, ItemId, TurnId},
    protocol::*,
    service::{Caller, History, Path, Service, Spot, invalid, preview_of},
    store::{self, Change, Direction, ListScope, Position},
};

impl Service {
    pub(crate) async fn thread_revert(
        &self,
        caller: &Caller,
        params: ThreadRevertParams,
    ) -> Result<ThreadRevertResponse> {
        let live = self.thread(params.thread_id).await?;
        let mut draft = live.edit().await?;
        draft.expect_active(params.expected_seq)?;
        let target = draft.before_turn(&params.before_turn_id).await?;
        draft.move_head(target, Change::Reverted).await?;
        let (turns_backwards_cursor, items_backwards_cursor) =
            (Cursor::last_turn(&draft).await?, Cursor::last_item(&draft));
        let path = draft.commit_for(caller).await?;
        Ok(ThreadRevertResponse {
            thread: live.describe(&path),
            turns_backwards_cursor,
            items_backwards_cursor,
            seq: path.seq(),
        })
    }

    pub(crate) async fn thread_checkout(
        &self,
        caller: &Caller,
        params: ThreadCheckoutParams,
    ) -> Result<ThreadCheckoutResponse> {
        let live = self.thread(params.thread_id).await?;
        let mut draft = live.edit().await?;
        draft.expect_active(params.expected_seq)?;
        let (item, included) = match (&params.item_id, &params.before_item_id) {
            (Some(item), None) => (item, true),
            (None, Some(item)) => (item, false),
            _ => return Err(invalid("give either itemId or beforeItemId")),
        };
        let (found, branch) = draft.find_item_anywhere(item, params.turn_id.as_ref()).await?;
        let target = match found.spot.depth {
            // A branch's last item brings the branch back whole, with the pins and goal set after it.
            depth if included && depth == branch.marks.item => branch,
            depth if included => branch.through_message(depth).await?,
            depth => branch.before_message(depth).await?,
        };
        let summary = branch_summary(&draft, &target, params.branch_summary.as_ref()).await?;
        if target.head() == draft.head() {
            draft.interrupt_turn().await?;
        } else {
            draft.move_head(target, Change::CheckedOut).await?;
        }
        draft.add_branch_summary(summary).await?;
        let path = draft.commit_for(caller).await?;
        Ok(ThreadCheckoutResponse { thread: live.describe(&path), seq: path.seq() })
    }

    pub(crate) async fn thread_tree(
        &self,
        _: &Caller,
        params: ThreadTreeParams,
    ) -> Result<ThreadTreeResponse> {
        let path = self.path(params.thread_id).await?;
        let threads = path.family().await?.into_iter().map(|record| {
            let origin = record.info.forked_from.clone();
            let forked_from_id = origin.as_ref().map(|origin| origin.thread);
            TreeThread {
                thread: self.describe(&record),
                forked_from_id,
                branch_point: origin.and_then(|origin| origin.last_item).map(point),
            }
        });
        Ok(ThreadTreeResponse { threads: threads.collect(), branches: branches(&path).await? })
    }
}

impl Path {
    /// The living threads that share a root with this one, oldest first.
    pub async fn family(&self) -> Result<Vec<store::ThreadRecord>> {
        Ok(store::list_all(&**self.trail.store(), ListScope::Family(self.record.info.family))
            .await?)
    }
}

fn point((turn_id, item_id): (TurnId, ItemId)) -> BranchPoint {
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
async fn branches(path: &Path) -> Result<Vec<TreeBranch>> {
    let mut branches: Vec<(Option<Position>, Branch)> = Vec::new();
    if let Some(base) = path.base().await? {
        let end = path.at(base).await?;
        branches.push((last_item(&end).await?, Branch { end, from: None }));
    }
    for (id, lane, last) in path.trail.store().lanes(path.id()).await? {
        let end = if last < lane.first() { continue } else { path.at(id.at(last)).await? };
        if end.marks.item < lane.first() {
            continue;
        }
        let (from, from_item) = match lane.parent {
            Some(parent) => {
                let from = path.at(parent).await?;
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
    let here = last_item(path).await?;
    if branches.iter().all(|(tip, _)| *tip != here) {
        branches
            .push((here, Branch { end: path.history.clone(), from: Some(path.history.clone()) }));
    }
    let mut described = Vec::new();
    for (tip, branch) in branches {
        described.push(describe(&branch, tip == here).await?);
    }
    Ok(described)
}

async fn last_item(history: &History) -> Result<Option<Position>> {
    Ok(if history.marks.item == 0 {
        None
    } else {
        Some(history.trail.position(history.marks.item).await?)
    })
}

async fn describe(Branch { end, from }: &Branch, active: bool) -> Result<TreeBranch> {
    let (shared, shared_items): (Depth, u64) =
        from.as_ref().map_or((0, 0), |from| (from.depth(), from.marks.item_count));
    let first =
        end.items(Spot::start_of(shared + 1)..=Spot::LAST, Direction::Forward, true).next().await?;
    let (last_turn_id, last_item_id) = end.last_item_id().await?.unzip();
    Ok(TreeBranch {
        branch_point: match from {
            Some(from) => from.last_item_id().await?.map(point),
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
