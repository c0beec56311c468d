//! A turn that this server runs itself, as the task that runs it sees it.

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;

use super::{Broker, relay::message_of};
use crate::{
    config::ClientConfig,
    model::{Json, ToolOutput, TurnError, TurnId, TurnStatus},
    protocol::{DynamicToolCallParams, DynamicToolCallResponse, Result, ServerRequest},
    service::{
        error::conflict,
        thread::{Control, Draft, LoadedThread, Question},
    },
};

#[derive(Clone)]
pub(crate) struct RunningTurn {
    pub broker: Arc<Broker>,
    /// Its `stream` relays progress, and its `send` any other notification.
    pub thread: Arc<LoadedThread>,
    pub id: TurnId,
    /// The settings of the connection that started the turn.
    pub client: ClientConfig,
    pub control: Arc<Control>,
}

impl RunningTurn {
    /// Starts a write, unless the turn has been ended or taken over.
    pub async fn edit(&self) -> Result<Draft> {
        let draft = self.thread.edit().await?;
        if self.control.ended.is_cancelled() {
            return Err(conflict(format!("turn {} has ended", self.id)));
        }
        Ok(draft)
    }

    /// Has a subscriber run a tool. An error from the client is a failed call; the turn's end is
    /// an error.
    pub async fn call_tool(&self, call: &DynamicToolCallParams) -> Result<DynamicToolCallResponse> {
        let question = Question {
            id: self.broker.threads.hub.request_id(),
            method: DynamicToolCallParams::METHOD,
            params: Json::of(call),
            turn: Some(self.id.clone()),
            asker: None,
            call: Some(call.call_id.clone()),
            is_mirrored: false,
        };
        let answer = self.broker.ask(&self.thread, question, || ()).await?;
        let answer = answer.map_err(|error| message_of(&error)).and_then(|answer| {
            answer.parse().map_err(|cause| format!("malformed answer: {cause}"))
        });
        Ok(answer.unwrap_or_else(|cause| DynamicToolCallResponse {
            content_items: vec![ToolOutput::text(cause)],
            success: false,
        }))
    }

    /// Runs `work` as a task of the service. It should close the turn, and return soon once
    /// `control.ended` is cancelled. If it leaves the turn open, the turn fails with its error.
    pub fn spawn<F>(self, work: impl FnOnce(Self) -> F)
    where
        F: Future<Output = Result<(), TurnError>> + Send + 'static,
    {
        let (tasks, work) = (self.broker.tasks.clone(), work(self.clone()));
        tasks.spawn(async move {
            let crashed = |_| {
                Err(TurnError {
                    message: "the turn hit an internal error".to_owned(),
                    ..TurnError::default()
                })
            };
            let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(crashed);
            if !self.control.ended.is_cancelled()
                && let Err(error) = self.close(outcome.err()).await
            {
                tracing::warn!(kind = ?error.kind, "cannot close a turn");
                // With no owner left, the turn is interrupted as soon as the store allows.
                self.control.ended.cancel();
            }
        });
    }

    async fn close(&self, error: Option<TurnError>) -> Result<()> {
        let mut draft = self.edit().await?;
        let status = if error.is_some() { TurnStatus::Failed } else { TurnStatus::Completed };
        draft.close_turn(status, error.as_ref()).await?;
        draft.commit().await.map(drop)
    }
}
