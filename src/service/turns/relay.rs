//! What passes between a turn's owner and its subscribers: progress, questions and their answers.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serde::Deserialize;

use super::{Broker, answered};
use crate::{
    model::{Json, JsonObject, ThreadId, TurnError, TurnId, TurnStatus, now_ms},
    protocol::{Error, ErrorKind, Result, ServerRequest, ToolRequestUserInputParams},
    service::{
        connections::{Answer, Caller, Peer, PeerId},
        error::conflict,
        thread::{LoadedThread, Question},
    },
};

/// The server's requests whose answers matter, by id.
#[derive(Default)]
pub(super) struct Awaited(Mutex<HashMap<u64, Awaiting>>);

#[derive(Clone)]
pub(super) enum Awaiting {
    Question(ThreadId),
    Run { thread: ThreadId, turn: TurnId, agent: PeerId },
}

impl Awaited {
    pub fn insert(&self, id: u64, awaiting: Awaiting) {
        self.0.lock().insert(id, awaiting);
    }

    /// The thread in which this question is open.
    pub fn thread_of(&self, question: u64) -> Option<ThreadId> {
        match self.0.lock().get(&question)? {
            Awaiting::Question(thread) => Some(*thread),
            Awaiting::Run { .. } => None,
        }
    }

    pub fn forget_agent(&self, peer: PeerId) {
        self.0.lock().retain(
            |_, awaiting| !matches!(awaiting, Awaiting::Run { agent, .. } if *agent == peer),
        );
    }
}

/// Withdraws a question when its asker stops waiting, for whatever reason.
struct Asking<'a> {
    broker: &'a Broker,
    loaded: &'a LoadedThread,
    id: u64,
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.broker.awaited.0.lock().remove(&self.id);
        self.loaded.settle_request(self.id, None);
    }
}

impl Broker {
    /// Puts an owner's request to the thread's other subscribers, and gives the first answer.
    pub async fn relay(&self, caller: &Caller, method: &'static str, params: Json) -> Result<Json> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Target {
            thread_id: ThreadId,
            turn_id: Option<TurnId>,
        }
        let Target { thread_id, turn_id } = params.parse()?;
        let (loaded, peer) = (self.threads.load(thread_id).await?, caller.peer());
        let (id, params) = (self.threads.hub.request_id(), with_required_members(method, &params)?);
        let question = Question {
            id,
            method,
            params: params.clone(),
            turn: turn_id,
            asker: Some(peer.id()),
            call: None,
            is_mirrored: false,
        };
        let answer = tokio::select! {
            biased;
            answer = self.ask(&loaded, question, || caller.step_aside()) => answer?.map_err(|error| {
                Error::new(ErrorKind::InvalidRequest, format!("the client refused {method}: {}", message_of(&error)))
            }),
            () = peer.closed() => Err(conflict("the connection closed before anyone answered")),
        }?;
        // The agent gets its answer even if it cannot be kept.
        if method == <ToolRequestUserInputParams as ServerRequest>::METHOD
            && let Err(error) = answered::keep(&loaded, &params, &answer).await
        {
            tracing::warn!(thread = %thread_id, kind = ?error.kind, "cannot store an answer");
        }
        Ok(answer)
    }

    /// Asks, calls `asked` once the question is out, and waits for the answer.
    pub(super) async fn ask(
        &self,
        loaded: &LoadedThread,
        question: Question,
        asked: impl FnOnce(),
    ) -> Result<Answer> {
        let asking = Asking { broker: self, loaded, id: question.id };
        self.awaited.insert(asking.id, Awaiting::Question(loaded.id()));
        let answer = loaded.ask(question)?;
        asked();
        answer.await.map_err(|_| conflict("the turn ended before anyone answered"))
    }

    /// Stops waiting for the answers to `turn/run` whose turns have ended without one. Gives how
    /// many requests are still awaited.
    pub fn forget_ended_runs(&self) -> usize {
        let mut awaited = self.awaited.0.lock();
        awaited.retain(|_, awaiting| match awaiting {
            Awaiting::Question(_) => true,
            Awaiting::Run { thread, turn, .. } => {
                let snapshot =
                    self.threads.in_memory(*thread).and_then(|thread| thread.last_seen());
                snapshot.is_some_and(|snapshot| snapshot.running_turn() == Some(turn))
            }
        });
        awaited.len()
    }

    /// Takes a client's answer to a request from the server.
    pub fn take_answer(self: &Arc<Self>, peer: &Arc<Peer>, id: u64, answer: Answer) {
        let awaiting = self.awaited.0.lock().get(&id).cloned();
        match awaiting {
            Some(Awaiting::Question(thread)) => {
                if let Some(loaded) = self.threads.in_memory(thread) {
                    loaded.answer(id, peer.id(), answer);
                }
            }
            Some(Awaiting::Run { thread, turn, agent }) if agent == peer.id() => {
                self.awaited.0.lock().remove(&id);
                if let Err(error) = answer {
                    let (broker, peer) = (self.clone(), Arc::clone(peer));
                    self.tasks.spawn(async move {
                        if let Err(error) =
                            broker.fail_refused_turn(thread, &turn, &peer, &error).await
                        {
                            tracing::debug!(kind = ?error.kind, "a refused turn had already ended");
                        }
                    });
                }
            }
            _ => {}
        }
    }

    async fn fail_refused_turn(
        &self,
        thread: ThreadId,
        turn: &TurnId,
        agent: &Peer,
        error: &Json,
    ) -> Result<()> {
        let mut draft = self.threads.edit(thread).await?;
        draft.expect_owner(turn, agent).await?;
        let message = format!("the agent refused the turn: {}", message_of(error));
        draft
            .close_turn(TurnStatus::Failed, Some(&TurnError { message, ..TurnError::default() }))
            .await?;
        draft.commit().await.map(drop)
    }
}

/// Adds what Codex's clients require and an agent may leave out.
fn with_required_members(method: &str, params: &Json) -> Result<Json> {
    let (name, default) = match method {
        _ if method.ends_with("requestApproval") => ("startedAtMs", Json::of(&now_ms())),
        <ToolRequestUserInputParams as ServerRequest>::METHOD => ("isBlocking", Json::of(&true)),
        _ => return Ok(params.clone()),
    };
    let mut members: JsonObject = params.parse()?;
    if members.get(name).is_none_or(Json::is_null) {
        members.insert(name.to_owned(), default);
    }
    Ok(Json::of(&members))
}

/// The message of a JSON-RPC error object.
pub(super) fn message_of(error: &Json) -> String {
    #[derive(Deserialize)]
    struct Told {
        message: String,
    }
    error.parse().map_or_else(|_| error.to_string(), |Told { message }| message)
}
