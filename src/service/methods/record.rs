//! Recording: the agent runs its own loop, and writes down what happens.

use std::sync::Arc;

use crate::{
    model::{Format, Json, TurnId, TurnItemsView},
    protocol::*,
    service::{
        Service,
        connections::Caller,
        error::{conflict, invalid},
        history::{Incoming, append_key, final_status, reported_usage},
        thread::{Repeats, TurnOwner},
    },
    store::Lease,
};

pub(crate) async fn turn_record(
    service: &Service,
    caller: &Caller,
    params: TurnRecordParams,
) -> Result<TurnRecordResponse> {
    let (format, status) =
        (params.format.unwrap_or_default(), final_status(params.status, params.error.is_some())?);
    let usage = reported_usage(format, params.usage.as_ref())?;
    let mut draft = service.threads.edit(params.thread_id).await?;
    let batch = Incoming::from_client(params.items, format, draft.settings(), caller.peer())?;
    Incoming::warn_of_missing_format(&batch, params.thread_id, caller.peer());
    let extended = caller.peer().extended_items();

    if let Some(id) = &params.turn_id
        && let Some(opened) = draft.history().find_turn(id).await?
    {
        let span = draft.history().span(opened).await?;
        let turn = draft.history().turn(&span, TurnItemsView::Full, extended).await?;
        if turn.status != status || !draft.history().turn_holds(&span, &batch).await? {
            return Err(conflict(format!(
                "turn {id} is already recorded with other content; give the new turn another id"
            )));
        }
        return Ok(TurnRecordResponse { turn, seq: draft.seq() });
    }
    draft.expect_active(params.expected_seq)?;
    draft.open_turn(params.turn_id.unwrap_or_else(TurnId::generate), TurnOwner::Nobody).await?;
    draft.append(batch, Repeats::AreRetries, None).await?;
    draft.record_usage(usage).await?;
    draft.close_turn(status, params.error.as_ref()).await?;
    let turn = draft.snapshot().last_turn_as(TurnItemsView::Full, extended).await?;
    Ok(TurnRecordResponse { turn, seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn turn_open(
    service: &Service,
    caller: &Caller,
    params: TurnOpenParams,
) -> Result<TurnOpenResponse> {
    let (mut draft, peer) = (service.threads.edit(params.thread_id).await?, caller.peer());
    let (owner, is_theirs) = match params.detached == Some(true) || peer.config().is_stateless {
        true => (TurnOwner::Nobody, draft.record().state.open_turn == Some(Lease::Detached)),
        _ if service.broker.agents.includes(peer.id()) => {
            (TurnOwner::Agent(Arc::clone(peer)), draft.thread().is_owned_by(peer.id()))
        }
        _ => (TurnOwner::Recorder(Arc::clone(peer)), draft.thread().is_owned_by(peer.id())),
    };
    match params.turn_id {
        Some(id) if is_theirs && draft.snapshot().running_turn() == Some(&id) => {}
        Some(id) if draft.snapshot().last_turn.as_ref() == Some(&id) => {
            draft.expect_active(params.expected_seq)?;
            draft.continue_turn(owner).await?;
        }
        Some(id) if draft.history().find_turn(&id).await?.is_some() => {
            return Err(conflict(format!(
                "turn {id} is not the thread's last, so it cannot be continued; open a new turn"
            )));
        }
        id => {
            draft.expect_active(params.expected_seq)?;
            draft.open_turn(id.unwrap_or_else(TurnId::generate), owner).await?;
        }
    }
    let turn = draft.snapshot().last_turn_as(TurnItemsView::NotLoaded, false).await?;
    Ok(TurnOpenResponse { turn, seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn item_append(
    service: &Service,
    caller: &Caller,
    params: ItemAppendParams,
) -> Result<ItemAppendResponse> {
    let format = params.format.unwrap_or_default();
    let usage = reported_usage(format, params.usage.as_ref())?;
    let mut draft = service.threads.edit(params.thread_id).await?;
    let batch = Incoming::from_client(params.items, format, draft.settings(), caller.peer())?;
    Incoming::warn_of_missing_format(&batch, params.thread_id, caller.peer());
    let opened = draft.snapshot().opening_of(&params.turn_id).await?;
    let receipt = params.append_id.map(|id| append_key(&params.turn_id, &id));
    if let Some(item_ids) = draft.history().repeated_append(&batch, opened, receipt).await? {
        return Ok(ItemAppendResponse { item_ids, seq: draft.seq() });
    }
    draft.expect_active(params.expected_seq)?;
    draft.expect_owner(&params.turn_id, caller.peer()).await?;
    let repeats = if receipt.is_some() { Repeats::AreNew } else { Repeats::AreRetries };
    let item_ids = draft.append(batch, repeats, receipt).await?;
    draft.record_usage(usage).await?;
    Ok(ItemAppendResponse { item_ids, seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn turn_close(
    service: &Service,
    caller: &Caller,
    params: TurnCloseParams,
) -> Result<TurnCloseResponse> {
    let status = final_status(params.status, params.error.is_some())?;
    let usage = reported_usage(params.format.unwrap_or_default(), params.usage.as_ref())?;
    let mut draft = service.threads.edit(params.thread_id).await?;
    if let Some(turn) = draft.snapshot().left_turn(&params.turn_id).await?
        && turn.status == status
    {
        return Ok(TurnCloseResponse { turn, seq: draft.seq() });
    }
    let span = draft.history().span(draft.snapshot().opening_of(&params.turn_id).await?).await?;
    if !span.marks.turn_is_open() {
        let turn = draft.history().turn(&span, TurnItemsView::Summary, false).await?;
        if turn.status != status {
            return Err(conflict(format!(
                "turn {} has already ended as {}",
                turn.id,
                Json::of(&turn.status)
            )));
        }
        return Ok(TurnCloseResponse { turn, seq: draft.seq() });
    }
    draft.expect(params.expected_seq)?;
    draft.expect_owner(&params.turn_id, caller.peer()).await?;
    draft.record_usage(usage).await?;
    draft.close_turn(status, params.error.as_ref()).await?;
    let turn = draft.snapshot().last_turn_as(TurnItemsView::Summary, false).await?;
    Ok(TurnCloseResponse { turn, seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn thread_inject_items(
    service: &Service,
    caller: &Caller,
    params: ThreadInjectItemsParams,
) -> Result<ThreadInjectItemsResponse> {
    if params.items.is_empty() {
        return Err(invalid("items must not be empty"));
    }
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect_active(params.expected_seq)?;
    let batch = Incoming::from_client(
        params.items,
        Format::OpenaiResponses,
        draft.settings(),
        caller.peer(),
    )?;
    draft.inject(batch).await?;
    Ok(ThreadInjectItemsResponse { seq: draft.commit_for(caller).await?.seq() })
}
