//! Messages between nodes, through `NOTIFY`. Each node hears every message.
//!
//! A payload is `NODE NUMBER LAST BASE64`: a part of one message, and whether it is the last.

use std::{
    collections::HashMap,
    mem,
    sync::atomic::{AtomicBool, Ordering},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use uuid::Uuid;

use super::database::Database;
use crate::store::{Heard, NodeId};

/// A payload takes 8,000 bytes.
const PART_BYTES: usize = 5800;
/// What may wait to go out, and how many messages to be taken in. Past these they are lost.
const QUEUED_BYTES: usize = 256 << 20;
const INBOX: usize = 1 << 16;

pub(super) struct Signals {
    node: NodeId,
    /// Any user of the database may listen on any channel, so its name is one that only those
    /// know who can read the tables.
    pub channel: String,
    /// While no other node is known, nothing is sent.
    pub has_company: AtomicBool,
    queue: Mutex<Queue>,
    queued: Notify,
    /// Held while a batch goes out.
    sending: tokio::sync::Mutex<()>,
    /// For each node, the number of its latest part, and the message that this belongs to.
    partial: Mutex<HashMap<NodeId, (u64, Vec<u8>)>>,
    inbox: (mpsc::Sender<Heard>, tokio::sync::Mutex<mpsc::Receiver<Heard>>),
}

#[derive(Default)]
struct Queue {
    payloads: Vec<String>,
    bytes: usize,
    numbered: u64,
}

impl Signals {
    pub fn new(node: NodeId, store: Uuid) -> Self {
        let (sender, receiver) = mpsc::channel(INBOX);
        let (has_company, queue, queued, sending, partial) = Default::default();
        let (channel, inbox) = (format!("threadle_{}", store.simple()), (sender, receiver.into()));
        Self { node, channel, has_company, queue, queued, sending, partial, inbox }
    }

    pub fn send(&self, message: &dyn Fn() -> String) {
        if !self.has_company.load(Ordering::Relaxed) {
            return;
        }
        let (message, mut queue) = (message(), self.queue.lock());
        if queue.bytes + message.len() > QUEUED_BYTES {
            return self.note_gap();
        }
        queue.bytes += message.len();
        let mut parts = message.as_bytes().chunks(PART_BYTES).peekable();
        while let Some(part) = parts.next() {
            queue.numbered += 1;
            let (number, is_last, part) =
                (queue.numbered, parts.peek().is_none(), STANDARD.encode(part));
            queue.payloads.push(format!("{} {number} {is_last} {part}", self.node.0));
        }
        self.queued.notify_one();
    }

    /// Sends what is queued, as it comes. What piles up meanwhile goes in one transaction.
    pub async fn keep_sending(&self, database: &Database) -> std::convert::Infallible {
        loop {
            self.queued.notified().await;
            self.flush(database).await;
        }
    }

    pub async fn flush(&self, database: &Database) {
        let _sending = self.sending.lock().await;
        let payloads = {
            let mut queue = self.queue.lock();
            queue.bytes = 0;
            mem::take(&mut queue.payloads)
        };
        let sql = "SELECT count(pg_notify($1, payload)::text) FROM unnest($2::text[]) AS payload";
        if !payloads.is_empty() && database.query(sql, &[&self.channel, &payloads]).await.is_err() {
            self.note_gap();
        }
    }

    pub fn receive(&self, payload: &str) {
        let Some((node, number, is_last, part)) =
            parse(payload).filter(|(node, ..)| *node != self.node)
        else {
            return;
        };
        self.has_company.store(true, Ordering::Relaxed);
        let mut partial = self.partial.lock();
        let (latest, message) = partial.entry(node).or_default();
        // A batch whose reply was lost is sent again.
        if number > *latest {
            *latest = number;
            message.extend(part);
            if is_last {
                let _lost_if_full = self.inbox.0.try_send(Heard::Message(node, mem::take(message)));
            }
        }
    }

    /// Takes the list of the nodes that are alive.
    pub fn note_living(&self, living: &[NodeId]) {
        let mut partial = self.partial.lock();
        // One that was heard of after the list was read is not on it yet.
        let has_others = living.iter().any(|node| *node != self.node) || !partial.is_empty();
        self.has_company.store(has_others, Ordering::Relaxed);
        partial.retain(|node, _| living.contains(node));
    }

    pub fn note_gap(&self) {
        let _lost_if_full = self.inbox.0.try_send(Heard::Gap);
    }

    pub async fn next(&self) -> Heard {
        self.inbox.1.lock().await.recv().await.expect("this holds a sender")
    }
}

fn parse(payload: &str) -> Option<(NodeId, u64, bool, Vec<u8>)> {
    let mut fields = payload.split(' ');
    let (node, number) = (NodeId(fields.next()?.parse().ok()?), fields.next()?.parse().ok()?);
    Some((node, number, fields.next()?.parse().ok()?, STANDARD.decode(fields.next()?).ok()?))
}
