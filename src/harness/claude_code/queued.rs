//! Messages that were sent while the agent was at work.
//!
//! Claude Code logs each as it joins a queue, and as it leaves. Most then get a record of their
//! own, which may be written some lines later. This finds those that never do.

use serde::{Deserialize, Serialize};

use super::{records::Record, user::Said};
use crate::{
    harness::reading::{Content, Time, fingerprint},
    model::request_in,
};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct QueuedPrompts(Vec<Entry>);

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub line: u64,
    /// Whether a person typed it, and it is more than a command to the tool.
    pub is_request: bool,
    /// A command waits for the end of the turn.
    is_command: bool,
    fingerprint: u64,
    queued_ms: Option<i64>,
    /// How and when it left the queue.
    taken: Option<(Taken, Option<i64>)>,
    /// Whether a call has returned since, which is when the agent looks at the queue.
    is_due: bool,
    /// None once it has been recorded.
    #[serde(skip)]
    content: Option<Content>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Taken {
    IntoThisTurn,
    ForNextTurn,
}

/// A message to record.
pub(super) struct Queued {
    pub at: Time,
    pub content: Content,
}

impl QueuedPrompts {
    /// Applies a `queue-operation` record.
    pub fn operate(&mut self, line: u64, record: Record) {
        let (content, at) = (record.content.0.unwrap_or_default(), record.timestamp.0);
        let text = content.text();
        let is_meant =
            |entry: &Entry| entry.taken.is_none() && (text.is_empty() || entry.is(&text));
        let how = match record.operation.0.as_deref() {
            Some("enqueue") => return self.0.push(Entry::new(line, at, content)),
            Some("remove") => Taken::IntoThisTurn,
            Some("dequeue") => Taken::ForNextTurn,
            // The user took it back to edit it.
            Some("popAll" | "popOne") => return self.0.retain(|entry| !is_meant(entry)),
            _ => return,
        };
        // One that the agent has read is seldom the one to begin a turn.
        let is_unlikely = |entry: &&mut Entry| how == Taken::ForNextTurn && entry.content.is_none();
        if let Some(entry) = self.0.iter_mut().filter(|it| is_meant(it)).min_by_key(is_unlikely) {
            entry.taken = Some((how, at));
        }
    }

    pub fn unrecorded(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.content.is_some())
    }

    /// A message's text, unless there is nothing to match it with.
    pub fn text_to_match(&self, content: &Content) -> String {
        if self.0.is_empty() { String::new() } else { content.text() }
    }

    pub fn note_result(&mut self, now: Time) {
        for entry in &mut self.0 {
            entry.is_due |= entry.queued_ms <= now.0 && entry.is_request && !entry.is_command;
        }
    }

    /// Notes that a message has a record of its own. Says whether it has been recorded before.
    pub fn deliver(&mut self, text: &str) -> bool {
        let found = self.find(text, |_| true).filter(|_| !text.is_empty());
        found.is_some_and(|index| self.remove(index))
    }

    /// The messages that the agent has read by `now`.
    pub fn take_absorbed(&mut self, now: Time) -> Vec<Queued> {
        let mut absorbed = Vec::new();
        for entry in &mut self.0 {
            if entry.taken.map_or(entry.is_due, |(_, at)| at <= now.0) {
                absorbed.extend(entry.take());
            }
        }
        absorbed
    }

    /// The requests that have joined the turn, where the file ends before the agent's reply.
    pub fn take_last(&mut self) -> Vec<Queued> {
        let has_joined = |entry: &&mut Entry| {
            entry.is_request && matches!(entry.taken, Some((Taken::IntoThisTurn, _)))
        };
        self.0.iter_mut().filter(has_joined).filter_map(Entry::take).collect()
    }

    /// Notes a prompt. Says whether it has been recorded before, and gives the older messages that
    /// it leaves behind.
    pub fn begin_turn(&mut self, text: &str, now: Time) -> (bool, Vec<Queued>) {
        let is_next = |entry: &Entry| matches!(entry.taken, Some((Taken::ForNextTurn, _)));
        let is_pending = |entry: &Entry| entry.content.is_some();
        let is_possible =
            |entry: &Entry| is_next(entry) || (is_pending(entry) && entry.taken.is_none());
        // A command's record is not in the words that were typed.
        let own = (self.find(text, is_possible))
            .or_else(|| self.0.iter().rposition(|entry| is_next(entry) && is_pending(entry)));
        let is_recorded = own.is_some_and(|index| self.remove(index));
        // Several may be joined into one prompt.
        self.0.retain(|entry| {
            let part = entry.content.as_ref().map(Content::text);
            !(is_next(entry) && part.is_some_and(|part| text.contains(part.trim())))
        });
        let older = self.0.iter().take_while(|entry| entry.queued_ms < now.0).count();
        let overtaken = self.0.drain(..own.map_or(older, |own| own.min(older)));
        (is_recorded, overtaken.filter_map(|mut entry| entry.take()).collect())
    }

    /// The first message with this text, and if possible one that has not been recorded.
    fn find(&self, text: &str, is_possible: impl Fn(&Entry) -> bool) -> Option<usize> {
        let found = self.0.iter().enumerate();
        let found = found.filter(|(_, entry)| is_possible(entry) && entry.is(text));
        found.min_by_key(|(_, entry)| entry.content.is_none()).map(|(index, _)| index)
    }

    /// Says whether the message had been recorded.
    fn remove(&mut self, index: usize) -> bool {
        let entry = self.0.remove(index);
        // The log seldom says which message left. If this one did, the one before it still waits.
        let mut before = self.0[..index].iter_mut().rev();
        if entry.taken.is_none()
            && let Some(other) = before.find(|it| it.taken.is_some() && it.content.is_some())
        {
            other.taken = None;
        }
        entry.content.is_none()
    }
}

impl Entry {
    fn new(line: u64, queued_ms: Option<i64>, content: Content) -> Self {
        let text = content.text();
        Self {
            line,
            is_request: request_in(Said::of_text(&text).text()).is_some(),
            is_command: text.trim_start().starts_with(['/', '!']),
            fingerprint: fingerprint(text.trim()),
            queued_ms,
            taken: None,
            is_due: false,
            content: Some(content),
        }
    }

    fn is(&self, text: &str) -> bool {
        self.fingerprint == fingerprint(text.trim())
    }

    /// The message, if it is a request or the model was given it.
    fn take(&mut self) -> Option<Queued> {
        let was_given = matches!(self.taken, Some((Taken::IntoThisTurn, _))) && !self.is_command;
        let content = self.content.take().filter(|_| self.is_request || was_given)?;
        Some(Queued { at: Time(self.queued_ms), content })
    }
}
