//! What items say, as plain text.

use std::borrow::Cow;

use serde_json::Value;

use super::text::prefix;
use crate::model::{ItemBody, ItemStatus, Json, ThreadItem, ToolOutput, UserInput};

/// Members that hold encoded data or bookkeeping, and no words.
const WORDLESS: [&str; 5] = ["type", "signature", "encrypted_content", "mimeType", "media_type"];

/// An item's content, borrowed where it can be.
#[derive(Debug, Default)]
pub(crate) struct Content<'a> {
    /// The message, or the call.
    pub said: Vec<Cow<'a, str>>,
    /// What the call returned.
    pub output: Vec<Cow<'a, str>>,
    /// The images and recordings in the message.
    pub said_media: u64,
    /// The images and recordings in the output.
    pub output_media: u64,
}

/// All the words of an item: its message, or its call and then the output. Encoded data is left out.
pub(crate) fn item_text(item: &ThreadItem) -> String {
    let Content { mut said, output, .. } = Content::of(item);
    said.extend(output);
    said.join("\n")
}

impl<'a> Content<'a> {
    pub fn of(item: &'a ThreadItem) -> Self {
        let mut content = Self::default();
        content.read_message(item);
        content.read_output(item);
        content
    }

    /// What a call returned, which saves reading its arguments.
    pub fn output_of(item: &'a ThreadItem) -> Vec<Cow<'a, str>> {
        let mut content = Self::default();
        content.read_output(item);
        content.output
    }

    fn say(&mut self, texts: impl IntoIterator<Item = &'a String>) {
        self.said.extend(texts.into_iter().map(Cow::from));
    }

    fn say_json(&mut self, json: &Json) {
        self.said_media += json_words(json, &mut self.said);
    }

    fn read_message(&mut self, item: &'a ThreadItem) {
        match item.body() {
            ItemBody::UserMessage(message) => {
                for part in &message.content {
                    match part {
                        UserInput::Text { text, .. } => self.say([text]),
                        UserInput::Skill { name, path } | UserInput::Mention { name, path } => {
                            self.say([name, path]);
                        }
                        UserInput::Unknown => {}
                        _ => self.said_media += 1,
                    }
                }
            }
            ItemBody::HookPrompt(hook) => self.say(hook.fragments.iter().map(|part| &part.text)),
            ItemBody::AgentMessage(message) => self.say([&message.text]),
            ItemBody::Plan(plan) => self.say([&plan.text]),
            ItemBody::Reasoning(thought) => {
                self.say(thought.summary.iter().chain(&thought.content))
            }
            ItemBody::CommandExecution(run) => self.say([&run.command]),
            ItemBody::FileChange(edit) => {
                self.say(edit.changes.iter().flat_map(|change| [&change.path, &change.diff]));
            }
            ItemBody::McpToolCall(call) => {
                self.say([&call.server, &call.tool]);
                self.say_json(&call.arguments);
            }
            ItemBody::DynamicToolCall(call) => {
                self.say([&call.tool]);
                self.say_json(&call.arguments);
            }
            ItemBody::FunctionCallOutput(output) => self.say([&output.name]),
            ItemBody::CollabAgentToolCall(call) => {
                self.say([&call.tool].into_iter().chain(&call.prompt))
            }
            ItemBody::SubAgentActivity(news) => self.say([&news.agent_path, &news.kind]),
            ItemBody::WebSearch(search) => self.say([&search.query]),
            ItemBody::ImageView(image) => self.say([&image.path]),
            ItemBody::ImageGeneration(image) => {
                self.say(image.revised_prompt.iter().chain(&image.saved_path));
            }
            ItemBody::EnteredReviewMode(mode) => self.say([&mode.review]),
            ItemBody::ExitedReviewMode(mode) => self.say([&mode.review]),
            ItemBody::ContextCompaction(compaction) => self.say(&compaction.summary),
            ItemBody::BranchSummary(branch) => self.say([&branch.summary]),
            ItemBody::Custom(custom) => {
                self.say([&custom.kind]);
                self.say_json(&custom.data);
            }
            ItemBody::Unknown { .. } => self.say_json(item.json()),
            ItemBody::Sleep(_) => {}
        }
    }

    fn read_output(&mut self, item: &'a ThreadItem) {
        let mut documents: Vec<&Json> = Vec::new();
        match item.body() {
            // Why an edit failed is worth reading, and that it succeeded is not.
            ItemBody::FileChange(edit) if edit.status != ItemStatus::Completed => {
                let reason = item.answer();
                let reason = reason.iter().filter_map(ToolOutput::as_text);
                self.output.extend(reason.map(|text| text.to_owned().into()));
            }
            ItemBody::CommandExecution(run) => {
                self.output.extend(run.aggregated_output.as_ref().map(Cow::from));
            }
            ItemBody::DynamicToolCall(call) => {
                for part in call.content_items.iter().flatten() {
                    match part {
                        ToolOutput::InputText { text } => self.output.push(text.into()),
                        ToolOutput::Unknown => {}
                        _ => self.output_media += 1,
                    }
                }
            }
            ItemBody::McpToolCall(call) => {
                self.output.extend(call.error.as_ref().map(|error| Cow::from(&error.message)));
                if let Some(result) = &call.result {
                    documents.extend(result.content.iter().chain(&result.structured_content));
                }
            }
            ItemBody::FunctionCallOutput(output) => documents.push(&output.output),
            ItemBody::CollabAgentToolCall(call) => documents.extend(call.agents_states.values()),
            ItemBody::WebSearch(search) => documents.extend(search.results.iter().flatten()),
            ItemBody::ImageGeneration(image) => {
                self.output_media += u64::from(image.result.is_some())
            }
            _ => {}
        }
        for json in documents {
            self.output_media += json_words(json, &mut self.output);
        }
    }
}

/// Adds the strings and numbers in `json` to `words`, and returns how many encoded files it skipped.
pub(super) fn json_words(json: &Json, words: &mut Vec<Cow<'_, str>>) -> u64 {
    fn walk(value: Value, words: &mut Vec<Cow<'_, str>>) -> u64 {
        match value {
            Value::String(text) if is_encoded(&text) => return 1,
            Value::String(text) => words.push(text.into()),
            Value::Number(number) => words.push(number.to_string().into()),
            Value::Array(values) => {
                return values.into_iter().map(|value| walk(value, words)).sum();
            }
            Value::Object(members) => {
                let worded =
                    members.into_iter().filter(|(key, _)| !WORDLESS.contains(&key.as_str()));
                return worded.map(|(_, value)| walk(value, words)).sum();
            }
            Value::Null | Value::Bool(_) => {}
        }
        0
    }
    match serde_json::from_str(json.as_str()) {
        Ok(value) => walk(value, words),
        // Nested too deeply, or with a number out of range.
        Err(_) => {
            words.push(json.to_string().into());
            0
        }
    }
}

/// Whether this is a file in base64, bare or in a `data:` URL.
fn is_encoded(text: &str) -> bool {
    const SAMPLE: usize = 1024;
    let start = prefix(text, SAMPLE);
    let is_base64 = || {
        start.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
            && start.bytes().any(|byte| byte.is_ascii_uppercase())
            && start.bytes().any(|byte| byte.is_ascii_lowercase())
    };
    (start.starts_with("data:") && start.contains(";base64,"))
        || (text.len() > SAMPLE && is_base64())
}
