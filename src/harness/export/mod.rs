//! A thread's present path, for people and for other tools.

mod call;
mod claude_code;
mod codex;
mod dialogue;
mod gemini_cli;
mod markdown;
mod opencode;
mod pi;
mod text;

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

pub(super) use self::call::Call;
use self::call::CallIds;
use super::Harness;
use crate::{
    model::{ItemBody, ItemId, Reasoning, Settings, ThreadItem, UserInput},
    protocol::{Seed, ThreadChange, ThreadEvent, ThreadHeader},
};

/// A tool whose sessions can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Foreign {
    ClaudeCode,
    Codex,
    Pi,
    GeminiCli,
    Opencode,
}

impl Foreign {
    pub fn harness(self) -> Harness {
        match self {
            Self::ClaudeCode => Harness::ClaudeCode,
            Self::Codex => Harness::Codex,
            Self::Pi => Harness::Pi,
            Self::GeminiCli => Harness::GeminiCli,
            Self::Opencode => Harness::Opencode,
        }
    }
}

/// The events of one path, with each item once and in its last version.
pub(crate) struct Transcript {
    /// The session's id in the tool.
    pub id: String,
    pub(super) header: ThreadHeader,
    /// As they stand at the head.
    pub settings: Settings,
    /// The provider that Codex is to go on with. Once it has indexed a rollout that names none, its
    /// app-server refuses to resume that.
    pub codex_provider: Option<String>,
    pub(super) events: Vec<ThreadEvent>,
    /// Where in `events` the items in progress are.
    unfinished: FxHashMap<ItemId, usize>,
}

impl Transcript {
    /// From the events of a flattened export. None is dated after `now_ms`, so that what a tool
    /// adds to the session is later than all of them.
    pub fn new(id: String, mut header: ThreadHeader, path: Vec<ThreadEvent>, now_ms: i64) -> Self {
        header.created_at_ms = header.created_at_ms.map(|at_ms| at_ms.min(now_ms));
        let (settings, events, unfinished) = Default::default();
        let mut transcript =
            Self { id, header, settings, codex_provider: None, events, unfinished };
        for event in path {
            transcript.push(ThreadEvent { at_ms: event.at_ms.min(now_ms), ..event });
        }
        transcript
    }

    fn push(&mut self, event: ThreadEvent) {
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

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        markdown::write(self, out)
    }

    /// For an agent that can be given it only in a message.
    pub fn as_text(&self) -> String {
        text::of(self)
    }

    pub fn write(&self, tool: Foreign, out: &mut dyn Write) -> io::Result<()> {
        match tool {
            Foreign::ClaudeCode => claude_code::write(self, out),
            Foreign::Codex => codex::write(self, out),
            Foreign::Pi => pi::write(self, out),
            Foreign::GeminiCli => gemini_cli::write(self, out),
            Foreign::Opencode => opencode::write(self, out),
        }
    }

    /// The name under which the tool looks for the file.
    pub fn file_name(&self, tool: Foreign) -> String {
        let (id, created) = (&self.id, |format| timestamp(self.created_ms()).strftime(format));
        match tool {
            Foreign::ClaudeCode => format!("{id}.jsonl"),
            Foreign::Codex => format!("rollout-{}-{id}.jsonl", created("%Y-%m-%dT%H-%M-%S")),
            Foreign::Pi => format!("{}-000Z_{id}.jsonl", created("%Y-%m-%dT%H-%M-%S")),
            Foreign::GeminiCli => format!("session-{}-{id:.8}.jsonl", created("%Y-%m-%dT%H-%M")),
            Foreign::Opencode => format!("{id}.json"),
        }
    }

    /// What tells all this from whatever a tool adds to it.
    pub fn seed(&self) -> Seed {
        let is_prompt = |event: &&ThreadEvent| matches!(&event.change, ThreadChange::Item(item) if matches!(item.body(), ItemBody::UserMessage(_)));
        let prompt = self.events.iter().rfind(is_prompt).map_or(0, |event| event.at_ms);
        let times = self.events.iter().map(|event| event.at_ms);
        Seed::new(prompt, times.fold(self.created_ms(), i64::max))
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
