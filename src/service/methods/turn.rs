//! Starting, steering and interrupting a live turn.

use crate::{
    model::{TurnId, TurnItemsView},
    protocol::*,
    service::{
        Service,
        connections::Caller,
        error::turn_running,
        history::branch_summary,
        thread::{Draft, TurnOwner, changed_settings},
        turns::Prompt,
    },
    store::Change,
};

pub(crate) async fn turn_start(
    service: &Service,
    caller: &Caller,
    params: TurnStartParams,
) -> Result<TurnStartResponse> {
    let prompt = Prompt::new(caller, &params.input, params.client_user_message_id.as_deref())?;
    let loaded = service.threads.load(params.thread_id).await?;
    let mut summary = None;
    if let Some(turn) = &params.before_turn_id
        && loaded.is_guarded()
        && prompt.earlier_turn(&loaded.snapshot().await?).await?.is_none()
    {
        summary = loaded.consult_on_revert(caller, turn, params.expected_seq).await?;
    }
    let mut draft = loaded.edit().await?;
    if let Some(turn) = prompt.earlier_turn(draft.snapshot()).await? {
        return Ok(TurnStartResponse { turn, seq: draft.seq() });
    }
    draft.expect_active(params.expected_seq)?;
    if let Some(turn) = &params.before_turn_id {
        let target = draft.history().before_turn(turn).await?;
        let summary = branch_summary(draft.history(), &target, summary.as_ref()).await?;
        draft.move_head(target, Change::Reverted).await?;
        draft.add_branch_summary(summary).await?;
    }
    if let Some(running) = draft.snapshot().running_turn() {
        if !matches!(draft.thread().owner(), Some(TurnOwner::Agent(_) | TurnOwner::Task(_))) {
            return Err(turn_running(draft.id(), running));
        }
        let turn = draft.snapshot().last_turn_as(TurnItemsView::NotLoaded, false).await?;
        return Ok(TurnStartResponse { turn, seq: prompt.steer(caller, draft).await? });
    }

    draft
        .set_settings(changed_settings(draft.settings(), caller, |settings| {
            params.apply_to(settings)
        })?)
        .await?;
    let (owner, id) =
        (service.broker.choose_owner(draft.snapshot(), caller.peer())?, TurnId::generate());
    draft.open_turn(id.clone(), owner.clone()).await?;
    prompt.append_to(&mut draft).await?;
    let turn = draft.snapshot().last_turn_as(TurnItemsView::NotLoaded, false).await?;
    // Under the lock, so that the owner hears of the turn before any steer or interrupt.
    let dispatch = |draft: &Draft| service.broker.dispatch(draft, &owner, &id, caller, &params);
    let seq = draft.commit_joining(caller, false, dispatch).await?.seq();
    if matches!(&owner, TurnOwner::Agent(agent) if !service.broker.agents.includes(agent.id())) {
        // The agent left while the turn was being stored, too early to be seen as its owner.
        loaded
            .interrupt_if(|| {
                loaded.last_seen().is_some_and(|snapshot| snapshot.running_turn() == Some(&id))
            })
            .await;
    }
    Ok(TurnStartResponse { turn, seq })
}

pub(crate) async fn turn_steer(
    service: &Service,
    caller: &Caller,
    params: TurnSteerParams,
) -> Result<TurnSteerResponse> {
    let prompt = Prompt::new(caller, &params.input, params.client_user_message_id.as_deref())?;
    let draft = service.threads.edit(params.thread_id).await?;
    if let Some(turn) = prompt.earlier_turn(draft.snapshot()).await? {
        return Ok(TurnSteerResponse { turn_id: turn.id, seq: draft.seq() });
    }
    draft.expect(params.expected_seq)?;
    draft.expect_running(&params.expected_turn_id, "steer")?;
    Ok(TurnSteerResponse {
        turn_id: params.expected_turn_id,
        seq: prompt.steer(caller, draft).await?,
    })
}

pub(crate) async fn turn_interrupt(
    service: &Service,
    caller: &Caller,
    params: TurnInterruptParams,
) -> Result<TurnInterruptResponse> {
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    draft.expect_running(&params.turn_id, "interrupt")?;
    draft.interrupt_turn().await?;
    Ok(TurnInterruptResponse { seq: draft.commit_for(caller).await?.seq() })
}
