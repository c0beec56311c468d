//! The parts of Claude Code's records that are read.

use serde::Deserialize;

use crate::{
    harness::{
        reading::{Content, Loose, Time, usage_beside_cache},
        record::{Link, Parent},
    },
    model::{Json, TokenUsage},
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
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub timestamp: Time,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub message: Option<Json>,
    pub attachment: Loose<Attachment>,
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

/// An attachment that holds a message which was sent while the agent was at work.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attachment {
    pub r#type: String,
    pub prompt: Content,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompactMetadata {
    pub preserved_segment: Segment,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Segment {
    pub head_uuid: String,
    pub tail_uuid: String,
}
