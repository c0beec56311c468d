//! Turns a thread's history, and what happens on it, into an editor's updates. It does no I/O.
//!
//! An editor can only add to a message, so this remembers what has been shown of each unfinished item.

use std::{collections::HashMap, path::PathBuf};

use agent_client_protocol_schema::v1::{
    ContentBlock, ContentChunk, MessageId, Notice, NoticeSeverity, Plan, PlanEntry,
    PlanEntryPriority, PlanEntryStatus, SessionUpdate, ToolCall, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields,
};
use indexmap::IndexMap;
use serde_json::Value;

use super::{calls, content};
use crate::{
    context::inert,
    model::{ItemBody, ItemId, ItemStatus, ThreadItem, Turn, TurnId, TurnStatus},
    protocol::{TurnPlanStep, TurnPlanStepStatus},
};

/// How much of a running command's output is kept to show. Each update carries all of it.
const LIVE_OUTPUT_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Voice {
    User,
    Agent,
    Thought,
}

#[derive(Default)]
pub(super) struct Transcript {
    /// What relative paths start from.
    pub cwd: PathBuf,
    pub takes_notices: bool,
    /// What is to be sent.
    updates: Vec<SessionUpdate>,
    texts: HashMap<String, Streamed>,
    calls: IndexMap<String, OpenCall>,
    /// The message that the last chunk was of, unless a call has been shown since.
    last: Option<(Voice, String)>,
}

#[derive(Default)]
struct Streamed {
    text: String,
    part: u32,
}

struct OpenCall {
    card: ToolCall,
    output: String,
    has_unsent_output: bool,
}

/// An item's name in the editor. Its own id is unique only within its turn.
pub(super) fn key(turn: &TurnId, item: &ItemId) -> String {
    format!("{turn}/{item}")
}

impl Transcript {
    pub fn take(&mut self) -> Vec<SessionUpdate> {
        std::mem::take(&mut self.updates)
    }

    pub fn push(&mut self, update: SessionUpdate) {
        self.updates.push(update);
    }

    pub fn replay(&mut self, turn: &Turn) {
        for item in &turn.items {
            match item.is_in_progress() {
                true => self.start(&turn.id, item),
                false => self.finish(&turn.id, item),
            }
        }
        if turn.status != TurnStatus::InProgress {
            self.end_turn();
        }
        if let Some(error) = &turn.error {
            self.remark(&format!("The turn failed: {}", error.message));
        }
    }

    pub fn start(&mut self, turn: &TurnId, item: &ThreadItem) {
        let key = key(turn, item.id());
        let Some(mut card) = calls::card(&key, item, &self.cwd) else { return };
        // Its end follows at once, with the same content.
        if !item.is_in_progress() {
            card.content.clear();
        }
        self.open_call(card.status(ToolCallStatus::InProgress));
    }

    pub fn finish(&mut self, turn: &TurnId, item: &ThreadItem) {
        let key = key(turn, item.id());
        match item.body() {
            ItemBody::UserMessage(message) => {
                for part in &message.content {
                    self.chunk(Voice::User, &key, content::block(part));
                }
            }
            ItemBody::AgentMessage(message) => self.finish_text(Voice::Agent, &key, &message.text),
            ItemBody::ExitedReviewMode(mode) => self.finish_text(Voice::Agent, &key, &mode.review),
            ItemBody::Reasoning(thought) => {
                let parts =
                    if thought.summary.is_empty() { &thought.content } else { &thought.summary };
                if self.texts.remove(&key).is_none() {
                    self.finish_text(Voice::Thought, &key, &parts.join("\n\n"));
                }
            }
            ItemBody::Plan(plan) => match checklist(&plan.text) {
                Some(steps) => self.plan(&steps),
                None => self.finish_text(Voice::Agent, &key, &plan.text),
            },
            body => {
                let Some(card) = calls::card(&key, item, &self.cwd) else { return };
                let steps = card.raw_input.as_ref().and_then(to_do_list);
                let is_shown = self.calls.shift_remove(&key).is_some();
                self.show_call(card, is_shown);
                if let (ItemBody::DynamicToolCall(_), Some(steps)) = (body, steps) {
                    self.plan(&steps);
                }
            }
        }
    }

    /// Adds to a message or a thought, which may come in numbered parts.
    pub fn extend_text(&mut self, voice: Voice, key: &str, part: u32, delta: &str) {
        if delta.is_empty() {
            return;
        }
        let shown = self.texts.entry(key.to_owned()).or_default();
        let is_new_part =
            std::mem::replace(&mut shown.part, part) != part && !shown.text.is_empty();
        let delta = if is_new_part { format!("\n\n{delta}") } else { delta.to_owned() };
        shown.text += &delta;
        self.chunk(voice, key, delta.into());
    }

    /// Notes a call's output, for [`show_output`](Self::show_output).
    pub fn extend_output(&mut self, key: &str, delta: &str) {
        let Some(OpenCall { output, has_unsent_output, .. }) = self.calls.get_mut(key) else {
            return;
        };
        output.push_str(delta);
        let excess = output.len().saturating_sub(LIVE_OUTPUT_BYTES);
        output.drain(..(excess..).find(|&at| output.is_char_boundary(at)).unwrap_or(0));
        *has_unsent_output = true;
    }

    pub fn has_unsent_output(&self) -> bool {
        self.calls.values().any(|call| call.has_unsent_output)
    }

    pub fn show_output(&mut self) {
        for (key, call) in self.calls.iter_mut().filter(|(_, call)| call.has_unsent_output) {
            call.has_unsent_output = false;
            let content = [call.card.content.clone(), calls::output(&call.output)].concat();
            let fields = ToolCallUpdateFields::new().content(content);
            self.updates
                .push(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(key.clone(), fields)));
        }
    }

    /// The card of a call that has not finished.
    pub fn open_card(&self, key: &str) -> Option<&ToolCall> {
        self.calls.get(key).map(|call| &call.card)
    }

    /// Shows a call that has not finished, or changes its card.
    pub fn open_call(&mut self, card: ToolCall) {
        let call = OpenCall { card: card.clone(), output: String::new(), has_unsent_output: false };
        let is_shown = self.calls.insert(card.tool_call_id.to_string(), call).is_some();
        self.show_call(card, is_shown);
    }

    /// Ends the calls that are left, so that no card waits for ever.
    pub fn end_turn(&mut self) {
        self.texts.clear();
        for (_, OpenCall { mut card, output, .. }) in std::mem::take(&mut self.calls) {
            card.content.extend(calls::output(&output));
            self.show_call(calls::with_status(card, ItemStatus::Interrupted), true);
        }
    }

    pub fn plan(&mut self, steps: &[TurnPlanStep]) {
        let entry = |step: &TurnPlanStep| {
            let status = match step.status {
                TurnPlanStepStatus::Pending => PlanEntryStatus::Pending,
                TurnPlanStepStatus::InProgress => PlanEntryStatus::InProgress,
                TurnPlanStepStatus::Completed => PlanEntryStatus::Completed,
            };
            PlanEntry::new(&step.step, PlanEntryPriority::Medium, status)
        };
        self.push(SessionUpdate::Plan(Plan::new(steps.iter().map(entry).collect())));
    }

    /// Says something in threadle's own voice, as a quotation in the conversation.
    pub fn remark(&mut self, text: &str) {
        self.chunk(Voice::Agent, ItemId::generate().as_str(), inert::quoted(text).into());
    }

    /// A [`remark`](Self::remark) of passing interest, which an editor may have another place for.
    pub fn warn(&mut self, text: &str) {
        match self.takes_notices {
            true => self.push(SessionUpdate::Notice(Notice::new(NoticeSeverity::Warning, text))),
            false => self.remark(text),
        }
    }

    /// The editor has shown a message of the user's by itself.
    pub fn note_prompt(&mut self) {
        self.last = None;
    }

    fn finish_text(&mut self, voice: Voice, key: &str, text: &str) {
        let shown = self.texts.remove(key).unwrap_or_default().text;
        let rest = match text.strip_prefix(&shown) {
            Some(rest) => rest.to_owned(),
            None if text.trim() == shown.trim() => return,
            None => format!("\n\n{text}"),
        };
        if !rest.is_empty() {
            self.chunk(voice, key, rest.into());
        }
    }

    fn chunk(&mut self, voice: Voice, key: &str, mut block: ContentBlock) {
        let before = self.last.replace((voice, key.to_owned()));
        // An editor that ignores `messageId` joins the chunks of one voice.
        if let ContentBlock::Text(block) = &mut block
            && before.is_some_and(|(last_voice, last_key)| last_voice == voice && last_key != key)
        {
            block.text.insert_str(0, "\n\n");
        }
        let chunk = ContentChunk::new(block).message_id(MessageId::new(key));
        self.push(match voice {
            Voice::User => SessionUpdate::UserMessageChunk(chunk),
            Voice::Agent => SessionUpdate::AgentMessageChunk(chunk),
            Voice::Thought => SessionUpdate::AgentThoughtChunk(chunk),
        });
    }

    fn show_call(&mut self, card: ToolCall, is_shown: bool) {
        if is_shown {
            self.push(SessionUpdate::ToolCallUpdate(card.into()));
        } else {
            self.last = None;
            self.push(SessionUpdate::ToolCall(card));
        }
    }
}

/// The steps of a plan that is nothing but a Markdown checklist.
fn checklist(text: &str) -> Option<Vec<TurnPlanStep>> {
    let step = |line: &str| {
        let (mark, step) = line.strip_prefix(['-', '*'])?.strip_prefix(" [")?.split_once("] ")?;
        let status = match mark {
            " " => TurnPlanStepStatus::Pending,
            "x" | "X" => TurnPlanStepStatus::Completed,
            _ => return None,
        };
        Some(TurnPlanStep::new(step, status))
    };
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(step).collect::<Option<Vec<_>>>().filter(|steps| !steps.is_empty())
}

/// The steps in the arguments of one of the common harnesses' to-do tools.
fn to_do_list(arguments: &Value) -> Option<Vec<TurnPlanStep>> {
    let step = |step: &Value| {
        let text = ["content", "step", "description"].iter().find_map(|key| step[*key].as_str())?;
        let status = match step["status"].as_str()? {
            "in_progress" | "inProgress" => TurnPlanStepStatus::InProgress,
            "completed" | "cancelled" => TurnPlanStepStatus::Completed,
            _ => TurnPlanStepStatus::Pending,
        };
        Some(TurnPlanStep::new(text, status))
    };
    ["todos", "plan"].iter().find_map(|key| arguments[*key].as_array())?.iter().map(step).collect()
}
