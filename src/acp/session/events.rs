//! What a session's thread sends: its progress, its changes and its agent's questions. They are
//! shown whoever started the turn, so that any number of windows can follow it.

use agent_client_protocol_schema::v1::{
    ConfigOptionUpdate, SessionInfoUpdate, SessionUpdate, StopReason, ToolCallStatus, UsageUpdate,
};
use serde::Deserialize;

use super::Session;
use crate::{
    acp::{
        content::headline,
        editor::Failure,
        options::Mode,
        permission::Approval,
        transcript::{Voice, key},
    },
    client::{self, Event, RequestId},
    model::{
        FileChange, ItemBody, ItemId, ItemStatus, Seq, ThreadId, ThreadItem, Turn, TurnError,
        TurnId, TurnStatus,
    },
    protocol::*,
};

/// The members that say where an event belongs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    thread_id: Option<ThreadId>,
    seq: Option<Seq>,
}

/// Any notification that adds text to an item.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delta {
    turn_id: TurnId,
    item_id: ItemId,
    #[serde(alias = "message")]
    delta: String,
    #[serde(default, alias = "summaryIndex", alias = "contentIndex")]
    part: u32,
}

impl Session {
    pub(super) async fn hear(&mut self, event: &Event) {
        let Some(Address { thread_id, seq }) = event.params.read() else { return };
        // Some changes go to every connection, and so may come before the subscription as well.
        if thread_id != Some(self.thread) || (seq.is_some() && seq <= self.seq) {
            return;
        }
        self.seq = self.seq.max(seq);
        let heard = match &event.id {
            Some(id) => self.take_question(id, event).await,
            None => self.take_news(event, seq).await,
        };
        if let Err(error) = heard {
            self.transcript.warn(&format!("{} cannot be shown: {error}", event.method));
        }
    }

    async fn take_news(&mut self, event: &Event, seq: Option<Seq>) -> client::Result<()> {
        let (params, transcript) = (&event.params, &mut self.transcript);
        match event.method.as_str() {
            ItemStartedNotification::METHOD => {
                let ItemStartedNotification { turn_id, item, .. } = params.parse()?;
                transcript.start(&turn_id, &item);
            }
            ItemCompletedNotification::METHOD => {
                let ItemCompletedNotification { turn_id, item, .. } = params.parse()?;
                let is_own = matches!(item.body(), ItemBody::UserMessage(said)
                    if self.prompts.iter().any(|it| said.client_id.as_ref() == Some(&it.message)));
                if !is_own {
                    transcript.finish(&turn_id, &item);
                }
            }
            AgentMessageDeltaNotification::METHOD => {
                let Delta { turn_id, item_id, delta, part } = params.parse()?;
                transcript.extend_text(Voice::Agent, &key(&turn_id, &item_id), part, &delta);
            }
            ReasoningSummaryTextDeltaNotification::METHOD
            | ReasoningTextDeltaNotification::METHOD => {
                let Delta { turn_id, item_id, delta, part } = params.parse()?;
                transcript.extend_text(Voice::Thought, &key(&turn_id, &item_id), part, &delta);
            }
            CommandExecutionOutputDeltaNotification::METHOD
            | FileChangeOutputDeltaNotification::METHOD => {
                let Delta { turn_id, item_id, delta, .. } = params.parse()?;
                transcript.extend_output(&key(&turn_id, &item_id), &delta);
            }
            McpToolCallProgressNotification::METHOD => {
                let Delta { turn_id, item_id, delta, .. } = params.parse()?;
                transcript.extend_output(&key(&turn_id, &item_id), &(delta + "\n"));
            }
            FileChangePatchUpdatedNotification::METHOD => {
                let FileChangePatchUpdatedNotification { turn_id, item_id, changes, .. } =
                    params.parse()?;
                let edit = FileChange { changes, status: ItemStatus::InProgress };
                transcript.start(&turn_id, &ThreadItem::new(item_id, edit));
            }
            TurnPlanUpdatedNotification::METHOD => {
                transcript.plan(&params.parse::<TurnPlanUpdatedNotification>()?.plan);
            }
            TurnCompletedNotification::METHOD => {
                let TurnCompletedNotification { turn, .. } = params.parse()?;
                self.end_turn(turn).await;
            }
            ThreadTokenUsageUpdatedNotification::METHOD => {
                let usage = params.parse::<ThreadTokenUsageUpdatedNotification>()?.token_usage;
                if let Some(window) = usage.model_context_window {
                    let update = UsageUpdate::new(usage.last.total_tokens, window);
                    transcript.push(SessionUpdate::UsageUpdate(update));
                }
            }
            ThreadNameUpdatedNotification::METHOD => {
                let name = params.parse::<ThreadNameUpdatedNotification>()?.thread_name;
                let update = SessionInfoUpdate::new().title(name.as_deref().map(headline));
                transcript.push(SessionUpdate::SessionInfoUpdate(update));
            }
            ThreadSettingsUpdatedNotification::METHOD => {
                let settings = params.parse::<ThreadSettingsUpdatedNotification>()?.thread_settings;
                transcript.cwd = settings.cwd.into();
                let mode = Mode::new(&settings.approval_policy, &settings.sandbox_policy);
                if mode != self.mode {
                    self.mode = mode;
                    let update = ConfigOptionUpdate::new(self.options());
                    self.transcript.push(SessionUpdate::ConfigOptionUpdate(update));
                }
            }
            ErrorNotification::METHOD => {
                // The last error comes again, with the turn's end.
                if let ErrorNotification { error, will_retry: true, .. } = params.parse()? {
                    transcript.warn(&format!("Trying again: {}", error.message));
                }
            }
            WarningNotification::METHOD => {
                transcript.warn(&params.parse::<WarningNotification>()?.message);
            }
            ServerRequestResolvedNotification::METHOD => {
                self.withdraw_approval(
                    params.parse::<ServerRequestResolvedNotification>()?.request_id,
                );
            }
            ThreadRevertedNotification::METHOD | ThreadCheckedOutNotification::METHOD
                if seq > self.own_revert =>
            {
                transcript.remark(
                    "The thread was moved to another point, so the agent may no longer know all of \
                     the above. Open the session again to see it as it is.",
                );
            }
            ThreadArchivedNotification::METHOD | ThreadDeletedNotification::METHOD => {
                transcript.remark(&format!(
                    "The thread was {}.",
                    event.method.trim_start_matches("thread/")
                ));
                // Either ends the subscription.
                self.disconnect(Ok(StopReason::Cancelled)).await;
            }
            _ => {}
        }
        Ok(())
    }

    async fn end_turn(&mut self, turn: Turn) {
        self.transcript.end_turn();
        let prompts: Vec<_> =
            self.prompts.extract_if(.., |prompt| prompt.turn == turn.id).collect();
        let outcome = match turn.status {
            TurnStatus::Failed => {
                let unknown = || TurnError { message: "the turn failed".into(), ..<_>::default() };
                Err(Failure::Turn(turn.error.unwrap_or_else(unknown)))
            }
            TurnStatus::Interrupted => Ok(StopReason::Cancelled),
            _ => Ok(StopReason::EndTurn),
        };
        match &outcome {
            Err(failure) if prompts.is_empty() => {
                self.transcript.remark(&format!("The turn failed: {failure}"));
            }
            Ok(StopReason::Cancelled) if !prompts.iter().any(|prompt| prompt.is_cancelled) => {
                self.transcript.warn("The turn was interrupted.");
            }
            _ => {}
        }
        self.answer_prompts(prompts, outcome).await;
    }

    async fn take_question(&mut self, id: &RequestId, event: &Event) -> client::Result<()> {
        let Some(approval) = Approval::of(event, &self.transcript)? else {
            if event.method != <DynamicToolCallParams as ServerRequest>::METHOD {
                self.transcript.remark(
                    "The agent has a question that cannot be put here. Answer it in `threadle ui`, \
                     or stop the turn.",
                );
            }
            // This leaves it to the thread's other subscribers.
            let Some((client, _)) = &self.connection else { return Ok(()) };
            let why = format!("an ACP editor cannot answer {}", event.method);
            return client.decline(id, Error::new(ErrorKind::MethodNotFound, why)).await;
        };
        self.transcript.open_call(approval.card.clone());
        self.flush().await;
        let key = approval.card.tool_call_id.to_string();
        let (editor, thread, request) = (self.editor.clone(), self.thread, id.clone());
        let asking = self.decisions.spawn(async move {
            let decision = approval.ask(&editor, thread).await;
            (request, approval, decision)
        });
        self.approvals.extend(id.number().map(|number| (number, (key, asking))));
        Ok(())
    }

    /// Passes on the user's decision. Where the editor gave none, its own turn must not wait for
    /// ever, and another window's turn is for that window to decide.
    pub(super) async fn decide(
        &mut self,
        id: &RequestId,
        approval: &Approval,
        decision: Option<ApprovalDecision>,
    ) {
        let is_own = self.prompts.iter().any(|prompt| prompt.turn == approval.turn);
        let decision = match decision {
            None => is_own.then_some(ApprovalDecision::Decline),
            Some(ApprovalDecision::Cancel) if !is_own => None,
            decision => decision,
        };
        let is_open = id.number().is_some_and(|number| self.approvals.contains_key(&number));
        if let (true, Some(decision), Some((client, _))) = (is_open, decision, &self.connection) {
            // The loss of the connection is heard of with the next event.
            let _ = client.answer(id, approval.answer(&decision)).await;
        }
    }

    /// The question has been answered, here or elsewhere. The card's new status closes its dialog.
    fn withdraw_approval(&mut self, request: u64) {
        let Some((key, asking)) = self.approvals.remove(&request) else { return };
        asking.abort();
        if let Some(card) = self.transcript.open_card(&key).cloned() {
            self.transcript.open_call(card.status(ToolCallStatus::InProgress));
        }
    }

    pub(super) fn withdraw_approvals(&mut self) {
        self.approvals.clear();
        self.decisions.abort_all();
    }
}
