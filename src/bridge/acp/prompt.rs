//! One turn: a prompt, and one more for each time that the user steers it.
//!
//! ACP cannot add to a running prompt. So that is cancelled, once no tool is at work, and the
//! user's message is the next.

use std::{collections::HashMap, pin::pin};

use agent_client_protocol_schema::v1::*;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::time::{sleep, timeout};

use super::{
    Acp, Freedom, content,
    permission::{self, Grant},
    record::Record,
};
use crate::{
    bridge::{
        failure::Failure,
        process::GRACE,
        turn::{Ending, Turn},
    },
    model::Json,
    protocol::ApprovalDecision,
    wire::peer::{Incoming, PeerError},
};

/// What lasts for one prompt.
#[derive(Default)]
struct Prompting {
    /// The requests for permission that wait for the user, by their ids.
    asked: HashMap<String, (Json, RequestPermissionRequest)>,
    decisions: FuturesUnordered<BoxFuture<'static, (String, ApprovalDecision)>>,
    /// The user's messages since it began.
    steers: Vec<Vec<Json>>,
    is_cancelled: bool,
    /// Whether the user has refused a call, and the rest of the turn with it.
    is_stopped: bool,
}

impl Acp {
    pub(super) async fn converse(
        &mut self,
        mut blocks: Vec<ContentBlock>,
        freedom: Freedom,
        turn: &mut Turn,
    ) -> Result<Ending, Failure> {
        let mut record = Record::new(turn, self.cwd.clone());
        loop {
            let mut prompting = Prompting::default();
            let answer = self.prompt(blocks, freedom, &mut prompting, &mut record).await;
            self.window = record.context.as_ref().map(|context| context.size).or(self.window);
            if record.turn.interrupt.is_cancelled() {
                // A message that was taken and not passed on is one that the session lacks.
                return match prompting.steers.is_empty() {
                    true => answer.map(|_| Ending::Interrupted),
                    false => Err(Failure::refused("the turn was interrupted")),
                };
            }
            if let Err(Failure::Refused(error)) = &answer {
                record.forget_speech_of(&error.message);
            }
            record.end_prompt(answer.as_ref().ok().and_then(|it| it.usage.clone())).await?;
            while let Ok(input) = record.turn.steers.try_recv() {
                prompting.steers.push(input);
            }
            match answer?.stop_reason {
                _ if prompting.is_stopped => return Ok(Ending::Interrupted),
                StopReason::Refusal => return Err(Failure::refused("the model refused to go on")),
                _ if !prompting.steers.is_empty() => {}
                StopReason::Cancelled => return Ok(Ending::Interrupted),
                StopReason::MaxTokens | StopReason::MaxTurnRequests => {
                    return Err(Failure::refused(
                        "it reached its limit for one turn. Tell it to go on",
                    ));
                }
                _ => return Ok(Ending::Completed),
            }
            record.turn.delivered += prompting.steers.len();
            blocks = content::blocks(
                &prompting.steers.concat(),
                &self.can.prompt_capabilities,
                &self.cwd,
            )?;
        }
    }

    async fn prompt(
        &mut self,
        blocks: Vec<ContentBlock>,
        freedom: Freedom,
        prompting: &mut Prompting,
        record: &mut Record<'_>,
    ) -> Result<PromptResponse, Failure> {
        let (peer, interrupt) = (self.process.peer.clone(), record.turn.interrupt.clone());
        let mut answer =
            pin!(peer.call("session/prompt", PromptRequest::new(self.session.clone(), blocks)));
        // It is sent now, so that no cancellation can overtake it.
        let early = answer.as_mut().now_or_never();
        let answer = loop {
            if let Some(answer) = early {
                break answer;
            }
            let is_at_rest = !record.has_open_call() && prompting.asked.is_empty();
            if prompting.is_stopped || is_at_rest && !prompting.steers.is_empty() {
                self.cancel(prompting).await;
            }
            tokio::select! {
                biased;
                () = interrupt.cancelled() => {
                    self.cancel(prompting).await;
                    let wound_down = timeout(GRACE, self.wind_down(answer)).await;
                    break wound_down.map_err(|_| Failure::Silent(GRACE))?;
                }
                Some(message) = self.process.incoming.recv() => {
                    self.hear(message, freedom, prompting, record).await?;
                }
                answer = &mut answer => {
                    // What came just before the answer may have come just after the look above.
                    while let Ok(message) = self.process.incoming.try_recv() {
                        self.hear(message, freedom, prompting, record).await?;
                    }
                    break answer;
                }
                Some(input) = record.turn.steers.recv() => prompting.steers.push(input),
                Some((key, decision)) = prompting.decisions.next() => {
                    self.decide(&key, &decision, prompting, record).await;
                }
                () = sleep(self.process.patience), if is_at_rest || prompting.is_cancelled => {
                    return Err(Failure::Silent(self.process.patience));
                }
            }
        };
        match self.process.outcome(answer).await {
            // Some agents answer a cancellation with an error.
            Err(Failure::Refused(_)) if prompting.is_cancelled => {
                Ok(PromptResponse::new(StopReason::Cancelled))
            }
            answer => Ok(answer?.parse()?),
        }
    }

    async fn cancel(&mut self, prompting: &mut Prompting) {
        if !std::mem::replace(&mut prompting.is_cancelled, true) {
            let cancel = CancelNotification::new(self.session.clone());
            // If the process has ended, so has the prompt.
            let _ = self.process.peer.notify("session/cancel", cancel).await;
        }
        for (id, _) in std::mem::take(&mut prompting.asked).into_values() {
            self.process.answer(&id, permission::response(&[], false)).await;
        }
    }

    /// Waits for the end of a prompt whose turn takes nothing more.
    async fn wind_down(
        &mut self,
        answer: impl Future<Output = Result<Json, PeerError>>,
    ) -> Result<Json, PeerError> {
        let mut answer = pin!(answer);
        loop {
            tokio::select! {
                biased;
                Some(message) = self.process.incoming.recv() => self.process.pass_over(message).await,
                answer = &mut answer => return answer,
            }
        }
    }

    async fn hear(
        &mut self,
        message: Incoming,
        freedom: Freedom,
        prompting: &mut Prompting,
        record: &mut Record<'_>,
    ) -> Result<(), Failure> {
        match message {
            Incoming::Notification { method, params } if method == "session/update" => {
                // A kind of update that is newer than this version is passed over.
                let Some(SessionNotification { session_id, update, .. }) = params.read() else {
                    return Ok(());
                };
                let is_banner = matches!(&update, SessionUpdate::AgentMessageChunk(chunk)
                    if self.banner.take_if(|it| it == content::text(&chunk.content)).is_some());
                if session_id == self.session && !is_banner {
                    record.update(update).await?;
                }
            }
            Incoming::Request { id, method, params } if method == "session/request_permission" => {
                let request: RequestPermissionRequest = params.parse()?;
                record.update_call(request.tool_call.clone(), true).await?;
                let (turn, call) = record.turn_and_call(&request.tool_call.tool_call_id);
                let Some(call) = call.filter(|_| !prompting.is_cancelled) else {
                    self.process.answer(&id, permission::response(&[], false)).await;
                    return Ok(());
                };
                if freedom == Freedom::Everything
                    || permission::is_recall(call)
                    || self.grants.contains(&Grant::of(call))
                {
                    self.process.answer(&id, permission::response(&request.options, true)).await;
                } else {
                    let (key, decision) = (id.to_string(), permission::ask(turn, call, &self.cwd));
                    prompting.asked.insert(key.clone(), (id, request));
                    prompting.decisions.push(decision.map(|decision| (key, decision)).boxed());
                }
            }
            message => self.process.pass_over(message).await,
        }
        Ok(())
    }

    async fn decide(
        &mut self,
        key: &str,
        decision: &ApprovalDecision,
        prompting: &mut Prompting,
        record: &mut Record<'_>,
    ) {
        let Some((id, request)) = prompting.asked.remove(key) else { return };
        let is_allowed = permission::allows(decision);
        if let Some(call) = record.call(&request.tool_call.tool_call_id) {
            call.is_declined = !is_allowed;
            self.grants
                .extend((*decision == ApprovalDecision::AcceptForSession).then(|| Grant::of(call)));
        }
        prompting.is_stopped |= *decision == ApprovalDecision::Cancel;
        self.process.answer(&id, permission::response(&request.options, is_allowed)).await;
    }
}
