//! The parts of Codex's records that are read.

use std::{io, path::Path};

use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    harness::reading::{Content, Lines, Loose, Time},
    model::{GitInfo, ItemStatus, Json, MessagePhase, TokenUsage},
};

/// A line. In the oldest files it has no `payload`, and is itself the header or an item.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Envelope {
    pub timestamp: Time,
    /// Its place in the thread's history, which goes on across files.
    pub ordinal: Loose<u64>,
    pub id: Option<IgnoredAny>,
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
    base_instructions: Loose<Instructions>,
    pub git: Loose<Git>,
    pub forked_from_id: Option<String>,
    pub history_base: Loose<Base>,
    pub subagent_history_start_ordinal: Loose<u64>,
    /// Such as `/root/count_tins`. It names a sub-agent whose task is encrypted.
    pub agent_path: Loose<String>,
    parent_thread_id: Option<String>,
    source: serde_json::Value,
}

/// The point in another rollout that one goes on from.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Base {
    #[serde(rename = "thread_id")]
    pub rollout: String,
    pub end_ordinal_exclusive: Option<u64>,
    pub end_byte_offset: Option<u64>,
}

impl Meta {
    /// The header that a file begins with. If that is damaged, reading its line will say so.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut lines = Lines::open(path)?;
        while let Some(line) = lines.next()? {
            let Some(Ok(first)) = line.parse::<Envelope>() else { continue };
            let meta: Self = match (first.r#type.as_deref(), first.payload) {
                (Some("session_meta"), Some(payload)) => payload.read(),
                (None, _) => line.parse().and_then(Result::ok),
                _ => None,
            }
            .unwrap_or_default();
            return Ok(Self { timestamp: Time(meta.timestamp.0.or(first.timestamp.0)), ..meta });
        }
        Ok(Self::default())
    }

    /// The point that the thread goes on from. A sub-agent's history does not include its parent's.
    pub fn base(&self) -> Option<&Base> {
        let is_parents = |base: &Base| {
            let start = self.subagent_history_start_ordinal.0;
            self.parent().is_some_and(|parent| parent == base.rollout)
                || start.is_some_and(|start| base.end_ordinal_exclusive < Some(start))
        };
        self.history_base.0.as_ref().filter(|base| !is_parents(base))
    }

    pub fn instructions(&self) -> Option<String> {
        self.base_instructions.0.as_ref().map(|base| base.text.clone())
    }

    /// The session whose sub-agent this one is.
    pub fn parent(&self) -> Option<String> {
        let spawner = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        spawner.or(self.parent_thread_id.as_deref()).map(str::to_owned)
    }
}

#[derive(Deserialize)]
struct Instructions {
    text: String,
}

#[derive(Deserialize)]
pub(super) struct Git {
    commit_hash: Option<String>,
    branch: Option<String>,
    repository_url: Option<String>,
}

impl From<Git> for GitInfo {
    fn from(git: Git) -> Self {
        Self { sha: git.commit_hash, branch: git.branch, origin_url: git.repository_url }
    }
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
    pub thread_id: Loose<String>,
    pub info: Loose<TokenInfo>,
    /// What an `item_completed` has completed.
    pub item: Loose<Ending>,
    error: serde_json::Value,
}

impl Event {
    pub fn starts_turn(&self) -> bool {
        matches!(self.r#type.as_str(), "task_started" | "turn_started")
    }

    /// Why the turn that this event completes has failed.
    pub fn failure(&self) -> Option<String> {
        let message = self.error["message"].as_str().or(self.error.as_str());
        let whole = || (!self.error.is_null()).then(|| self.error.to_string());
        message.map(str::to_owned).or_else(whole)
    }
}

/// How a call ended, as the screen showed it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Ending {
    #[serde(alias = "call_id")]
    pub id: String,
    status: Loose<String>,
    success: Loose<bool>,
    pub exit_code: Loose<i64>,
    pub aggregated_output: Loose<String>,
    /// By the file's whole path.
    pub changes: Loose<IndexMap<String, Edit>>,
    /// What a review that begins is to look at.
    pub target: Loose<CustomReview>,
}

#[derive(Deserialize)]
pub(super) struct CustomReview {
    pub instructions: String,
}

impl Ending {
    pub fn status(&self) -> ItemStatus {
        match (self.status.0.as_deref(), self.success.0) {
            (Some("declined"), _) => ItemStatus::Declined,
            (Some("failed"), _) | (_, Some(false)) => ItemStatus::Failed,
            _ => ItemStatus::Completed,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Edit {
    pub unified_diff: Option<String>,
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
    /// Whether Codex itself says that the user did not write that block of the content.
    pub fn is_from_harness(&self, block: usize) -> bool {
        let note = self.notes.0.as_ref().and_then(|notes| notes.content_item_metadata.get(block));
        let author = note.and_then(|note| note["provenance"]["type"].as_str());
        matches!(author, Some("harness" | "tool" | "skills" | "hook"))
    }
}
