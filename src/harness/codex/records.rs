//! The parts of Codex's records that are read.

use serde::Deserialize;

use crate::{
    harness::reading::{Content, Loose, Time},
    model::{Json, MessagePhase, TokenUsage},
};

/// A line. In the oldest files it has no `payload`, and is itself the header or an item.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Envelope {
    pub timestamp: Time,
    pub r#type: Option<String>,
    pub payload: Option<Json>,
    pub record_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    pub id: Option<String>,
    pub timestamp: Time,
    pub cwd: Option<String>,
    pub model_provider: Option<String>,
    pub base_instructions: Loose<Instructions>,
    pub git: Loose<Git>,
    pub forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    source: serde_json::Value,
}

impl Meta {
    /// The session whose sub-agent this one is.
    pub fn parent(&self) -> Option<String> {
        let spawner = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        spawner.or(self.parent_thread_id.as_deref()).map(str::to_owned)
    }
}

#[derive(Deserialize)]
pub(super) struct Instructions {
    pub text: String,
}

#[derive(Deserialize)]
pub(super) struct Git {
    pub commit_hash: Option<String>,
    pub branch: Option<String>,
    pub repository_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TurnContext {
    pub cwd: Option<String>,
    pub model: Option<String>,
    pub effort: Loose<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    pub r#type: String,
    pub turn_id: Loose<String>,
    pub message: Loose<String>,
    pub num_turns: Option<usize>,
    pub thread_name: Loose<String>,
    pub info: Loose<TokenInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenInfo {
    pub total_token_usage: Usage,
    pub last_token_usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    pub total_tokens: u64,
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        Self {
            total_tokens: usage.total_tokens,
            input_tokens: usage.input_tokens,
            cached_input_tokens: usage.cached_input_tokens,
            cache_write_input_tokens: usage.cache_write_input_tokens,
            output_tokens: usage.output_tokens,
            reasoning_output_tokens: usage.reasoning_output_tokens,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Compacted {
    pub message: Option<String>,
    pub replacement_history: Option<Vec<Item>>,
}

/// An item of the Responses API.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    pub r#type: String,
    pub id: Option<String>,
    pub role: Option<String>,
    pub phase: Loose<MessagePhase>,
    pub content: Content,
    pub summary: Loose<Content>,
    pub encrypted_content: Option<String>,
    pub call_id: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(alias = "input")]
    pub arguments: Option<Json>,
    pub action: Option<Json>,
    #[serde(alias = "tools")]
    pub output: Option<Json>,
    pub revised_prompt: Option<String>,
    pub result: Loose<String>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    notes: Loose<Notes>,
}

#[derive(Deserialize)]
struct Notes {
    content_item_metadata: Vec<serde_json::Value>,
}

impl Item {
    /// Whether Codex itself says that it wrote that block of the content.
    pub fn is_from_harness(&self, block: usize) -> bool {
        let note = self.notes.0.as_ref().and_then(|notes| notes.content_item_metadata.get(block));
        note.is_some_and(|note| note["provenance"]["type"] == "harness")
    }
}
