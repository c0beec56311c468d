//! Items that record a tool call together with its result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ToolOutput;
use crate::model::{Json, JsonObject};

/// How far a call has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ItemStatus {
    /// It has no result yet. Writing the item again completes it.
    InProgress,
    /// It succeeded.
    #[default]
    Completed,
    /// It failed.
    Failed,
    /// The user refused it. For commands and file changes.
    Declined,
    /// It was cut short. For calls to other agents.
    Interrupted,
}

/// A shell command and its output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandExecution {
    /// The command line.
    pub command: String,
    /// The folder that it ran in.
    pub cwd: String,
    /// How far it has got.
    pub status: ItemStatus,
    /// What the command does, as its harness understood it.
    pub command_actions: Vec<Json>,
    /// Standard output and standard error, interleaved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregated_output: Option<String>,
    /// The exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// How long it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
}

/// Edits to files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// One change a file.
    pub changes: Vec<FileUpdateChange>,
    /// How far it has got.
    pub status: ItemStatus,
}

/// An edit to one file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileUpdateChange {
    /// The file.
    pub path: String,
    /// What happened to it.
    pub kind: PatchChangeKind,
    /// A unified diff, or the content of a new file.
    pub diff: String,
}

impl FileUpdateChange {
    /// From its members.
    pub fn new(path: impl Into<String>, kind: PatchChangeKind, diff: impl Into<String>) -> Self {
        Self { path: path.into(), kind, diff: diff.into() }
    }
}

/// What happened to a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum PatchChangeKind {
    /// It was created.
    Add,
    /// It was deleted.
    Delete,
    /// It was edited.
    Update {
        /// Its new path, if it moved.
        move_path: Option<String>,
    },
}

/// A call to a tool of an MCP server.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpToolCall {
    /// The server's name.
    pub server: String,
    /// The tool's name.
    pub tool: String,
    /// How far it has got.
    pub status: ItemStatus,
    /// The arguments.
    pub arguments: Json,
    /// The tool's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<McpToolCallResult>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<McpToolCallError>,
    /// How long it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
}

/// An MCP tool's answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpToolCallResult {
    /// MCP content blocks.
    pub content: Vec<Json>,
    /// The answer as data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Json>,
}

/// Why an MCP call failed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpToolCallError {
    /// The cause.
    pub message: String,
}

/// A call to a tool that the client defines.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DynamicToolCall {
    /// The group that the tool belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// The arguments.
    pub arguments: Json,
    /// How far it has got.
    pub status: ItemStatus,
    /// The tool's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_items: Option<Vec<ToolOutput>>,
    /// Whether the tool reported success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<bool>,
    /// How long it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
}

/// A tool's output that belongs to no recorded call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionCallOutput {
    /// The tool's name.
    pub name: String,
    /// The group that the tool belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// A text, or a list of Responses API content parts.
    pub output: Json,
}

/// A call that starts or addresses another agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CollabAgentToolCall {
    /// The operation, such as `spawnAgent`, `sendInput` or `wait`.
    pub tool: String,
    /// How far it has got.
    pub status: ItemStatus,
    /// The calling thread.
    pub sender_thread_id: String,
    /// The threads addressed.
    pub receiver_thread_ids: Vec<String>,
    /// What they were told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The model asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Each receiver's last known `{status, message}`, by thread id.
    #[schemars(with = "std::collections::BTreeMap<String, Json>")]
    pub agents_states: JsonObject,
}

/// News of a sub-agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubAgentActivity {
    /// `started`, `interacted`, `interrupted` or `completed`.
    pub kind: String,
    /// The sub-agent's thread.
    pub agent_thread_id: String,
    /// The sub-agent's place among the agents.
    pub agent_path: String,
}

/// A web search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebSearch {
    /// What was searched for.
    pub query: String,
    /// The search, page visit or look-up in a page that was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Json>,
    /// What was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<Vec<Json>>,
}

/// An image that the agent looked at.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageView {
    /// The image's file.
    pub path: String,
}

/// A pause.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sleep {
    /// Its length.
    pub duration_ms: u64,
}

/// An image that the agent had made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageGeneration {
    /// How far it has got, in the provider's words.
    pub status: String,
    /// The prompt that the provider used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revised_prompt: Option<String>,
    /// The image, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// The image, as a file at the provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_id: Option<String>,
    /// Where it was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_path: Option<String>,
}
