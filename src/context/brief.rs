//! What a model is given back after another tool has compacted its context.
//!
//! It is made from the original items. No compaction's summary, no hook's text and no answer of
//! threadle's own tools goes into it, so one brief never quotes another.

use std::sync::Arc;

use super::{
    checkpoint::{Checkpoint, citation},
    handover::restored_record,
    inert, item_text, notes,
    paths::Folder,
    text::excerpt,
};
use crate::model::{Depth, ItemBody, ItemId, Note, Part, Record, Step, ThreadItem, request_in};

/// What a line takes beside its text: its mark, an ellipsis and a reference.
const LINE_BYTES: usize = 20;
/// Enough of a pin to know what it is about.
const GIST_BYTES: usize = 100;
/// What the headings of the pins and the requests take, with the line that counts pins left out.
const HEADING_BYTES: usize = 120;

/// A pinned item.
pub(crate) struct Pin {
    /// The step that began it.
    pub begun: Depth,
    pub id: ItemId,
    pub label: Option<String>,
}

/// All that a brief could say.
pub(crate) struct Brief {
    cwd: String,
    pins: Vec<Note>,
    /// The user's first request and their latest, each under its heading.
    requests: Vec<(&'static str, Note)>,
    record: Record,
}

impl Brief {
    /// The size of one whose request names none.
    pub const USUAL_BYTES: u32 = 10_000;

    /// `history` is all the steps of the thread's path.
    pub fn new(cwd: String, history: &[Arc<Step>], pins: &[Pin]) -> Self {
        let (seed, rest) = restored_record(history);
        let is_own = |step: &&Arc<Step>| step.parts.iter().all(|part| is_own_call(part.item()));
        let record = notes::take(seed, rest.iter().filter(|it| !is_own(it)), rest, Folder(&cwd));

        let items = || history.iter().flat_map(|step| &step.parts).map(Part::item);
        let first = items().find(|item| is_request(item));
        let last = items().rfind(|item| is_request(item)).filter(|last| Some(*last) != first);
        let requests = [("The first request", first), ("The latest request", last)];
        let requests = requests.into_iter().filter_map(|(name, item)| Some((name, whole(item?))));
        let pins = pins.iter().filter_map(|pin| pinned(pin, history)).collect();
        Self { cwd, pins, requests: requests.collect(), record }
    }

    /// The pins, the requests and a checkpoint, in at most `bytes`.
    pub fn write(&self, bytes: usize) -> String {
        let mut text = self.pins_within(bytes * 3 / 5);
        for (heading, note) in self.requests.iter().filter(|_| bytes >= 10 * GIST_BYTES) {
            text += &format!("\n## {heading}{}", line(note, bytes / 14));
        }
        let mut checkpoint = self.checkpoint();
        // A rule is listed as one, wherever else it shows.
        checkpoint.omit(|said| !said.rule && text.contains(&said.note.text));
        let rest = checkpoint.sections_within(bytes.saturating_sub(text.len()));
        (text + &rest).trim_start().to_owned()
    }

    /// The pins and the standing rules alone, in at most `bytes`.
    pub fn rules(&self, bytes: usize) -> String {
        let pins = self.pins_within(bytes * 3 / 5);
        let rules = self.checkpoint().rules_within(bytes - pins.len());
        (pins + &rules).trim_start().to_owned()
    }

    fn checkpoint(&self) -> Checkpoint<'_> {
        Checkpoint::new(&self.record, Folder(&self.cwd))
    }

    /// Short pins stay whole, and the long ones share what is left. Where there are too many even
    /// for that, the oldest are only counted.
    fn pins_within(&self, bytes: usize) -> String {
        let mut room = bytes.saturating_sub(HEADING_BYTES);
        let mut least = 0;
        let fitting = self.pins.iter().rev().take_while(|pin| {
            least += pin.text.len().min(GIST_BYTES) + LINE_BYTES;
            least <= room
        });
        let (left_out, shown) = self.pins.split_at(self.pins.len() - fitting.count());
        if shown.is_empty() {
            return String::new();
        }
        let mut by_length: Vec<_> = shown.iter().enumerate().collect();
        by_length.sort_by_key(|(_, pin)| pin.text.len());
        let mut lines = vec![String::new(); shown.len()];
        for (served, (at, pin)) in by_length.into_iter().enumerate() {
            lines[at] = line(pin, (room / (shown.len() - served)).saturating_sub(LINE_BYTES));
            room = room.saturating_sub(lines[at].len());
        }
        let counted = match left_out.len() {
            0 => String::new(),
            count => format!("\n- (Older pins that there is no room for: {count})"),
        };
        format!("\n## Pinned, oldest first{counted}{}", lines.concat())
    }
}

fn line(note: &Note, bytes: usize) -> String {
    format!("\n- {}{}", inert::line(&excerpt(&note.text, bytes)), citation(note))
}

fn whole(item: &ThreadItem) -> Note {
    Note { text: item_text(item), item: Some(item.id().clone()), turn: None }
}

/// The item as it finished, after its label.
fn pinned(pin: &Pin, history: &[Arc<Step>]) -> Option<Note> {
    let onward = &history[history.partition_point(|step| step.depth < pin.begun)..];
    let items = onward.iter().flat_map(|step| &step.parts).map(Part::item);
    let mut states = items.filter(|item| *item.id() == pin.id);
    let note = whole(states.clone().find(|item| !item.is_in_progress()).or_else(|| states.next())?);
    Some(match &pin.label {
        Some(label) => note.with(format!("(Note: {label}) {}", note.text)),
        None => note,
    })
}

fn is_request(item: &ThreadItem) -> bool {
    matches!(item.body(), ItemBody::UserMessage(message) if request_in(&message.text()).is_some())
        && item.in_reply_to().is_none()
}

/// Whether it is a call of threadle's MCP server, whose name each tool wraps in its own way.
fn is_own_call(item: &ThreadItem) -> bool {
    let server = match item.body() {
        ItemBody::McpToolCall(call) => Some(&call.server),
        ItemBody::DynamicToolCall(call) => call.namespace.as_ref(),
        _ => None,
    };
    server.is_some_and(|server| server.ends_with("threadle"))
}
