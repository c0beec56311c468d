//! Compactions. Codex marks one in up to four ways, and adjacent marks are a single boundary.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    items::Input,
    records::{Compacted, Item},
    session::Session,
};
use crate::{
    harness::reading::{Time, fingerprint, opaque},
    model::{AgentMessage, ContextCompaction, Format, ItemId, Json},
};

/// What is not recorded yet, since the next line may change it.
#[derive(Default)]
pub(super) struct Held {
    /// The last reply, which may turn out to be a summary.
    reply: Option<Reply>,
    /// The boundary that further marks would join.
    open: Option<Boundary>,
    /// What was typed after `/review`. The turn that it starts comes next, and has no prompt.
    pub review: Option<String>,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.reply.is_none() && self.open.is_none() && self.review.is_none()
    }
}

/// The messages so far, which a compaction may keep.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Messages {
    /// By the hash of their text, which is all that a replacement repeats.
    by_text: FxHashMap<u64, Vec<ItemId>>,
    prompts: Vec<ItemId>,
}

struct Reply {
    at: Time,
    id: Option<String>,
    message: AgentMessage,
}

#[derive(Default)]
struct Boundary {
    at: Time,
    item: ContextCompaction,
    kept: Vec<ItemId>,
    /// Text to put before the model afresh, each with its role.
    injected: Vec<(String, String)>,
}

/// Whether this user message brings a summary from before a compaction.
pub(super) fn is_handed_over(text: &str) -> bool {
    text.trim_start().starts_with("Another language model started to solve this problem")
}

fn is_checkpoint(text: &str) -> bool {
    text.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with("CONTEXT CHECKPOINT")
}

impl Messages {
    pub fn note_prompt(&mut self, text: &str, id: ItemId) {
        self.prompts.push(id.clone());
        self.note_message(text, id);
    }

    fn note_message(&mut self, text: &str, id: ItemId) {
        self.by_text.entry(fingerprint(text)).or_default().push(id);
    }

    /// The latest message with this text that is not among `taken`.
    fn find(&self, text: &str, taken: &[ItemId]) -> Option<ItemId> {
        let ids = self.by_text.get(&fingerprint(text))?;
        ids.iter().rev().find(|id| !taken.contains(id)).cloned()
    }
}

impl Session<'_> {
    pub(super) fn reply(&mut self, item: Item) {
        let text = item.content.text();
        if is_checkpoint(&text) {
            self.written_summary(text);
        } else if !text.trim().is_empty() {
            self.go_on();
            let message = AgentMessage { text, phase: item.phase.0 };
            self.held.reply = Some(Reply { at: self.recorder.now(), id: item.id, message });
        }
    }

    pub(super) fn inject(&mut self, item: &Item, texts: &[String]) {
        let role = item.role.as_deref().unwrap_or("user");
        for text in texts {
            self.record_reply();
            match &mut self.held.open {
                Some(boundary) => boundary.injected.push((role.to_owned(), text.clone())),
                None => self.recorder.inject(role, text),
            }
        }
    }

    pub(super) fn written_summary(&mut self, summary: String) {
        if !self.state.is_just_compacted {
            self.mark(&summary).item.summary.get_or_insert(summary);
        }
    }

    pub(super) fn encrypted_summary(&mut self, item: &Item) {
        if !self.state.is_just_compacted {
            let blob = item.encrypted_content.as_ref().map(|blob| {
                let block = serde_json::json!({"type": "compaction", "encrypted_content": blob});
                opaque(Format::OpenaiResponses, self.recorder.model(), Json::of(&block))
            });
            self.mark("").item.opaque = blob;
        }
    }

    pub(super) fn compacted(&mut self, compacted: Compacted) {
        let summary = compacted.message.filter(|message| !message.trim().is_empty());
        self.state.is_just_compacted = false;
        let boundary = self.mark(summary.as_deref().unwrap_or_default());
        boundary.item.summary = summary.or(boundary.item.summary.take());
        let kept = match compacted.replacement_history {
            Some(history) => self.replace_with(history),
            None => self.state.messages.prompts.clone(),
        };
        self.mark("").kept = kept;
    }

    /// Finds the items that the model's new history repeats, and adds the rest to the boundary.
    fn replace_with(&mut self, history: Vec<Item>) -> Vec<ItemId> {
        let mut kept = Vec::new();
        for item in history {
            let text = item.content.text();
            match (item.r#type.as_str(), item.role.as_deref()) {
                ("compaction" | "compaction_summary", _) => self.encrypted_summary(&item),
                ("message", _) if is_handed_over(&text) => self.written_summary(text),
                ("message", _) if self.mark("").item.summary.as_ref() == Some(&text) => {}
                ("message", Some("assistant")) => match self.state.messages.find(&text, &kept) {
                    Some(id) => kept.push(id),
                    None => self.written_summary(text),
                },
                ("message", _) => {
                    let mut input = Input::of(&item);
                    let text = input.typed_text();
                    match self.state.messages.find(&text, &kept).filter(|_| !input.typed.is_empty())
                    {
                        Some(id) => kept.push(id),
                        None => input.injected.push(text),
                    }
                    self.inject(&item, &input.injected);
                }
                _ => kept.extend(item.call_id.or(item.id).as_deref().map(ItemId::adopt)),
            }
        }
        kept
    }

    /// The open boundary. A reply that `summary` only repeats is no reply.
    fn mark(&mut self, summary: &str) -> &mut Boundary {
        self.held.reply.take_if(|reply| {
            let rest = summary.trim_end().strip_suffix(reply.message.text.trim());
            rest.is_some_and(|rest| {
                rest.is_empty() || (is_handed_over(rest) && rest.ends_with('\n'))
            })
        });
        self.record_reply();
        let at = self.recorder.now();
        self.held.open.get_or_insert_with(|| Boundary { at, ..Boundary::default() })
    }

    /// Records what was held back, before something that is no mark.
    pub(super) fn go_on(&mut self) {
        self.settle();
        self.state.is_just_compacted = false;
    }

    /// Records what was held back.
    pub(super) fn settle(&mut self) {
        self.record_reply();
        if let Some(Boundary { at, item, kept, injected }) = self.held.open.take() {
            self.recorder.as_of(at, |recorder| {
                recorder.compact(None, item, kept);
                injected.iter().for_each(|(role, text)| recorder.inject(role, text));
            });
            self.state.is_just_compacted = true;
        }
    }

    pub(super) fn record_reply(&mut self) {
        if let Some(Reply { at, id, message }) = self.held.reply.take() {
            let text = message.text.clone();
            let id = self.recorder.as_of(at, |recorder| recorder.item(id.as_deref(), message));
            self.state.messages.note_message(&text, id);
        }
    }
}
