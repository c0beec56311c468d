//! What waits to be written to one connection.
//!
//! Replies and notices are bounded apart. A client asked for its replies, so too many of them only
//! pause its requests. Notices come from others, who must not wait, so too many end the connection.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{protocol::Result, wire::Line};

/// Unread notices past which even a client that is reading is disconnected.
pub(crate) const MAX_BACKLOG_BYTES: usize = 256 << 20;
/// Unread replies past which a connection's requests wait.
const MAX_REPLY_BYTES: usize = 32 << 20;
/// How often an item comes back to its writer: when it starts, when it ends, and with its turn.
const ECHOES: usize = 3;
/// Small messages are handed to the writer together, up to about this much.
const BATCH_BYTES: usize = 128 << 10;

/// A reply's reserved place: its number among all that the outbox has queued.
#[derive(Debug)]
pub(crate) struct Place(usize);

/// The client has too many unread notices.
#[derive(Debug)]
pub(super) struct Overflow;

#[derive(Debug)]
enum Slot {
    Reserved,
    Reply(Line),
    Notice(Line),
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Open,
    /// Nothing more is taken, and what is queued is still written.
    Finished,
    /// Nothing more is taken or written.
    Discarded,
}

#[derive(Debug, Default)]
struct Queue {
    slots: VecDeque<Slot>,
    /// How many slots have left the front.
    taken: usize,
    reply_bytes: usize,
    notice_bytes: usize,
    /// The part of `notice_bytes` that is taken for echoes of the client's own requests.
    echo_bytes: usize,
    state: State,
}

impl Queue {
    /// Moves the lines that are ready to `batch`, stopping at a reserved place.
    fn take(&mut self, batch: &mut Vec<Line>) {
        let mut bytes = 0;
        while let Some(slot) = self.slots.front() {
            let (line, total) = match slot {
                Slot::Reserved => break,
                Slot::Reply(line) => (line, &mut self.reply_bytes),
                Slot::Notice(line) => (line, &mut self.notice_bytes),
            };
            bytes += line.bytes().len();
            if bytes > BATCH_BYTES && !batch.is_empty() {
                break;
            }
            *total -= line.bytes().len();
            batch.push(line.clone());
            self.slots.pop_front();
            self.taken += 1;
        }
        self.echo_bytes = self.echo_bytes.min(self.notice_bytes);
    }
}

/// A queue with many senders and one writer.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    queue: Mutex<Queue>,
    filled: Notify,
    emptied: Notify,
}

impl Outbox {
    pub(super) fn push_notice(&self, line: &Line) -> Result<(), Overflow> {
        let mut outcome = Ok(());
        self.change(|queue| {
            if queue.notice_bytes > MAX_BACKLOG_BYTES {
                outcome = Err(Overflow);
            } else {
                queue.notice_bytes += line.bytes().len();
                queue.slots.push_back(Slot::Notice(line.clone()));
            }
        });
        outcome
    }

    pub fn push_reply(&self, line: Line) {
        self.change(|queue| {
            queue.reply_bytes += line.bytes().len();
            queue.slots.push_back(Slot::Reply(line));
        });
    }

    pub(super) fn reserve(&self) -> Place {
        let mut queue = self.queue.lock();
        let place = Place(queue.taken + queue.slots.len());
        if queue.state == State::Open {
            queue.slots.push_back(Slot::Reserved);
        }
        place
    }

    pub(super) fn fill(&self, place: &Place, line: Line) {
        self.change(|queue| {
            let index = place.0.checked_sub(queue.taken);
            if let Some(slot @ Slot::Reserved) = index.and_then(|at| queue.slots.get_mut(at)) {
                queue.reply_bytes += line.bytes().len();
                *slot = Slot::Reply(line);
            }
        });
    }

    /// Takes nothing more. What is queued is still written.
    pub fn finish(&self) {
        self.change(|queue| queue.state = State::Finished);
    }

    pub(super) fn discard(&self) {
        *self.queue.lock() = Queue { state: State::Discarded, ..Queue::default() };
        self.filled.notify_one();
        self.emptied.notify_waiters();
    }

    pub fn is_discarded(&self) -> bool {
        self.queue.lock().state == State::Discarded
    }

    /// Allows for the notices that a request of this size has just caused. A simple agent reads
    /// only while it calls, so what it wrote last waits here for as long as its model takes.
    pub fn excuse_echo_of(&self, request_bytes: usize) {
        let mut queue = self.queue.lock();
        queue.echo_bytes = (queue.echo_bytes + ECHOES * request_bytes).min(queue.notice_bytes);
    }

    /// The size in bytes of the unread notices that others have caused.
    pub fn backlog(&self) -> usize {
        let queue = self.queue.lock();
        queue.notice_bytes - queue.echo_bytes
    }

    /// Waits until the client has read enough of its replies to be given another.
    pub async fn room(&self) {
        loop {
            let emptied = self.emptied.notified();
            if self.queue.lock().reply_bytes <= MAX_REPLY_BYTES {
                return;
            }
            emptied.await;
        }
    }

    /// Waits for the next lines to write. There are none once the outbox has ended.
    pub async fn next_batch(&self) -> Vec<Line> {
        let mut batch = Vec::new();
        loop {
            {
                let mut queue = self.queue.lock();
                let was_full = queue.reply_bytes > MAX_REPLY_BYTES;
                queue.take(&mut batch);
                if was_full {
                    self.emptied.notify_waiters();
                }
                if !batch.is_empty() || queue.state != State::Open {
                    return batch;
                }
            }
            self.filled.notified().await;
        }
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = self.queue.lock();
        if queue.state == State::Open {
            change(&mut queue);
            drop(queue);
            self.filled.notify_one();
        }
    }
}
