//! Deleting one thread, or many.

use crate::{
    model::LATEST_SECOND,
    protocol::*,
    service::{Service, connections::Caller, deletion, error::invalid},
};

pub(crate) async fn thread_delete(
    service: &Service,
    caller: &Caller,
    params: ThreadDeleteParams,
) -> Result<ThreadDeleteResponse> {
    let draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    let seq = deletion::delete(&service.threads, draft, || caller.reply_next()).await?;
    service.sweeper.wake();
    Ok(ThreadDeleteResponse { seq })
}

pub(crate) async fn thread_prune(
    service: &Service,
    caller: &Caller,
    ThreadPruneParams { owner, updated_before, dry_run }: ThreadPruneParams,
) -> Result<ThreadPruneResponse> {
    if owner.is_none() && updated_before.is_none() {
        return Err(invalid("thread/prune needs owner or updatedBefore; it never deletes all"));
    }
    if updated_before.is_some_and(|time| time > LATEST_SECOND) {
        return Err(invalid("updatedBefore is in Unix seconds, and this looks like milliseconds"));
    }
    let pruning = deletion::Pruning { owner: caller.peer().acting_for(owner)?, updated_before };
    let deferral = service.sweeper.defer();
    let deleted = pruning.run(&service.threads, dry_run == Some(true)).await;
    drop(deferral);
    service.sweeper.wake();
    Ok(ThreadPruneResponse { deleted: deleted? })
}
