//! Digests of what events say. They cover chosen fields, so the wire can gain others.

use crate::{
    model::{ItemBody, Json, ThreadItem, ToolOutput, UserInput},
    protocol::ThreadChange,
};

/// A digest of a run of events. That of no events is 0.
pub(super) type Digest = u64;

/// The digest of a run that goes on with `change`. The time is left out, since that of a source
/// with no times is when it was last written.
pub(super) fn after(before: Digest, change: &ThreadChange) -> Digest {
    let mut hasher = Hasher::default();
    hasher.0.update(&before.to_le_bytes());
    hasher.change(change);
    hasher.finish()
}

/// The same, as a cursor of version 0 has it.
pub(super) fn after_in_version_0(before: Digest, change: &ThreadChange) -> Digest {
    let mut hasher = Hasher::default();
    hasher.0.update(&before.to_le_bytes()).update(Json::of(change).as_str().as_bytes());
    hasher.finish()
}

/// The digest of an item without its id.
pub(super) fn of_content(item: &ThreadItem) -> Digest {
    Hasher::default().content(item).finish()
}

pub(super) fn of_bytes(bytes: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.0.update(bytes);
    hasher.finish()
}

#[derive(Default)]
struct Hasher(blake3::Hasher);

impl Hasher {
    fn change(&mut self, change: &ThreadChange) -> &mut Self {
        match change {
            ThreadChange::Settings(set) => (self.text("settings").text(&set.cwd))
                .texts([&set.model, &set.model_provider, &set.effort].into_iter().flatten())
                .texts(&set.base_instructions)
                .texts(&set.developer_instructions),
            ThreadChange::TurnStarted { turn_id } => self.text("start").text(turn_id.as_str()),
            ThreadChange::TurnEnded { status, error, .. } => {
                self.text("end").value(status).texts(error.iter().map(|error| &error.message))
            }
            ThreadChange::Item(item) => self.text("item").item(item),
            ThreadChange::CommandUpdated { item_id, status, exit_code, output } => {
                self.text("exit").value(&(item_id, status, exit_code)).texts(output)
            }
            ThreadChange::Injected(item) => self.text("injected").item(item),
            ThreadChange::Message { message, .. } => self.text("message").text(message.as_str()),
            ThreadChange::Usage { turn, .. } => {
                self.text("usage").value(&(turn.input_tokens, turn.output_tokens))
            }
            ThreadChange::Compacted { item, kept, .. } => {
                self.text("compacted").item(item).value(kept)
            }
            ThreadChange::Annotated { item_id, pinned, label, .. } => {
                self.text("annotated").value(&(item_id, pinned, label))
            }
            ThreadChange::Goal(goal) => {
                self.text("goal").texts(goal.iter().map(|goal| &goal.objective))
            }
            ThreadChange::HeadMoved { item_id } => self.text("moved").value(item_id),
            ThreadChange::Rewound { entries } => self.text("rewound").value(entries),
        }
    }

    fn item(&mut self, item: &ThreadItem) -> &mut Self {
        self.text(item.id().as_str()).content(item)
    }

    fn content(&mut self, item: &ThreadItem) -> &mut Self {
        self.text(item.body().type_name());
        match item.body() {
            ItemBody::UserMessage(message) => self.texts(message.content.iter().map(input)),
            ItemBody::AgentMessage(message) => self.text(&message.text),
            ItemBody::Plan(plan) => self.text(&plan.text),
            ItemBody::HookPrompt(prompt) => self.texts(prompt.fragments.iter().map(|it| &it.text)),
            ItemBody::Reasoning(reasoning) => (self.texts(&reasoning.summary))
                .texts(&reasoning.content)
                .texts(reasoning.opaque.iter().map(|sealed| sealed.data.as_str())),
            ItemBody::CommandExecution(call) => (self.text(&call.command))
                .value(&(call.status, call.exit_code))
                .texts(&call.aggregated_output),
            ItemBody::FileChange(call) => (self.value(&call.status))
                .texts(call.changes.iter().flat_map(|change| [&change.path, &change.diff]))
                .texts(item.answer().iter().map(output)),
            ItemBody::McpToolCall(call) => (self.text(&call.tool).text(call.arguments.as_str()))
                .value(&call.status)
                .texts(call.result.iter().flat_map(|it| &it.content).map(Json::as_str))
                .texts(call.error.iter().map(|error| &error.message)),
            ItemBody::DynamicToolCall(call) => (self.text(&call.tool))
                .text(call.arguments.as_str())
                .value(&call.status)
                .texts(call.content_items.iter().flatten().map(output)),
            ItemBody::FunctionCallOutput(result) => self.text(result.output.as_str()),
            ItemBody::WebSearch(search) => self.text(&search.query),
            ItemBody::ImageGeneration(image) => self.texts(&image.result),
            ItemBody::ContextCompaction(compaction) => {
                self.texts(&compaction.summary).value(&compaction.first_kept_item_id)
            }
            ItemBody::BranchSummary(branch) => self.text(&branch.summary),
            ItemBody::Custom(custom) => self.text(&custom.kind).text(custom.data.as_str()),
            _ => self,
        }
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.0.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        self
    }

    fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        texts.into_iter().fold(self, |hasher, text| hasher.text(text.as_ref())).text("")
    }

    /// For ids, numbers and statuses, whose JSON is fixed. A struct's is not.
    fn value(&mut self, value: &impl serde::Serialize) -> &mut Self {
        self.text(Json::of(value).as_str())
    }

    fn finish(&self) -> Digest {
        let mut start = [0; 8];
        self.0.finalize_xof().fill(&mut start);
        u64::from_le_bytes(start)
    }
}

fn input(part: &UserInput) -> &str {
    match part {
        UserInput::Image { url, .. } => url.as_deref().unwrap_or_default(),
        part => part.as_text().unwrap_or_default(),
    }
}

fn output(part: &ToolOutput) -> &str {
    match part {
        ToolOutput::InputImage { image_url } => image_url,
        part => part.as_text().unwrap_or_default(),
    }
}
