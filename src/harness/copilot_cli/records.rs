//! The parts of Copilot CLI's events that are read.

use serde::Deserialize;

use crate::{
    harness::reading::{Loose, Time},
    model::Json,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Event {
    pub r#type: String,
    pub id: Option<String>,
    pub timestamp: Time,
    pub agent_id: Option<String>,
    pub data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Data {
    pub session_id: Loose<String>,
    pub context: Loose<Context>,
    #[serde(alias = "newModel", alias = "selectedModel")]
    pub model: Loose<String>,
    pub content: Loose<String>,
    pub source: Loose<String>,
    pub attachments: Loose<Vec<Attachment>>,
    pub reasoning_text: Loose<String>,
    pub tool_requests: Option<Vec<ToolRequest>>,
    /// How older versions tie an event to a sub-agent.
    pub parent_tool_call_id: Loose<String>,
    pub tool_call_id: Loose<String>,
    pub tool_name: Loose<String>,
    pub arguments: Option<Json>,
    pub success: Loose<bool>,
    pub result: Loose<ToolAnswer>,
    pub error: Loose<ToolAnswer>,
    pub summary_content: Loose<String>,
    pub message: Loose<String>,
    #[serde(alias = "agentDisplayName")]
    pub title: Loose<String>,
    pub is_autopilot_continuation: Loose<bool>,
    pub delivery: Loose<String>,
    /// What a notification is about.
    pub kind: Loose<ShellNotice>,
    pub asset_id: Loose<String>,
    pub mime_type: Loose<String>,
    pub data: Loose<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Context {
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub head_commit: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attachment {
    pub path: Option<String>,
    pub display_name: Option<String>,
    pub mime_type: Option<String>,
    pub data: Option<String>,
    /// Names an earlier `session.binary_asset`, which holds the data.
    pub asset_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolRequest {
    pub tool_call_id: Option<String>,
    pub name: String,
    pub arguments: Option<Json>,
}

/// A tool's result or error, or the user's answer to a request for permission.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ToolAnswer {
    #[serde(alias = "message")]
    pub content: String,
    pub code: Option<String>,
    pub detailed_content: Option<String>,
    pub binary_results_for_llm: Loose<Vec<Attachment>>,
    pub feedback: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShellNotice {
    pub shell_id: String,
    pub exit_code: Option<i64>,
}
