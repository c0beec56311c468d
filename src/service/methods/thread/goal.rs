//! A thread's goal.

use crate::{
    model::{ThreadGoal, now_ms, seconds},
    protocol::*,
    service::{Service, connections::Caller, error::invalid},
};

pub(crate) async fn thread_goal_set(
    service: &Service,
    caller: &Caller,
    params: ThreadGoalSetParams,
) -> Result<ThreadGoalSetResponse> {
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    let (present, now) = (draft.snapshot().goal().await?, seconds(now_ms()));
    let mut goal = match (params.objective, present) {
        (Some(objective), _) if objective.trim().is_empty() => {
            return Err(invalid("a goal's objective must not be empty"));
        }
        (None, None) => {
            return Err(invalid(format!(
                "thread {} has no goal yet; give an objective",
                draft.id()
            )));
        }
        (None, Some(present)) => present,
        (Some(objective), Some(present)) if objective == present.objective => present,
        (Some(objective), _) => ThreadGoal::new(draft.id(), objective, now),
    };
    goal.status = params.status.unwrap_or(goal.status);
    goal.token_budget = params.token_budget.unwrap_or(goal.token_budget);
    (goal.updated_at, goal.time_used_seconds) =
        (now, (now - goal.created_at).try_into().unwrap_or(0));
    draft.set_goal(Some(&goal)).await?;
    Ok(ThreadGoalSetResponse { goal, seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn thread_goal_get(
    service: &Service,
    _: &Caller,
    params: ThreadGoalGetParams,
) -> Result<ThreadGoalGetResponse> {
    Ok(ThreadGoalGetResponse {
        goal: service.threads.snapshot(params.thread_id).await?.goal().await?,
    })
}

pub(crate) async fn thread_goal_clear(
    service: &Service,
    caller: &Caller,
    params: ThreadGoalClearParams,
) -> Result<ThreadGoalClearResponse> {
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    let cleared = draft.history().read_goal().await?.is_some();
    if cleared {
        draft.set_goal(None).await?;
    }
    Ok(ThreadGoalClearResponse { cleared, seq: draft.commit_for(caller).await?.seq() })
}
