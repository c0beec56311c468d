//! What an agent asks of the user, in Codex's shapes. The server relays each request and its
//! answer as they were sent, so fields that are not declared here pass through.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{ItemId, Json, JsonObject, ThreadId, ToolOutput, TurnId};

/// Params of `item/commandExecution/requestApproval`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandExecutionRequestApprovalParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The `commandExecution` item.
    pub item_id: ItemId,
    /// When the agent asked, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at_ms: Option<i64>,
    /// The command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The folder that it would run in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Why it needs approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl CommandExecutionRequestApprovalParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, item_id: ItemId) -> Self {
        Self {
            thread_id,
            turn_id,
            item_id,
            started_at_ms: None,
            command: None,
            cwd: None,
            reason: None,
        }
    }
}

/// Result of `item/commandExecution/requestApproval`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandExecutionRequestApprovalResponse {
    /// The user's answer.
    pub decision: ApprovalDecision,
}

/// Params of `item/fileChange/requestApproval`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChangeRequestApprovalParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The `fileChange` item.
    pub item_id: ItemId,
    /// When the agent asked, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at_ms: Option<i64>,
    /// Why it needs approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A folder that the agent would like to write in from now on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant_root: Option<String>,
}

impl FileChangeRequestApprovalParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, item_id: ItemId) -> Self {
        Self { thread_id, turn_id, item_id, started_at_ms: None, reason: None, grant_root: None }
    }
}

/// Result of `item/fileChange/requestApproval`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChangeRequestApprovalResponse {
    /// The user's answer.
    pub decision: ApprovalDecision,
}

/// The answer to a request for approval.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalDecision {
    /// Go ahead.
    Accept,
    /// Go ahead, and do not ask about the like again.
    AcceptForSession,
    /// Do not, but go on with the turn.
    #[default]
    Decline,
    /// Do not, and stop the turn.
    Cancel,
    /// A decision that also amends a policy, in Codex's shape.
    #[serde(untagged)]
    Amendment(serde_json::Map<String, serde_json::Value>),
}

/// Params of `item/tool/requestUserInput`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequestUserInputParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The call that asks.
    pub item_id: ItemId,
    /// What is asked.
    pub questions: Vec<ToolRequestUserInputQuestion>,
    /// Whether the turn waits for the answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_blocking: Option<bool>,
}

impl ToolRequestUserInputParams {
    /// From the members that it must have.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        item_id: ItemId,
        questions: Vec<ToolRequestUserInputQuestion>,
    ) -> Self {
        Self { thread_id, turn_id, item_id, questions, is_blocking: None }
    }
}

/// A question for the user.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequestUserInputQuestion {
    /// The key of its answer.
    pub id: String,
    /// A short title.
    pub header: String,
    /// The question.
    pub question: String,
    /// Answers to choose from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<ToolRequestUserInputOption>>,
}

/// An answer to choose.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequestUserInputOption {
    /// The answer.
    pub label: String,
    /// What choosing it means.
    pub description: String,
}

/// Result of `item/tool/requestUserInput`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequestUserInputResponse {
    /// The answers, by the id of their question.
    pub answers: BTreeMap<String, ToolRequestUserInputAnswer>,
}

/// The user's answer to one question.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequestUserInputAnswer {
    /// What was chosen or typed.
    pub answers: Vec<String>,
}

/// Params of `item/permissions/requestApproval`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionsRequestApprovalParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The call that asks.
    pub item_id: ItemId,
    /// When the agent asked, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at_ms: Option<i64>,
    /// The folder that relative paths start from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Why the agent wants them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What it wants to be allowed, in Codex's shape.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub permissions: JsonObject,
}

impl PermissionsRequestApprovalParams {
    /// From the members that it must have.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        item_id: ItemId,
        permissions: JsonObject,
    ) -> Self {
        Self {
            thread_id,
            turn_id,
            item_id,
            started_at_ms: None,
            cwd: None,
            reason: None,
            permissions,
        }
    }
}

/// Result of `item/permissions/requestApproval`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionsRequestApprovalResponse {
    /// What is allowed, in Codex's shape.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub permissions: JsonObject,
    /// For how long: `turn` or `session`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

/// Params of `mcpServer/elicitation/request`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpServerElicitationRequestParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    /// The MCP server that asks.
    pub server_name: String,
    /// How to ask, such as `form` or `url`.
    pub mode: String,
    /// What to tell the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A JSON Schema of the form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_schema: Option<Json>,
    /// The page to open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Result of `mcpServer/elicitation/request`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpServerElicitationRequestResponse {
    /// `accept`, `decline` or `cancel`.
    pub action: String,
    /// The form, filled in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Json>,
}

/// Params of `item/tool/call`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DynamicToolCallParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn.
    pub turn_id: TurnId,
    /// The `dynamicToolCall` item.
    pub call_id: ItemId,
    /// The tool's namespace.
    pub namespace: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub arguments: Json,
}

impl DynamicToolCallParams {
    /// From the members that it must have.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        call_id: ItemId,
        tool: impl Into<String>,
        arguments: Json,
    ) -> Self {
        Self { thread_id, turn_id, call_id, namespace: None, tool: tool.into(), arguments }
    }
}

/// Result of `item/tool/call`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DynamicToolCallResponse {
    /// What the tool returned.
    pub content_items: Vec<ToolOutput>,
    /// Whether it worked.
    pub success: bool,
}
