//! Starting, steering and interrupting a live turn.

use crate::{
    protocol::*,
    service::{Service, connections::Caller, turns::Prompt},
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
    service.broker.start(caller, &loaded, prompt, &params, summary).await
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
