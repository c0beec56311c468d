//! One client's conversation, whatever carries it.
//!
//! A transport hands [`Connection::receive`] what the client sent, and writes out what appears in
//! the peer's outbox. [`stream`] is that for a byte stream.

mod order;
mod reply;
pub(super) mod stream;
#[cfg(test)]
mod tests;

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use tokio_util::task::TaskTracker;

use self::{
    order::{Admission, Order, Subject},
    reply::{Batch, Responder},
};
use super::dispatch::Dispatcher;
use crate::{
    model::Json,
    protocol::{
        Error, ErrorKind, InitializeParams, Request, Result, ThreadImportParams,
        TurnInterruptParams,
    },
    service::Peer,
    wire::envelope::{self, Input, Message},
};

pub(super) struct Connection {
    dispatcher: Arc<Dispatcher>,
    peer: Arc<Peer>,
    order: Order,
    admission: Admission,
    calls: TaskTracker,
}

impl Connection {
    pub fn new(dispatcher: Arc<Dispatcher>, peer: Arc<Peer>) -> Self {
        let (order, admission, calls) = Default::default();
        Self { dispatcher, peer, order, admission, calls }
    }

    /// Reads a message. An import may nest deeper than other calls, since it wraps in more levels
    /// what they have stored.
    pub fn parse(message: &[u8]) -> Input {
        envelope::parse(message, ThreadImportParams::METHOD)
    }

    /// Starts the calls in `input`, and returns once the client may send more.
    pub async fn receive(&mut self, input: Input) {
        match input {
            Input::Blank => {}
            Input::Single(message) => self.take(message, None).await,
            Input::Batch(messages) => {
                let batch = Batch::new(self.peer.clone());
                for (index, message) in messages.into_iter().enumerate() {
                    self.take(message, Some((batch.clone(), index))).await;
                }
            }
        }
        self.peer.outbox().room().await;
    }

    async fn take(&mut self, message: Message, batch: Option<(Arc<Batch>, usize)>) {
        match message {
            Message::Call { id, method, params } => {
                self.call(method, params, Responder { id, batch }).await;
            }
            Message::Answer { id, outcome } => {
                // An id that this server never gave out is a stray answer, and needs no reply.
                if let (Ok(id), true) = (id.parse(), self.peer.is_initialized()) {
                    self.dispatcher.service().on_answer(&self.peer, id, outcome);
                }
            }
            Message::Invalid { id, error } => {
                Responder { id: Some(id), batch }.fail(&self.peer, &error.into());
            }
        }
    }

    async fn call(&mut self, method: String, params: Json, responder: Responder) {
        if method == InitializeParams::METHOD {
            return self.initialize(&params, responder);
        }
        let is_interrupt = method == TurnInterruptParams::METHOD;
        let bytes = params.as_str().len();
        let admitted = async {
            self.check(&method, &responder)?;
            self.pace(responder.id.is_none() || is_interrupt).await?;
            self.admission.admit(bytes, is_interrupt).await
        };
        let permit = match admitted.await {
            Ok(permit) => permit,
            Err(error) => {
                self.dispatcher.note_refusal(&method, &error);
                return responder.fail(&self.peer, &error);
            }
        };
        let subject = Subject::of(&params);
        let thread = subject.as_ref().and_then(Subject::thread);
        let (before, precedence) = self.order.join(subject);
        let caller = Arc::new(responder.caller(&self.peer, precedence));
        let dispatcher = self.dispatcher.clone();
        self.calls.spawn(async move {
            if is_interrupt {
                before.done_or_slow().await;
            } else {
                before.done().await;
                caller.peer().outbox().room().await;
            }
            let id = responder.id.clone().unwrap_or_default();
            let work = AssertUnwindSafe(dispatcher.call(&caller, &id, &method, params, thread));
            let reply = work.catch_unwind().await;
            responder.send(&caller, |id| {
                reply.unwrap_or_else(|_| envelope::failure(id, &crashed(&method)))
            });
            caller.peer().outbox().excuse_echo_of(bytes);
            // What follows an interrupt must still follow the call that it overtook.
            before.done().await;
            drop((caller, permit));
        });
    }

    fn check(&self, method: &str, responder: &Responder) -> Result<()> {
        if responder.id.is_some() && !self.dispatcher.has(method) {
            return Err(Dispatcher::unknown(method));
        }
        if !self.peer.is_initialized() {
            return Err(Error::new(ErrorKind::NotInitialized, "Not initialized"));
        }
        Ok(())
    }

    /// Holds a token to its rate. What `must_arrive` has no reply to refuse it with, or is too
    /// important for that, so it waits.
    async fn pace(&self, must_arrive: bool) -> Result<()> {
        let Some(grant) = self.peer.grant() else { return Ok(()) };
        while let Err(early) = grant.spend() {
            if !must_arrive {
                // A flood of refusals must not keep this thread from other connections.
                tokio::task::coop::consume_budget().await;
                let rate = grant.token.requests_per_second.unwrap_or_default();
                let why = format!(
                    "this token may make {rate} requests a second; wait, and send it again"
                );
                let wait_ms = u64::try_from(early.as_millis() + 1).unwrap_or(u64::MAX);
                return Err(Error::new(ErrorKind::Busy, why).with("retryAfterMs", wait_ms));
            }
            tokio::time::sleep(early).await;
        }
        Ok(())
    }

    /// Runs in the reading loop, so that requests sent right behind it find it done.
    fn initialize(&self, params: &Json, responder: Responder) {
        let caller = responder.caller(&self.peer, ());
        caller.reply_next();
        let outcome = self.dispatcher.initialize(&self.peer, params);
        responder.send(&caller, |id| envelope::reply(id, outcome));
    }

    /// Waits for every call to end, and then ends the outbox.
    pub async fn close(&self) {
        self.order.settled().await;
        self.peer.close();
        if self.peer.is_initialized() {
            self.dispatcher.service().disconnect(&self.peer).await;
        }
        self.calls.close();
        self.calls.wait().await;
        self.peer.outbox().finish();
    }
}

fn crashed(method: &str) -> Error {
    let why = format!("{method} failed on a bug in threadle; daemon.log in the home says where");
    Error::new(ErrorKind::Internal, why)
}
