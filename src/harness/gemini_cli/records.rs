//! The parts of Gemini CLI's records that are read.

use std::fmt;

use serde::{Deserialize, Deserializer, de};

use crate::{
    harness::reading::{Loose, Time, data_url},
    model::{Json, JsonObject, TokenUsage},
};

/// A whole document, a journal's header, or one change.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Line {
    pub session_id: Option<String>,
    pub start_time: Time,
    pub summary: Option<String>,
    pub messages: Option<Vec<Json>>,
    /// Only a message has one.
    pub r#type: Option<String>,
    #[serde(rename = "$set")]
    pub set: Option<Box<Line>>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Option<String>,
    #[serde(rename = "$patch")]
    pub patch: Option<Patch>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Patch {
    pub updates: Vec<Json>,
    pub remove_ids: Vec<String>,
    pub order_ids: Option<Vec<String>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    pub id: Option<String>,
    pub timestamp: Time,
    pub r#type: String,
    #[serde(deserialize_with = "parts")]
    pub content: Vec<Part>,
    /// What the user typed, where the model was sent more.
    #[serde(deserialize_with = "parts")]
    pub display_content: Vec<Part>,
    pub thoughts: Option<Vec<Thought>>,
    pub tool_calls: Option<Vec<ToolCall>>,
    pub model: Option<String>,
    pub tokens: Loose<Tokens>,
}

impl Message {
    pub fn text(&self) -> String {
        let spoken = self.content.iter().filter(|part| !part.is_thought());
        spoken.filter_map(|part| part.text.as_deref()).collect()
    }

    /// Whether this is the summary that a compression put in the place of earlier messages.
    pub fn is_snapshot(&self) -> bool {
        let text = if self.r#type == "user" { self.text() } else { String::new() };
        text.trim_start().starts_with("<state_snapshot>")
            || (text.contains("<state_snapshot>") && text.contains("</state_snapshot>"))
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Part {
    pub text: Option<String>,
    thought: Loose<bool>,
    inline_data: Option<InlineData>,
    pub function_call: Option<ToolCall>,
    pub function_response: Option<FunctionResponse>,
}

impl Part {
    pub fn is_thought(&self) -> bool {
        self.thought.0 == Some(true)
    }

    pub fn image_url(&self) -> Option<String> {
        let inline = self.inline_data.as_ref().filter(|it| it.mime_type.starts_with("image/"))?;
        Some(data_url(Some(&inline.mime_type), &inline.data))
    }
}

/// Reads a string or a part, or a list of them.
fn parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Part>, D::Error> {
    let json = Json::deserialize(deserializer)?;
    let part = |json: &Json| match json.as_str().starts_with('"') {
        true => json.parse().map(|text| Part { text, ..Part::default() }),
        false => json.parse(),
    };
    match json.as_str().bytes().next() {
        Some(b'[') => json.parse::<Vec<Json>>().and_then(|parts| parts.iter().map(part).collect()),
        Some(b'n') => Ok(Vec::new()),
        _ => part(&json).map(|part| vec![part]),
    }
    .map_err(de::Error::custom)
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InlineData {
    mime_type: String,
    data: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolCall {
    pub id: Option<String>,
    pub name: String,
    pub args: Option<Json>,
    #[serde(deserialize_with = "parts")]
    pub result: Vec<Part>,
    pub status: Option<String>,
    #[serde(rename = "resultDisplay")]
    pub shown: Loose<ShownEdit>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShownEdit {
    pub file_diff: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct FunctionResponse {
    pub id: Option<String>,
    pub response: JsonObject,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Thought {
    subject: String,
    description: String,
}

impl fmt::Display for Thought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.subject.is_empty() {
            write!(f, "**{}**\n\n", self.subject)?;
        }
        f.write_str(self.description.trim())
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    input: u64,
    cached: u64,
    output: u64,
    thoughts: u64,
}

impl From<Tokens> for TokenUsage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input,
            cached_input_tokens: tokens.cached,
            output_tokens: tokens.output.saturating_add(tokens.thoughts),
            reasoning_output_tokens: tokens.thoughts,
            ..Self::default()
        }
    }
}
