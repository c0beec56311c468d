//! The parts of Cline's messages that are read.

use serde::Deserialize;

use crate::{
    harness::reading::{Content, Loose, Time},
    model::Json,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub session_id: Option<String>,
    pub messages: Vec<Json>,
    #[serde(rename = "system_prompt")]
    pub system_prompt: Loose<String>,
}

/// The latest compaction: the messages that take the place of the session's first ones.
#[derive(Deserialize)]
pub(super) struct Compaction {
    pub source_message_count: usize,
    pub messages: Vec<Json>,
    #[serde(default)]
    pub updated_at: Time,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    pub id: Option<String>,
    pub role: String,
    pub content: Content,
    pub ts: Time,
    pub model_info: Loose<ModelInfo>,
    pub metrics: Loose<Metrics>,
    metadata: serde_json::Value,
}

impl Message {
    /// Whether the CLI says that it wrote this message in the user's name.
    pub fn is_notice(&self) -> bool {
        let (metadata, role) = (&self.metadata, self.metadata["displayRole"].as_str());
        metadata["userRunSpan"] == 0 || matches!(role, Some("system" | "status" | "error"))
    }
}

#[derive(Deserialize)]
pub(super) struct ModelInfo {
    #[serde(alias = "modelId")]
    pub id: Option<String>,
    #[serde(alias = "providerId")]
    pub provider: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metrics {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}
