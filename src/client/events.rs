//! What the server sends unasked.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{Error, Inbox, Result};
use crate::{
    model::Json,
    protocol::{Notification, ServerRequest},
};

/// Names a server request in its answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RequestId(pub(super) Json);

impl RequestId {
    /// As `serverRequest/resolved` names it.
    pub(crate) fn number(&self) -> Option<u64> {
        self.0.read()
    }
}

/// A notification or a server request.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Event {
    /// A request's id, for [`Client::answer`](super::Client::answer). A notification has none.
    pub id: Option<RequestId>,
    /// The method's name.
    pub method: String,
    /// The params, as they came.
    pub params: Json,
}

impl Event {
    /// The params, if this is the notification `N`.
    pub fn notification<N: Notification>(&self) -> Result<Option<N>> {
        Ok((self.method == N::METHOD).then(|| self.params.parse()).transpose()?)
    }

    /// The id and the params, if this is the server request `R`.
    pub fn request<R: ServerRequest>(&self) -> Result<Option<(RequestId, R)>> {
        match &self.id {
            Some(id) if self.method == R::METHOD => Ok(Some((id.clone(), self.params.parse()?))),
            _ => Ok(None),
        }
    }
}

/// A connection's events, in the order sent.
#[derive(Debug)]
pub struct Events {
    pub(super) queue: mpsc::Receiver<Event>,
    pub(super) inbox: Arc<Inbox>,
}

impl Events {
    /// The next event. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Result<Event> {
        match self.queue.recv().await {
            Some(event) => Ok(event),
            None if self.inbox.has_ended() => Err(self.inbox.failure().await),
            None => Err(Error::Lagged),
        }
    }

    /// The next notification `N`. Events before it are dropped.
    pub async fn wait_for<N: Notification>(&mut self) -> Result<N> {
        loop {
            if let Some(params) = self.next().await?.notification()? {
                return Ok(params);
            }
        }
    }
}
