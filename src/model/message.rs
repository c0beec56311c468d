//! Messages in a model API's own shape, and what they amount to as items.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ItemBody, ItemId, ItemStatus, Json, ToolOutput};

/// The shape that messages are written or read in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Format {
    // Entries store a variant by its place, so a new one goes last.
    /// threadle's typed items.
    #[default]
    Items,
    /// Input and output items of OpenAI's Responses API.
    OpenaiResponses,
    /// Messages of OpenAI's Chat Completions API.
    OpenaiChat,
    /// Messages of Anthropic's Messages API.
    Anthropic,
}

/// One message, as it was sent.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Message {
    pub format: Format,
    pub json: Json,
    /// The model that the thread was using, which decides who may be sent its reasoning.
    pub model: Option<String>,
}

/// One thing that a provider's message says.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Projected {
    /// It begins an item, with the id that the message gives it, if any.
    Item { id: Option<ItemId>, body: Box<ItemBody> },
    /// It answers an earlier call.
    Result(ToolResult),
}

/// A tool's answer to a call.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ToolResult {
    pub call_id: ItemId,
    pub content: Vec<ToolOutput>,
    /// `inProgress` for a result that leaves its call open to more.
    pub status: ItemStatus,
}

impl ToolResult {
    /// A result that only says what went wrong.
    pub fn failure(call_id: ItemId, text: &str) -> Self {
        Self { call_id, content: vec![ToolOutput::text(text)], status: ItemStatus::Failed }
    }

    /// The text parts, a line apart.
    pub fn text(&self) -> String {
        self.content.iter().filter_map(ToolOutput::as_text).collect::<Vec<_>>().join("\n")
    }
}
