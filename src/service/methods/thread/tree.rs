//! Moving a thread's head, and the shape that this leaves.

use crate::{
    protocol::*,
    service::{
        Service,
        connections::Caller,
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
    let summary =
        loaded.consult_on_revert(caller, &params.before_turn_id, params.expected_seq).await?;
    let mut draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    let left = draft.history().clone();
    draft.move_head(left.before_turn(&params.before_turn_id).await?, Change::Reverted).await?;
    if ext.keep_pins == Some(true) {
        draft.keep_annotations(&left).await?;
    }
    let summary = branch_summary(&left, draft.history(), summary.as_ref()).await?;
    draft.add_branch_summary(summary).await?;
    let (turns_backwards_cursor, items_backwards_cursor) =
        (Cursor::last_turn(draft.snapshot()).await?, Cursor::last_item(draft.snapshot()));
    let snapshot = draft.commit_for(caller).await?;
    let response = ThreadRevertResponse {
        thread: loaded.describe(&snapshot),
        turns_backwards_cursor,
        items_backwards_cursor,
        seq: snapshot.seq(),
    };
    Ok(response.owned_by(loaded.owner()))
}

pub(crate) async fn thread_checkout(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadCheckoutParams>,
) -> Result<Extended<ThreadCheckoutResponse>> {
    let loaded = service.threads.load(params.thread_id).await?;
    let mut summary = params.branch_summary.clone();
    if let Some(from) = loaded.snapshot_for_guards(params.expected_seq).await? {
        let target = from.checkout_point(&params, ext.before_message_id.as_deref()).await?.history;
        summary = loaded
            .consult_on_branch(caller, ThreadOperation::Checkout, &from, &target, summary)
            .await?;
    }
    let mut draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    let point = draft.snapshot().checkout_point(&params, ext.before_message_id.as_deref()).await?;
    let left = draft.history().clone();
    let summary = branch_summary(&left, &point.history, summary.as_ref()).await?;
    if point.history.head() == draft.history().head() {
        draft.interrupt_turn().await?;
    } else {
        draft.move_head(point, Change::CheckedOut).await?;
    }
    if ext.keep_pins == Some(true) {
        draft.keep_annotations(&left).await?;
    }
    draft.add_branch_summary(summary).await?;
    let snapshot = draft.commit_for(caller).await?;
    Ok(ThreadCheckoutResponse { thread: loaded.describe(&snapshot), seq: snapshot.seq() }
        .owned_by(loaded.owner()))
}

pub(crate) async fn thread_tree(
    service: &Service,
    _: &Caller,
    Extended { base: params, ext }: Extended<ThreadTreeParams>,
) -> Result<Extended<ThreadTreeResponse>> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    let family =
        if ext.exclude_threads == Some(true) { Vec::new() } else { snapshot.family().await? };
    let threads = family.into_iter().map(|record| {
        let origin = record.info.forked_from.clone();
        let forked_from_id = origin.as_ref().map(|origin| origin.thread);
        TreeThread {
            thread: service.threads.describe(&record).base,
            forked_from_id,
            branch_point: origin.and_then(|origin| origin.last_item).map(branch_point_at),
        }
        .owned_by(record.info.owner.as_deref())
    });
    let branches = branches(&snapshot).await?;
    Ok(ThreadTreeResponse { threads: Vec::new(), branches }.listing(threads))
}
