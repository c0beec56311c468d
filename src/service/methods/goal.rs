//! A thread's goal.

use crate::{
    model::{ThreadGoal, now_ms, seconds},
    protocol::*,
    service::{Caller, Service, invalid},
};

impl Service {
    pub(crate) async fn thread_goal_set(
        &self,
        caller: &Caller,
        params: ThreadGoalSetParams,
    ) -> Result<ThreadGoalSetResponse> {
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        let (present, now) = (draft.goal().await?, seconds(now_ms()));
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
        &self,
        _: &Caller,
        params: ThreadGoalGetParams,
    ) -> Result<ThreadGoalGetResponse> {
        Ok(ThreadGoalGetResponse { goal: self.path(params.thread_id).await?.goal().await? })
    }

    pub(crate) async fn thread_goal_clear(
        &self,
        caller: &Caller,
        params: ThreadGoalClearParams,
    ) -> Result<ThreadGoalClearResponse> {
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        let cleared = draft.read_goal().await?.is_some();
        if cleared {
            draft.set_goal(None).await?;
        }
        Ok(ThreadGoalClearResponse { cleared, seq: draft.commit_for(caller).await?.seq() })
    }
}
