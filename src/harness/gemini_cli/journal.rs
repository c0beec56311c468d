//! Replays a journal into a tree, so that what a rewind or a compression dropped is not lost.
//!
//! Any line may replace any earlier message, so a session's messages are all held in memory.

use rustc_hash::FxHashMap;

use super::records::{Line, Message, Patch};
use crate::{harness::reading::Source, model::Json};

/// How the reply begins that Gemini CLI puts in the model's mouth after a snapshot.
const CANNED_REPLY: &str = "Got it. Thanks for the";

#[derive(Default)]
pub(super) struct Journal {
    pub header: Line,
    /// Every message, in the order first written.
    pub nodes: Vec<Node>,
    /// The nodes from the root to the leaf, which are in ascending order.
    path: Vec<usize>,
    /// The first node that the model still sees.
    context_from: usize,
    by_id: FxHashMap<String, usize>,
}

pub(super) struct Node {
    pub message: Message,
    pub parent: Option<usize>,
    /// For a snapshot, the first node of the tail that it kept.
    pub first_kept: Option<usize>,
}

impl Journal {
    pub fn leaf(&self) -> Option<usize> {
        self.path.last().copied()
    }

    pub fn apply(&mut self, source: &Source<'_>, number: u64, json: Json) {
        let Some(line) = source.part::<Line>(number, &json) else { return };
        let parsed =
            |list: Vec<Json>| list.iter().filter_map(|json| source.part(number, json)).collect();
        if line.r#type.is_some() {
            source.part(number, &json).into_iter().for_each(|message| self.put(message));
        } else if let Some(id) = &line.rewind_to {
            self.path.truncate(self.place_of(id).unwrap_or(0));
        } else if let Some(mut patch) = line.patch {
            let updates = parsed(std::mem::take(&mut patch.updates));
            self.patch(updates, &patch);
        } else if line.set.is_some() || line.session_id.is_some() || line.messages.is_some() {
            let fields = match line.set {
                Some(fields) => *fields,
                None => line,
            };
            self.header.session_id = self.header.session_id.take().or(fields.session_id);
            self.header.start_time.0 = self.header.start_time.0.or(fields.start_time.0);
            self.header.summary = fields.summary.or(self.header.summary.take());
            fields.messages.into_iter().for_each(|list| self.replace_all(parsed(list)));
        } else {
            source.skip("(untyped)", &[]);
        }
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        self.path.binary_search(self.by_id.get(id)?).ok()
    }

    /// Adds a message, or replaces the one with its id.
    fn put(&mut self, message: Message) {
        if let Some(place) = message.id.as_deref().and_then(|id| self.place_of(id)) {
            self.nodes[self.path[place]].message = message;
        } else if !self.leaf().is_some_and(|leaf| is_canned(&self.nodes[leaf].message, &message)) {
            self.name(self.nodes.len(), &message);
            self.nodes.push(Node { message, parent: self.leaf(), first_kept: None });
            self.path.push(self.nodes.len() - 1);
        }
    }

    fn name(&mut self, node: usize, message: &Message) {
        self.by_id.extend(message.id.clone().map(|id| (id, node)));
    }

    /// The list is written anew, often with new ids. What it repeats is recognised by its text.
    fn replace_all(&mut self, mut list: Vec<Message>) {
        if self.nodes.is_empty() {
            return list.into_iter().for_each(|message| self.put(message));
        }
        let Some(at) = list.iter().rposition(Message::is_snapshot) else {
            return self.continue_with(list);
        };
        let mut tail = list.split_off(at + 1);
        let snapshot = list.swap_remove(at);
        if tail.first().is_some_and(|first| is_canned(&snapshot, first)) {
            tail.remove(0);
        }
        match self.path.iter().find(|&&node| is_same(&self.nodes[node].message, &snapshot)) {
            Some(&node) => {
                self.name(node, &snapshot);
                let had = self.path.len();
                self.continue_with(tail);
                // The tail that a snapshot kept comes before it on the path.
                if self.path.len() < had && self.leaf() < Some(node) {
                    self.reach(node);
                }
            }
            None => self.compress(snapshot, tail),
        }
    }

    /// Makes the path the one that ends at `leaf`.
    fn reach(&mut self, leaf: usize) {
        self.path = std::iter::successors(Some(leaf), |&node| self.nodes[node].parent).collect();
        self.path.reverse();
    }

    /// Keeps the path as far as `list` repeats it, and adds the messages after those.
    fn continue_with(&mut self, mut list: Vec<Message>) {
        let mut place = self.path.partition_point(|&node| node < self.context_from);
        let mut repeated = 0;
        for (index, message) in list.iter().enumerate() {
            let found = self.path[place..]
                .iter()
                .position(|&node| is_same(&self.nodes[node].message, message));
            if let Some(offset) = found {
                self.name(self.path[place + offset], message);
                (place, repeated) = (place + offset + 1, index + 1);
            }
        }
        if self.path[place..].iter().any(|&node| is_spoken(&self.nodes[node].message)) {
            self.path.truncate(place);
        }
        list.drain(repeated..).for_each(|message| self.put(message));
    }

    /// Records a snapshot. The tail is matched from its end, since prompts repeat.
    fn compress(&mut self, snapshot: Message, mut tail: Vec<Message>) {
        let (mut place, mut first_kept, mut repeated) = (self.path.len(), None, 0);
        for (index, message) in tail.iter().enumerate().rev() {
            let found = self.path[..place]
                .iter()
                .rposition(|&node| is_same(&self.nodes[node].message, message));
            if let Some(found) = found {
                self.name(self.path[found], message);
                (place, first_kept, repeated) =
                    (found, Some(self.path[found]), repeated.max(index + 1));
            }
        }
        let node = self.nodes.len();
        self.put(Message {
            id: snapshot.id.clone().filter(|id| self.place_of(id).is_none()),
            ..snapshot
        });
        self.nodes[node].first_kept = first_kept;
        self.context_from = first_kept.unwrap_or(node);
        tail.drain(repeated..).for_each(|message| self.put(message));
    }

    fn patch(&mut self, updates: Vec<Message>, patch: &Patch) {
        for update in updates {
            match update.id.as_deref().and_then(|id| self.place_of(id)) {
                Some(place) if update.r#type.is_empty() => {
                    let message = &mut self.nodes[self.path[place]].message;
                    if !update.content.is_empty() {
                        message.content = update.content;
                    }
                }
                None if update.r#type.is_empty() => {}
                _ => self.put(update),
            }
        }
        if patch.remove_ids.is_empty() && patch.order_ids.is_none() {
            return;
        }
        let mut places: Vec<usize> = match &patch.order_ids {
            Some(ids) => ids.iter().filter_map(|id| self.place_of(id)).collect(),
            None => (self.path.partition_point(|&node| node < self.context_from)..self.path.len())
                .collect(),
        };
        let removed: Vec<usize> =
            patch.remove_ids.iter().filter_map(|id| self.place_of(id)).collect();
        places.retain(|place| !removed.contains(place));
        self.reorder(&places);
    }

    /// Leaves these places of the path: a snapshot with its tail, or the start of the conversation.
    fn reorder(&mut self, places: &[usize]) {
        let nodes: Vec<usize> = places.iter().map(|&place| self.path[place]).collect();
        if let Some(at) = nodes.iter().rposition(|&node| self.nodes[node].message.is_snapshot()) {
            let first_kept = nodes.get(at + 1).copied().filter(|&kept| kept < nodes[at]);
            self.context_from =
                first_kept.or(self.nodes[nodes[at]].first_kept).unwrap_or(nodes[at]);
            self.nodes[nodes[at]].first_kept =
                Some(self.context_from).filter(|&from| from < nodes[at]);
        }
        self.path.truncate(places.iter().max().map_or(0, |last| last + 1));
    }
}

fn is_canned(before: &Message, message: &Message) -> bool {
    message.r#type == "gemini" && message.text().starts_with(CANNED_REPLY) && before.is_snapshot()
}

fn is_spoken(message: &Message) -> bool {
    matches!(message.r#type.as_str(), "user" | "gemini") && !message.is_snapshot()
}

fn is_same(known: &Message, message: &Message) -> bool {
    let is_snapshot = || known.is_snapshot() || message.is_snapshot();
    (known.id.is_some() && known.id == message.id && !is_snapshot())
        || (known.r#type == message.r#type && known.text() == message.text())
}
