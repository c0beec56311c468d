//! The parts of Pi's entries that are read.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    harness::{
        reading::{Loose, Time, usage_beside_cache},
        record::{Link, Parent},
    },
    model::{Json, TokenUsage},
    protocol::nullable,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    pub r#type: String,
    pub id: Option<String>,
    #[serde(deserialize_with = "nullable")]
    parent_id: Option<Option<String>>,
    pub timestamp: Time,
    pub cwd: Option<String>,
    pub provider: Option<String>,
    pub model_id: Option<String>,
    pub thinking_level: Option<String>,
    pub message: Option<Json>,
    pub summary: Option<String>,
    first_kept_entry_id: Option<String>,
    first_kept_entry_index: Option<u64>,
    pub custom_type: Option<String>,
    pub data: Option<Json>,
    pub content: Option<Json>,
    pub target_id: Option<String>,
    pub label: Option<String>,
    pub name: Option<String>,
    pub replacement: Option<Json>,
    pub usage: Loose<Usage>,
}

/// Version 1 has no ids, and counts its entries from the header.
fn numbered(index: u64) -> String {
    format!("entry-{index}")
}

impl Entry {
    pub fn link(&self, line: u64, index: u64) -> Link {
        let parent = match &self.parent_id {
            Some(parent) => parent.clone().map_or(Parent::Root, Parent::Record),
            None => Parent::Previous,
        };
        Link { line, id: self.id.clone().unwrap_or_else(|| numbered(index)), parent }
    }

    pub fn first_kept(&self) -> Option<String> {
        self.first_kept_entry_id.clone().or(self.first_kept_entry_index.map(numbered))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    pub role: String,
    pub content: Option<Json>,
    pub api: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub usage: Loose<Usage>,
    pub stop_reason: Option<String>,
    pub error_message: Option<String>,
    pub tool_call_id: Option<String>,
    pub is_error: Option<bool>,
    pub custom_type: Option<String>,
    pub command: Option<String>,
    pub output: Option<String>,
    pub exit_code: Option<i64>,
    pub cancelled: Option<bool>,
    pub exclude_from_context: Option<bool>,
    pub details: Loose<EditDetails>,
    /// The named parts of the system prompt that change. Null removes one.
    pub sections: Loose<IndexMap<String, Option<String>>>,
}

#[derive(Deserialize)]
pub(super) struct EditDetails {
    pub patch: Option<String>,
    /// The edit as it was shown.
    pub diff: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    input: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: Option<u64>,
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        usage_beside_cache([usage.input, usage.cache_read, usage.cache_write, usage.output])
    }
}
