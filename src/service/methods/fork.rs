//! Forks, and the summary of a branch that is left behind.

use super::{
    open::{opened, own_keys},
    settings::changed,
};
use crate::{
    context,
    model::{BranchSummary, ItemId, ThreadItem},
    protocol::*,
    service::{Caller, Draft, History, NewThread, Notice, Path, Service, conflict, invalid},
    store::ThreadInfo,
};

impl Service {
    pub(crate) async fn thread_fork(
        &self,
        caller: &Caller,
        params: ThreadForkParams,
    ) -> Result<ThreadForkResponse> {
        let source = self.edit(params.thread_id).await?;
        let ephemeral = params.ephemeral == Some(true) || source.live().is_ephemeral();
        let with_turns = params.exclude_turns != Some(true);
        if let Some(id) = self.find_external(params.external_id.as_deref(), ephemeral).await? {
            drop(source);
            let fork = self.edit(id).await?;
            if fork
                .record
                .info
                .forked_from
                .as_ref()
                .is_none_or(|origin| origin.thread != params.thread_id)
            {
                return Err(conflict(format!(
                    "thread {id} already has this externalId, and is no fork of {}",
                    params.thread_id
                )));
            }
            let (thread, settings) = opened(caller, fork, with_turns).await?;
            return Ok(ThreadForkResponse::new(thread, &settings));
        }
        source.expect_active(params.expected_seq)?;

        let base = branch_point(&source, &params).await?;
        let summary = branch_summary(&source, &base, params.branch_summary.as_ref()).await?;
        let settings =
            changed(&base.read_settings().await?, caller, |settings| params.apply_to(settings))?;
        let inherited = &source.record.info;
        let info = ThreadInfo {
            thread_source: params.thread_source,
            project_id: inherited.project_id.clone(),
            git_info: inherited.git_info.clone(),
            ..own_keys(
                caller,
                params.external_id,
                params.metadata.or_else(|| inherited.metadata.clone()),
            )?
        };
        let new = NewThread { info, settings, ephemeral, reason: ThreadStartReason::Fork };
        let mut fork = self.create_fork(&source, base, new).await?;
        fork.add_branch_summary(summary).await?;
        let (thread, settings) = opened(caller, fork, with_turns).await?;
        self.hub.broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
        Ok(ThreadForkResponse::new(thread, &settings))
    }
}

/// What the fork inherits.
async fn branch_point(source: &Path, params: &ThreadForkParams) -> Result<History> {
    match (&params.last_turn_id, &params.before_turn_id, &params.last_item_id) {
        (None, None, None) => Ok(source.history.clone()),
        (Some(turn), None, None) if source.running_turn() == Some(turn) => Err(conflict(format!(
            "turn {turn} is still running; wait for it, or fork at one of its items with lastItemId"
        ))),
        (Some(turn), None, None) => source.through_turn(turn).await,
        (None, Some(turn), None) => source.before_turn(turn).await,
        (turn, None, Some(item)) => {
            let (found, branch) =
                source.find_item_anywhere(item, params.turn_id.as_ref().or(turn.as_ref())).await?;
            branch.through_message(found.spot.depth).await
        }
        _ => Err(invalid(
            "beforeTurnId cannot be combined with lastTurnId or lastItemId; give one branch point",
        )),
    }
}

/// The item that tells of what `left` holds and `kept` does not.
pub(super) async fn branch_summary(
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

impl Draft {
    pub(super) async fn add_branch_summary(&mut self, summary: Option<ThreadItem>) -> Result<()> {
        let Some(summary) = summary else { return Ok(()) };
        let own_turn = self.open_turn_if_none().await?;
        self.append_item(summary).await?;
        self.close_turn_if(own_turn).await
    }
}
