//! A thread's present path, for people and for other tools.

mod call;
mod codex;
mod markdown;
mod pi;

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

pub(super) use self::call::Call;
use self::call::CallIds;
use crate::{
    model::{ItemBody, ItemId, Reasoning, Settings, ThreadId, ThreadItem, UserInput},
    protocol::{ThreadChange, ThreadEvent, ThreadHeader},
};

/// A format that has no room for all that a thread holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Foreign {
    Markdown,
    Codex,
    Pi,
}

/// The events of one path, with each item once and in its last version.
pub(crate) struct Transcript {
    pub(super) id: ThreadId,
    pub(super) header: ThreadHeader,
    /// As they stand at the head.
    pub(super) settings: Settings,
    pub(super) events: Vec<ThreadEvent>,
    /// Where in `events` the items in progress are.
    unfinished: FxHashMap<ItemId, usize>,
}

impl Transcript {
    pub fn new(id: ThreadId, header: ThreadHeader) -> Self {
        let (settings, events, unfinished) = Default::default();
        Self { id, header, settings, events, unfinished }
    }

    /// Adds an event of a flattened export.
    pub fn push(&mut self, event: ThreadEvent) {
        let mut place = None;
        match &event.change {
            ThreadChange::Settings(settings) => self.settings = (**settings).clone(),
            ThreadChange::Item(item) | ThreadChange::Injected(item) => {
                place = self.unfinished.remove(item.id());
                if item.is_in_progress() {
                    self.unfinished.insert(item.id().clone(), place.unwrap_or(self.events.len()));
                }
            }
            _ => {}
        }
        match place {
            Some(place) => self.events[place].change = event.change,
            None => self.events.push(event),
        }
    }

    pub fn write(&self, format: Foreign, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Foreign::Markdown => markdown::write(self, out),
            Foreign::Codex => codex::write(self, out),
            Foreign::Pi => pi::write(self, out),
        }
    }

    /// The name under which the format's tool looks for the file.
    pub fn file_name(&self, format: Foreign) -> String {
        let created = timestamp(self.created_ms()).strftime("%Y-%m-%dT%H-%M-%S");
        match format {
            Foreign::Markdown => format!("{}.md", self.id),
            Foreign::Codex => format!("rollout-{created}-{}.jsonl", self.id),
            Foreign::Pi => format!("{created}-000Z_{}.jsonl", self.id),
        }
    }

    pub(super) fn created_ms(&self) -> i64 {
        self.header.created_at_ms.unwrap_or_default()
    }
}

fn timestamp(ms: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(ms).unwrap_or_default()
}

/// A time as JavaScript writes it.
pub(super) fn iso(ms: i64) -> String {
    format!("{:.3}", timestamp(ms))
}

pub(super) fn write_line(
    out: &mut (impl Write + ?Sized),
    value: &impl Serialize,
) -> io::Result<()> {
    let mut line = serde_json::to_string(value)?;
    // A value that is kept as it was sent may be spread over lines. Strings hold no bare newline.
    if line.contains(['\n', '\r']) {
        line = line.replace(['\n', '\r'], " ");
    }
    line.push('\n');
    out.write_all(line.as_bytes())
}

/// The text of an item that is put before the model, and that is neither speech nor a call.
pub(super) fn note(item: &ThreadItem) -> Option<String> {
    Some(match item.body() {
        ItemBody::HookPrompt(prompt) => {
            prompt.fragments.iter().map(|fragment| &*fragment.text).collect::<Vec<_>>().join("\n")
        }
        ItemBody::BranchSummary(branch) => branch.summary.clone(),
        ItemBody::Custom(custom) if custom.in_context == Some(true) => call::plain(&custom.data),
        ItemBody::FunctionCallOutput(output) => call::plain(&output.output),
        _ => return None,
    })
}

/// What the agent said in an item, if it is speech.
pub(super) fn speech(item: &ThreadItem) -> Option<&str> {
    match item.body() {
        ItemBody::AgentMessage(message) => Some(&message.text),
        ItemBody::Plan(plan) => Some(&plan.text),
        ItemBody::ExitedReviewMode(exit) => Some(&exit.review),
        _ => None,
    }
}

/// A part of a user's message as text. For an image, that only says that there was one.
pub(super) fn input_text(input: &UserInput) -> String {
    match input {
        UserInput::Text { text, .. } => text.clone(),
        UserInput::Skill { path, .. }
        | UserInput::Mention { path, .. }
        | UserInput::LocalImage { path }
        | UserInput::LocalAudio { path } => format!("[{path}]"),
        UserInput::Image { .. } => "[image]".to_owned(),
        UserInput::Audio { .. } | UserInput::Unknown => "[attachment]".to_owned(),
    }
}

/// Reasoning as one text.
pub(super) fn thinking(reasoning: &Reasoning) -> String {
    let parts = if reasoning.content.is_empty() { &reasoning.summary } else { &reasoning.content };
    parts.join("\n\n")
}
