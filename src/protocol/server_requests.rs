//! The tables of requests that the server sends to a client.

use serde::{Serialize, de::DeserializeOwned};

use super::*;

/// The params of a request from the server.
pub trait ServerRequest: Serialize + DeserializeOwned {
    /// The method's name.
    const METHOD: &'static str;
    /// The client's answer.
    type Response: Serialize + DeserializeOwned;
}

/// Hands the macro `$then` every request that an attached agent is sent.
macro_rules! for_each_agent_request {
    ($then:ident) => {
        $then! {
            /// Asks an agent for a turn. It records with `item/append`, and ends with `turn/close`.
            "turn/run" => (TurnRunParams) -> AgentResponse;
            /// Tells an agent that the user added a message to its turn.
            "turn/steer" => (AgentSteerParams) -> AgentResponse;
            /// Tells an agent that its turn was interrupted.
            "turn/interrupt" => (AgentInterruptParams) -> AgentResponse;
        }
    };
}
pub(super) use for_each_agent_request;

/// Hands the macro `$then` every request that a thread's guard is sent.
macro_rules! for_each_guard_request {
    ($then:ident) => {
        $then! {
            /// Asks a guard whether a fork, revert, checkout or compaction may go ahead.
            "thread/changing" => (ThreadChangingParams) -> ThreadChangingResponse;
        }
    };
}
pub(super) use for_each_guard_request;

/// Hands the macro `$then` every request that a turn's owner can put to the other subscribers.
macro_rules! for_each_relayed_request {
    ($then:ident) => {
        $then! {
            /// Asks whether a command may run.
            "item/commandExecution/requestApproval" => (CommandExecutionRequestApprovalParams) -> CommandExecutionRequestApprovalResponse;
            /// Asks whether files may be changed.
            "item/fileChange/requestApproval" => (FileChangeRequestApprovalParams) -> FileChangeRequestApprovalResponse;
            /// Asks for more permissions.
            "item/permissions/requestApproval" => (PermissionsRequestApprovalParams) -> PermissionsRequestApprovalResponse;
            /// Puts questions to the user.
            "item/tool/requestUserInput" => (ToolRequestUserInputParams) -> ToolRequestUserInputResponse;
            /// Passes on an MCP server's request for input.
            "mcpServer/elicitation/request" => (McpServerElicitationRequestParams) -> McpServerElicitationRequestResponse;
            /// Has a client run one of the thread's `dynamicTools`.
            "item/tool/call" => (DynamicToolCallParams) -> DynamicToolCallResponse;
        }
    };
}
pub(super) use for_each_relayed_request;

macro_rules! impl_server_request {
    ($($(#[$doc:meta])* $method:literal => ($params:ident) -> $response:ident;)*) => {
        $(impl ServerRequest for $params {
            const METHOD: &'static str = $method;
            type Response = $response;
        })*
    };
}

for_each_agent_request!(impl_server_request);
for_each_guard_request!(impl_server_request);
for_each_relayed_request!(impl_server_request);

macro_rules! names {
    ($($(#[$doc:meta])* $method:literal => ($params:ident) -> $response:ident;)*) => {
        &[$($method),*]
    };
}

/// The requests that the server relays from a turn's owner to the thread's other subscribers.
pub(crate) const RELAYED_REQUESTS: &[&str] = for_each_relayed_request!(names);
