//! Moving a thread's head, and the shape that this leaves.

use crate::{
    protocol::*,
    service::{
        Service,
        connections::Caller,
        error::invalid,
        history::{Cursor, branch_point_at, branch_summary, branches},
    },
    store::Change,
};

pub(crate) async fn thread_revert(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadRevertParams>,
) -> Result<Extended<ThreadRevertResponse>> {
    let loaded = service.threads.load(params.thread_id).await?;
    let mut draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    let left = draft.history().clone();
    draft.move_head(left.before_turn(&params.before_turn_id).await?, Change::Reverted).await?;
    if ext.keep_pins == Some(true) {
        draft.keep_annotations(&left).await?;
    }
    let (turns_backwards_cursor, items_backwards_cursor) =
        (Cursor::last_turn(draft.snapshot()).await?, Cursor::last_item(draft.snapshot()));
    let snapshot = draft.commit_for(caller).await?;
    let response = ThreadRevertResponse {
        thread: loaded.describe(&snapshot),
        turns_backwards_cursor,
        items_backwards_cursor,
        seq: snapshot.seq(),
    };
    Ok(response.into())
}

pub(crate) async fn thread_checkout(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadCheckoutParams>,
) -> Result<Extended<ThreadCheckoutResponse>> {
    let loaded = service.threads.load(params.thread_id).await?;
    let mut draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    let (item, included) = match (&params.item_id, &params.before_item_id) {
        (Some(item), None) => (item, true),
        (None, Some(item)) => (item, false),
        _ => return Err(invalid("give either itemId or beforeItemId")),
    };
    let (found, branch) =
        draft.snapshot().find_item_anywhere(item, params.turn_id.as_ref()).await?;
    let target = match found.spot.depth {
        // A branch's last item brings the branch back whole, with the pins and goal set after it.
        depth if included && depth == branch.marks.item => branch.clone(),
        depth if included => branch.through_message(depth).await?,
        depth => branch.before_message(depth).await?,
    };
    let left = draft.history().clone();
    let summary = branch_summary(&left, &target, params.branch_summary.as_ref()).await?;
    if target.head() == draft.history().head() {
        draft.interrupt_turn().await?;
    } else {
        // Before an item, calls stay open, for a caller that takes back and appends their results.
        let point = if included { branch.cut_at(target).await? } else { target.into() };
        draft.move_head(point, Change::CheckedOut).await?;
    }
    if ext.keep_pins == Some(true) {
        draft.keep_annotations(&left).await?;
    }
    draft.add_branch_summary(summary).await?;
    let snapshot = draft.commit_for(caller).await?;
    Ok(ThreadCheckoutResponse { thread: loaded.describe(&snapshot), seq: snapshot.seq() }.into())
}

pub(crate) async fn thread_tree(
    service: &Service,
    _: &Caller,
    params: ThreadTreeParams,
) -> Result<ThreadTreeResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    let threads = snapshot.family().await?.into_iter().map(|record| {
        let origin = record.info.forked_from.clone();
        let forked_from_id = origin.as_ref().map(|origin| origin.thread);
        TreeThread {
            thread: service.threads.describe(&record),
            forked_from_id,
            branch_point: origin.and_then(|origin| origin.last_item).map(branch_point_at),
        }
    });
    Ok(ThreadTreeResponse { threads: threads.collect(), branches: branches(&snapshot).await? })
}
