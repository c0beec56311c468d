//! Approvals, questions and tool calls: put to a thread's subscribers until one answers.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::{LoadedThread, State, TurnOwner};
use crate::{
    model::{ItemId, Json, ThreadActiveFlag, ThreadStatus, TurnId},
    protocol::{
        DynamicToolCallParams, Error, ErrorKind, Result, ServerRequest,
        ServerRequestResolvedNotification,
    },
    service::{
        connections::{Answer, Live, Notice, Peer, PeerId, Signal},
        error::conflict,
    },
};

const MAX_OPEN_REQUESTS: usize = 1024;

pub(crate) struct Question {
    pub id: u64,
    pub method: &'static str,
    pub params: Json,
    /// None stands for the open turn.
    pub turn: Option<TurnId>,
    /// None is the built-in runner.
    pub asker: Option<PeerId>,
    /// The tool call that the answer completes.
    pub call: Option<ItemId>,
    /// Whether it was asked on another server, which takes the first answer from any.
    pub is_mirrored: bool,
}

pub(super) struct OpenRequest {
    question: Question,
    notice: Notice,
    /// Those who were asked and have not declined.
    asked: Vec<PeerId>,
    reply: oneshot::Sender<Answer>,
}

impl OpenRequest {
    pub fn put_to(&mut self, peer: &Peer) {
        // To answer is to write.
        if self.question.asker != Some(peer.id()) && !peer.is_read_only() {
            self.asked.push(peer.id());
            peer.send(&self.notice);
        }
    }

    fn is_tool_call(&self) -> bool {
        self.question.method == DynamicToolCallParams::METHOD
    }

    fn flag(&self) -> Option<ThreadActiveFlag> {
        match self.question.method {
            _ if self.is_tool_call() => None,
            method if method.ends_with("requestApproval") => {
                Some(ThreadActiveFlag::WaitingOnApproval)
            }
            _ => Some(ThreadActiveFlag::WaitingOnUserInput),
        }
    }
}

impl LoadedThread {
    /// Puts a question to the subscribers, present and future. The channel closes with no answer
    /// if the turn ends first.
    pub fn ask(&self, question: Question) -> Result<oneshot::Receiver<Answer>> {
        let mut guard = self.state.lock();
        let State { turn, subscribers, .. } = &mut *guard;
        let turn = turn
            .as_mut()
            .filter(|turn| question.turn.as_ref().is_none_or(|id| *id == turn.id))
            .filter(|turn| question.asker.is_none_or(|peer| turn.admits(peer)))
            .ok_or_else(|| {
                conflict("only the owner of the open turn can ask; open the turn first")
            })?;
        if turn.requests.len() >= MAX_OPEN_REQUESTS {
            return Err(Error::new(
                ErrorKind::Busy,
                format!("the turn has {MAX_OPEN_REQUESTS} open requests; wait for an answer"),
            ));
        }
        let (reply, answer) = oneshot::channel();
        let notice = Notice::request(question.id, question.method, &question.params);
        let mut ask = OpenRequest { question, notice, asked: Vec::new(), reply };
        subscribers.iter().for_each(|subscriber| ask.put_to(subscriber));
        turn.requests.push(ask);
        if let Some(ask) = guard.turn.as_ref().and_then(|turn| turn.requests.last()) {
            self.signal_question(&guard, &ask.question);
        }
        self.update_flags(&mut guard);
        Ok(answer)
    }

    /// Takes the first answer. A client that lacks the method only counts if nobody else is left.
    pub fn answer(&self, id: u64, from: PeerId, answer: Answer) {
        let mut guard = self.state.lock();
        let State { turn: Some(turn), subscribers, .. } = &mut *guard else { return };
        let Some(index) =
            turn.requests.iter().position(|ask| ask.question.id == id && ask.asked.contains(&from))
        else {
            return;
        };
        let asked = &mut turn.requests[index].asked;
        asked.retain(|peer| {
            *peer != from && subscribers.iter().any(|subscriber| subscriber.id() == *peer)
        });
        let others_remain = !asked.is_empty();
        let ask = &turn.requests[index];
        if answer.as_ref().is_err_and(lacks_method)
            && (others_remain || !ask.is_tool_call() || ask.question.is_mirrored)
        {
            return;
        }
        let ask = turn.requests.remove(index);
        self.resolve(&guard, &ask, ask.is_tool_call().then_some(from));
        self.update_flags(&mut guard);
        // The asker may have gone meanwhile.
        drop(ask.reply.send(answer));
    }

    /// Tells the other servers of the open questions again.
    pub fn signal_questions(&self) {
        let state = self.state.lock();
        let open = state.turn.iter().flat_map(|turn| &turn.requests);
        open.for_each(|ask| self.signal_question(&state, &ask.question));
    }

    fn signal_question(&self, state: &State, question: &Question) {
        let Question { id, method, ref params, is_mirrored, .. } = *question;
        if !is_mirrored {
            self.signal(state, || Live::Question {
                id,
                method: method.to_owned(),
                params: params.clone(),
            });
        }
    }

    /// Ends one question: with an answer from another server, or with none as its asker has gone.
    pub fn settle_request(&self, id: u64, answer: Option<Answer>) {
        let mut state = self.state.lock();
        let ask = state
            .turn
            .as_mut()
            .and_then(|turn| turn.requests.extract_if(.., |ask| ask.question.id == id).next());
        if let Some(ask) = ask {
            self.resolve(&state, &ask, None);
            self.update_flags(&mut state);
            // The asker may have gone meanwhile.
            drop(answer.map(|answer| ask.reply.send(answer)));
        }
    }

    pub(super) fn withdraw_requests(&self, state: &mut State) {
        let requests = state.turn.as_mut().map(|turn| std::mem::take(&mut turn.requests));
        for ask in requests.into_iter().flatten() {
            self.resolve(state, &ask, None);
        }
    }

    /// The calls that the built-in runner is waiting on in `turn`.
    pub fn unanswered_runner_calls(&self, turn: &TurnId) -> Vec<ItemId> {
        let state = self.state.lock();
        let turn = state
            .turn
            .iter()
            .filter(|active| active.id == *turn && matches!(active.owner, TurnOwner::Task(_)));
        turn.flat_map(|turn| &turn.requests).filter_map(|ask| ask.question.call.clone()).collect()
    }

    fn resolve(&self, state: &State, ask: &OpenRequest, except: Option<PeerId>) {
        let notice = Notice::new(&ServerRequestResolvedNotification {
            thread_id: self.id,
            request_id: ask.question.id,
        });
        if !ask.question.is_mirrored {
            Signal::send(&*self.store, || Signal::Resolved { question: ask.question.id });
        }
        let concerned =
            |peer: &&Arc<Peer>| ![ask.question.asker, except].contains(&Some(peer.id()));
        state.subscribers.iter().filter(concerned).for_each(|peer| peer.send(&notice));
    }

    fn update_flags(&self, state: &mut State) {
        let Some(turn) = &state.turn else { return };
        let flags = [ThreadActiveFlag::WaitingOnApproval, ThreadActiveFlag::WaitingOnUserInput];
        let active_flags = flags
            .into_iter()
            .filter(|flag| turn.requests.iter().any(|ask| ask.flag() == Some(*flag)))
            .collect();
        self.set_status(state, ThreadStatus::Active { active_flags });
    }
}

fn lacks_method(error: &Json) -> bool {
    #[derive(serde::Deserialize)]
    struct Code {
        code: i32,
    }
    error.parse().is_ok_and(|Code { code }| code == ErrorKind::MethodNotFound.code())
}
