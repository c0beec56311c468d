//! Where a reply goes: to the peer, or into its batch's array.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    model::Json,
    protocol::{Error, ErrorKind},
    rpc::limits::MAX_BATCH_REPLY_BYTES,
    service::{Caller, Peer},
    wire::{Line, envelope},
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
        let Replies { mut texts, bytes } = std::mem::take(self.replies.get_mut());
        // A batch of notifications has no reply.
        if !texts.is_empty() {
            texts.sort_unstable_by_key(|(index, _)| *index);
            // With room for the punctuation and the line feed, it is never copied again.
            let mut array = String::with_capacity(bytes + texts.len() + 2);
            for (_, text) in texts {
                array.push(if array.is_empty() { '[' } else { ',' });
                array.push_str(&text);
            }
            array.push(']');
            self.peer.outbox().push_reply(Line::new(array));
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
