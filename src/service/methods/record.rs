//! Recording: the agent runs its own loop, and writes down what happens.

use std::sync::Arc;

use crate::{
    model::{Depth, Format, Json, TokenUsage, Turn, TurnId, TurnItemsView, TurnStatus},
    protocol::*,
    provider,
    service::{
        Caller, Draft, Incoming, Owner, Path, Repeats, Service, append_key, conflict, invalid,
    },
    store::Lease,
};

impl Service {
    pub(crate) async fn turn_record(
        &self,
        caller: &Caller,
        params: TurnRecordParams,
    ) -> Result<TurnRecordResponse> {
        let (format, status) = (
            params.format.unwrap_or_default(),
            final_status(params.status, params.error.is_some())?,
        );
        let usage = usage(format, params.usage.as_ref())?;
        let mut draft = self.edit(params.thread_id).await?;
        let batch = Incoming::from_client(params.items, format, &draft.settings, caller.peer())?;
        let extended = caller.peer().extended_items();

        if let Some(id) = &params.turn_id
            && let Some(opened) = draft.find_turn(id).await?
        {
            let span = draft.span(opened).await?;
            let turn = draft.turn(&span, TurnItemsView::Full, extended).await?;
            if turn.status != status || !draft.turn_holds(&span, &batch).await? {
                return Err(conflict(format!(
                    "turn {id} is already recorded with other content; give the new turn another id"
                )));
            }
            return Ok(TurnRecordResponse { turn, seq: draft.seq() });
        }
        draft.expect_active(params.expected_seq)?;
        draft.open_turn(params.turn_id.unwrap_or_else(TurnId::generate), Owner::Nobody).await?;
        draft.append(batch, Repeats::AreRetries, None).await?;
        record_usage(&mut draft, usage).await?;
        draft.close_turn(status, params.error.as_ref()).await?;
        let turn = draft.last_turn_as(TurnItemsView::Full, extended).await?;
        Ok(TurnRecordResponse { turn, seq: draft.commit_for(caller).await?.seq() })
    }

    pub(crate) async fn turn_open(
        &self,
        caller: &Caller,
        params: TurnOpenParams,
    ) -> Result<TurnOpenResponse> {
        let (mut draft, peer) = (self.edit(params.thread_id).await?, caller.peer());
        let (owner, is_theirs) = match params.detached {
            Some(true) => (Owner::Nobody, draft.record.state.open_turn == Some(Lease::Detached)),
            _ if self.agents.includes(peer.id()) => {
                (Owner::Agent(Arc::clone(peer)), draft.live().is_owned_by(peer.id()))
            }
            _ => (Owner::Recorder(Arc::clone(peer)), draft.live().is_owned_by(peer.id())),
        };
        match params.turn_id {
            Some(id) if is_theirs && draft.running_turn() == Some(&id) => {}
            Some(id) if draft.last_turn.as_ref() == Some(&id) => {
                draft.expect_active(params.expected_seq)?;
                draft.continue_turn(owner).await?;
            }
            Some(id) if draft.find_turn(&id).await?.is_some() => {
                return Err(conflict(format!(
                    "turn {id} is not the thread's last, so it cannot be continued; open a new turn"
                )));
            }
            id => {
                draft.expect_active(params.expected_seq)?;
                draft.open_turn(id.unwrap_or_else(TurnId::generate), owner).await?;
            }
        }
        let turn = draft.last_turn_as(TurnItemsView::NotLoaded, false).await?;
        Ok(TurnOpenResponse { turn, seq: draft.commit_for(caller).await?.seq() })
    }

    pub(crate) async fn item_append(
        &self,
        caller: &Caller,
        params: ItemAppendParams,
    ) -> Result<ItemAppendResponse> {
        let format = params.format.unwrap_or_default();
        let usage = usage(format, params.usage.as_ref())?;
        let mut draft = self.edit(params.thread_id).await?;
        let batch = Incoming::from_client(params.items, format, &draft.settings, caller.peer())?;
        let opened = draft.opening_of(&params.turn_id).await?;
        let receipt = params.append_id.map(|id| append_key(&params.turn_id, &id));
        if let Some(item_ids) = draft.repeated_append(&batch, opened, receipt).await? {
            return Ok(ItemAppendResponse { item_ids, seq: draft.seq() });
        }
        draft.expect_active(params.expected_seq)?;
        draft.expect_owner(&params.turn_id, caller.peer())?;
        let repeats = if receipt.is_some() { Repeats::AreNew } else { Repeats::AreRetries };
        let item_ids = draft.append(batch, repeats, receipt).await?;
        record_usage(&mut draft, usage).await?;
        Ok(ItemAppendResponse { item_ids, seq: draft.commit_for(caller).await?.seq() })
    }

    pub(crate) async fn turn_close(
        &self,
        caller: &Caller,
        params: TurnCloseParams,
    ) -> Result<TurnCloseResponse> {
        let status = final_status(params.status, params.error.is_some())?;
        let usage = usage(params.format.unwrap_or_default(), params.usage.as_ref())?;
        let mut draft = self.edit(params.thread_id).await?;
        let span = draft.span(draft.opening_of(&params.turn_id).await?).await?;
        if !span.marks.turn_is_open() {
            let turn = draft.turn(&span, TurnItemsView::Summary, false).await?;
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
        draft.expect_owner(&params.turn_id, caller.peer())?;
        record_usage(&mut draft, usage).await?;
        draft.close_turn(status, params.error.as_ref()).await?;
        let turn = draft.last_turn_as(TurnItemsView::Summary, false).await?;
        Ok(TurnCloseResponse { turn, seq: draft.commit_for(caller).await?.seq() })
    }

    pub(crate) async fn thread_inject_items(
        &self,
        caller: &Caller,
        params: ThreadInjectItemsParams,
    ) -> Result<ThreadInjectItemsResponse> {
        if params.items.is_empty() {
            return Err(invalid("items must not be empty"));
        }
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect_active(params.expected_seq)?;
        let batch = Incoming::from_client(
            params.items,
            Format::OpenaiResponses,
            &draft.settings,
            caller.peer(),
        )?;
        draft.inject(batch).await?;
        Ok(ThreadInjectItemsResponse { seq: draft.commit_for(caller).await?.seq() })
    }
}

impl Path {
    /// Where a turn of the path was opened.
    pub(super) async fn opening_of(&self, id: &TurnId) -> Result<Depth> {
        if self.last_turn.as_ref() == Some(id) {
            Ok(self.marks.turn)
        } else {
            self.require_turn(id).await
        }
    }

    /// The latest turn, for a caller that knows there is one.
    pub(super) async fn last_turn_as(&self, view: TurnItemsView, extended: bool) -> Result<Turn> {
        self.turn(&self.span(self.marks.turn).await?, view, extended).await
    }
}

fn final_status(status: Option<TurnStatus>, has_error: bool) -> Result<TurnStatus> {
    match status {
        Some(TurnStatus::InProgress) => Err(invalid(
            "status: a turn cannot end as inProgress; turn/open starts one that stays open",
        )),
        Some(status) => Ok(status),
        None if has_error => Ok(TurnStatus::Failed),
        None => Ok(TurnStatus::Completed),
    }
}

fn usage(format: Format, usage: Option<&Json>) -> Result<Option<TokenUsage>> {
    usage
        .map(|usage| {
            provider::usage(format, usage).map_err(|cause| invalid(format!("usage: {cause}")))
        })
        .transpose()
}

async fn record_usage(draft: &mut Draft, usage: Option<TokenUsage>) -> Result<()> {
    match usage {
        Some(usage) => draft.record_usage(usage).await,
        None => Ok(()),
    }
}
