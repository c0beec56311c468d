//! What people, the model and the harness say, as against the calls.

use super::Recorder;
use crate::{
    model::{
        AgentMessage, CompactionStrategy, ContextCompaction, HookPrompt, HookPromptFragment,
        InReplyTo, ItemId, Reasoning, ThreadItem, UserInput, UserMessage,
    },
    protocol::ThreadChange,
};

impl Recorder<'_> {
    /// What a person sent. It begins a turn, unless the harness marks turns itself.
    pub fn prompt(&mut self, id: Option<&str>, content: Vec<UserInput>) -> Option<ItemId> {
        let message = user_message(content)?;
        self.make_way_for_prompt();
        Some(self.item(id, message))
    }

    /// What a person sent while the agent was at work. It joins the turn.
    pub fn steer(&mut self, id: Option<&str>, content: Vec<UserInput>) -> Option<ItemId> {
        Some(self.item(id, user_message(content)?))
    }

    /// What a person said to reject a call, or to answer a question that it asked.
    pub fn respond(&mut self, call_id: &str, question: Option<&str>, text: &str) {
        let Some(message) = user_message(vec![UserInput::text(text)]) else { return };
        let body = message.into();
        let mut ids = (1_u64..).map(|number| format!("{call_id}-reply-{number}"));
        let id = ids.find(|id| !self.has_id(id));
        let item = ThreadItem::new(self.begin_item(id.as_deref(), &body), body);
        let call = InReplyTo { id: ItemId::adopt(call_id), question: question.map(str::to_owned) };
        self.emit(ThreadChange::Item(item.with_in_reply_to(&call)));
    }

    pub fn prompt_text(&mut self, id: Option<&str>, text: &str) {
        self.prompt(id, vec![UserInput::text(text)]);
    }

    pub fn say(&mut self, id: Option<&str>, text: impl Into<String>) {
        let text = text.into();
        if !text.trim().is_empty() {
            self.item(id, AgentMessage::from_text(text));
        }
    }

    pub fn think(&mut self, id: Option<&str>, reasoning: Reasoning) {
        if reasoning != Reasoning::default() {
            self.item(id, reasoning);
        }
    }

    /// Text that the harness sent to the model, and that nobody typed.
    pub fn inject(&mut self, origin: &str, text: &str) {
        if !text.trim().is_empty() {
            let fragment = HookPromptFragment { text: text.into(), hook_run_id: origin.into() };
            let id = ItemId::adopt(&self.unique_id(None, "injected"));
            let item = ThreadItem::new(id, HookPrompt { fragments: vec![fragment] });
            self.record_settings();
            self.emit(ThreadChange::Injected(item));
        }
    }

    /// A compaction, after which the context is its summary, its tail and the items in `kept`.
    pub fn compact(&mut self, id: Option<&str>, mut body: ContextCompaction, kept: Vec<ItemId>) {
        body.strategy = Some(CompactionStrategy::Provided);
        body.summary = body.summary.filter(|summary| !summary.trim().is_empty());
        let body = body.into();
        let item = ThreadItem::new(self.begin_item(id, &body), body);
        self.emit(ThreadChange::Compacted { item, kept, cut: None });
    }

    /// A compaction that keeps everything from `first_kept` on, or nothing.
    pub fn summarise(&mut self, id: Option<&str>, summary: String, first_kept: Option<ItemId>) {
        let body = ContextCompaction {
            summary: Some(summary),
            first_kept_item_id: first_kept,
            ..ContextCompaction::default()
        };
        self.compact(id, body, Vec::new());
    }

    pub fn label(&mut self, item_id: ItemId, label: Option<String>) {
        self.emit(ThreadChange::Annotated { item_id, turn_id: None, pinned: None, label });
    }
}

/// The message, unless it is blank.
fn user_message(mut content: Vec<UserInput>) -> Option<UserMessage> {
    content.retain(|part| part.as_text().is_none_or(|text| !text.trim().is_empty()));
    (!content.is_empty()).then_some(UserMessage { content, client_id: None })
}
