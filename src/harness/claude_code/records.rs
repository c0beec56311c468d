//! The parts of Claude Code's records that are read.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    harness::{
        reading::{Content, Loose, Time, usage_beside_cache},
        record::{Link, Parent},
    },
    model::{Json, JsonObject, TokenUsage},
    protocol::nullable,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    pub r#type: String,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    #[serde(deserialize_with = "nullable")]
    parent_uuid: Option<Option<String>>,
    pub logical_parent_uuid: Option<String>,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    origin: Loose<Origin>,
    prompt_source: Loose<String>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub timestamp: Time,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub message: Option<Json>,
    pub tool_use_result: Loose<Detail>,
    /// Whether a refused call's result holds what the user typed.
    pub holds_persons_words: Loose<bool>,
    pub attachment: Loose<Attachment>,
    /// An attachment as the model was given it. Older versions do not keep that.
    rendered: Loose<Vec<Rendered>>,
    /// What was done to the queue of prompts, and with which.
    pub operation: Loose<String>,
    pub content: Loose<Content>,
    pub compact_metadata: Loose<CompactMetadata>,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
    pub summary: Loose<String>,
    pub leaf_uuid: Option<String>,
}

impl Record {
    pub fn parent(&self) -> Option<&str> {
        self.parent_uuid.as_ref()?.as_deref()
    }

    pub fn is_root(&self) -> bool {
        self.parent_uuid == Some(None)
    }

    /// Whether nothing marks its message as Claude Code's own. A sub-agent's prompts all are.
    pub fn is_typed(&self) -> bool {
        let is_from_person = self.prompt_source.0.as_deref() != Some("system")
            && self.origin.0.as_ref().is_none_or(Origin::is_person);
        self.is_meta != Some(true) && (is_from_person || self.is_sidechain == Some(true))
    }

    pub fn is_boundary(&self) -> bool {
        self.subtype.as_deref() == Some("compact_boundary")
    }

    pub fn link(&self, line: u64) -> Link {
        let parent = match &self.parent_uuid {
            Some(Some(parent)) => Parent::Record(parent.clone()),
            Some(None) if self.is_boundary() => {
                self.logical_parent_uuid.clone().map_or(Parent::Previous, Parent::Record)
            }
            Some(None) if self.is_compact_summary != Some(true) => Parent::Root,
            _ => Parent::Previous,
        };
        Link { line, id: self.uuid.clone().unwrap_or_else(|| format!("line-{line}")), parent }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    pub usage: Loose<Usage>,
}

#[derive(Deserialize)]
pub(super) struct Usage {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        usage_beside_cache([
            usage.input_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
            usage.output_tokens,
        ])
    }
}

#[derive(Deserialize)]
struct Origin {
    kind: String,
}

impl Origin {
    fn is_person(&self) -> bool {
        // A channel brings what somebody typed in another app.
        ["human", "user", "channel"].contains(&self.kind.as_str())
    }
}

/// A result in its structured form.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Detail {
    pub structured_patch: Loose<Vec<Hunk>>,
    pub background_task_id: Loose<String>,
    /// By the text of their questions.
    pub answers: Loose<JsonObject>,
    pub annotations: Loose<IndexMap<String, Annotation>>,
}

#[derive(Deserialize)]
pub(super) struct Annotation {
    pub notes: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Hunk {
    old_start: u64,
    old_lines: u64,
    new_start: u64,
    new_lines: u64,
    lines: Vec<String>,
}

impl fmt::Display for Hunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { old_start, old_lines, new_start, new_lines, lines } = self;
        writeln!(f, "@@ -{old_start},{old_lines} +{new_start},{new_lines} @@")?;
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// The parts of an attachment that holds a queued message, or a hook's output.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Attachment {
    pub r#type: String,
    pub prompt: Loose<Content>,
    command_mode: Loose<String>,
    is_meta: Loose<bool>,
    origin: Loose<Origin>,
    hook_event: Loose<String>,
    content: Option<Json>,
    blocking_error: Loose<BlockingError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockingError {
    blocking_error: String,
}

#[derive(Deserialize)]
struct Rendered {
    content: Content,
}

impl Attachment {
    pub fn is_typed(&self) -> bool {
        self.is_meta.0 != Some(true)
            && self.command_mode.0.as_deref() != Some("task-notification")
            && self.origin.0.as_ref().is_none_or(Origin::is_person)
    }

    /// What a hook gave the model, if this is such an attachment.
    pub fn hook_texts(self, record: &Record) -> Vec<String> {
        if let Some(parts) = record.rendered.0.as_ref().filter(|_| self.r#type.contains("hook")) {
            return parts.iter().map(|part| part.content.text()).collect();
        }
        let content = self.content.unwrap_or_default();
        let mut texts = match (self.r#type.as_str(), self.hook_event.0.as_deref()) {
            // The plain output of any other event is only shown to the user.
            ("hook_additional_context", _)
            | ("hook_success", Some("SessionStart" | "UserPromptSubmit")) => {
                content.read().unwrap_or_else(|| Vec::from_iter(content.read::<String>()))
            }
            _ => Vec::from_iter(self.blocking_error.0.map(|error| error.blocking_error)),
        };
        texts.retain(|text| !text.trim().is_empty());
        texts
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompactMetadata {
    pub preserved_segment: Segment,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Segment {
    pub head_uuid: String,
    pub tail_uuid: String,
}
