//! Where a reply goes: to the peer, or into its batch's array.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    model::Json,
    protocol::{Error, ErrorKind},
    rpc::{envelope, limits::MAX_BATCH_REPLY_BYTES},
    service::{Caller, Line, Peer},
};

/// The replies to a batch. They are sent, in the order of their requests, when the last is in.
#[derive(Debug)]
pub(super) struct Batch {
    peer: Arc<Peer>,
    replies: Mutex<Replies>,
}

#[derive(Debug, Default)]
struct Replies {
    texts: Vec<(usize, String)>,
    bytes: usize,
}

impl Batch {
    pub fn new(peer: Arc<Peer>) -> Arc<Self> {
        Arc::new(Self { peer, replies: Mutex::default() })
    }

    fn add(&self, index: usize, id: &Json, mut text: String) {
        let mut replies = self.replies.lock();
        if replies.bytes > MAX_BATCH_REPLY_BYTES {
            let why = "the request ran, but its batch's replies are too large; use smaller batches";
            text = envelope::failure(id, &Error::new(ErrorKind::TooLarge, why));
        }
        replies.bytes += text.len();
        replies.texts.push((index, text));
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let texts = &mut self.replies.get_mut().texts;
        // A batch of notifications has no reply.
        if !texts.is_empty() {
            texts.sort_unstable_by_key(|(index, _)| *index);
            let texts: Vec<_> = texts.iter().map(|(_, text)| text.as_str()).collect();
            self.peer.outbox().push_reply(Line::new(format!("[{}]", texts.join(","))));
        }
    }
}

/// The right to answer one message.
#[derive(Debug)]
pub(super) struct Responder {
    /// None for a notification, which is never answered.
    pub id: Option<Json>,
    pub batch: Option<(Arc<Batch>, usize)>,
}

impl Responder {
    pub fn caller(&self, peer: &Arc<Peer>, precedence: impl Send + 'static) -> Caller {
        Caller::new(peer.clone(), self.id.is_some() && self.batch.is_none(), precedence)
    }

    /// Sends the reply that `text` makes from the id.
    pub fn send(self, caller: &Caller, text: impl FnOnce(&Json) -> String) {
        match (&self.id, &self.batch) {
            (None, _) => {}
            (Some(id), None) => caller.reply(Line::new(text(id))),
            (Some(id), Some((batch, index))) => batch.add(*index, id, text(id)),
        }
    }

    pub fn fail(self, peer: &Arc<Peer>, error: &Error) {
        let caller = self.caller(peer, ());
        self.send(&caller, |id| envelope::failure(id, error));
    }
}
