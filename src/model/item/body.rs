//! The table of item types.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::{ToolOutput, UserInput, speech::*, tools::*};
use crate::model::{InvalidJson, Json};

macro_rules! item_types {
    ($($(#[$doc:meta])* $tag:literal => $name:ident,)*) => {
        /// What an item says, by its `type`.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(tag = "type")]
        #[non_exhaustive]
        pub enum ItemBody {
            $($(#[$doc])* #[serde(rename = $tag)] $name($name),)*
            /// A type that this version does not know. Its fields are in the item's JSON.
            #[serde(untagged)]
            Unknown {
                /// The item's `type`.
                r#type: String,
            },
        }

        impl ItemBody {
            /// Each `type` that this version knows.
            pub(crate) const TYPES: &[&str] = &[$($tag),*];

            /// The item's `type`.
            pub fn type_name(&self) -> &str {
                match self {
                    $(Self::$name(_) => $tag,)*
                    Self::Unknown { r#type } => r#type,
                }
            }

            /// Each known `type`, with the name and the schema of its body.
            pub(super) fn schemas(
                generator: &mut SchemaGenerator,
            ) -> Vec<(&'static str, &'static str, Schema)> {
                vec![$(($tag, stringify!($name), $name::json_schema(generator))),*]
            }

            pub(super) fn parse(r#type: String, json: &Json) -> Result<Self, InvalidJson> {
                let parsed = match r#type.as_str() {
                    $($tag => json.parse().map(Self::$name),)*
                    _ => return Ok(Self::Unknown { r#type }),
                };
                parsed.map_err(|cause| InvalidJson::new(format!("{type} item: {cause}")))
            }
        }

        $(impl From<$name> for ItemBody {
            fn from(body: $name) -> Self {
                Self::$name(body)
            }
        })*
    };
}

item_types! {
    /// What the user said.
    "userMessage" => UserMessage,
    /// Text that the harness put before the model.
    "hookPrompt" => HookPrompt,
    /// What the agent said.
    "agentMessage" => AgentMessage,
    /// A tool's output that belongs to no recorded call.
    "functionCallOutput" => FunctionCallOutput,
    /// The agent's plan.
    "plan" => Plan,
    /// The model's thinking.
    "reasoning" => Reasoning,
    /// A shell command and its output.
    "commandExecution" => CommandExecution,
    /// Edits to files.
    "fileChange" => FileChange,
    /// A call to a tool of an MCP server.
    "mcpToolCall" => McpToolCall,
    /// A call to any other tool.
    "dynamicToolCall" => DynamicToolCall,
    /// A call that starts or addresses another agent.
    "collabAgentToolCall" => CollabAgentToolCall,
    /// News of a sub-agent.
    "subAgentActivity" => SubAgentActivity,
    /// A web search.
    "webSearch" => WebSearch,
    /// An image that the agent looked at.
    "imageView" => ImageView,
    /// A pause.
    "sleep" => Sleep,
    /// An image that the agent had made.
    "imageGeneration" => ImageGeneration,
    /// The start of a review.
    "enteredReviewMode" => EnteredReviewMode,
    /// The end of a review.
    "exitedReviewMode" => ExitedReviewMode,
    /// The point where the context was compacted.
    "contextCompaction" => ContextCompaction,
    /// An extension's own state. Needs `extendedItems`.
    "custom" => Custom,
    /// What happened on a branch that the thread left. Needs `extendedItems`.
    "branchSummary" => BranchSummary,
}

impl ItemBody {
    /// Whether Codex lacks this type, or that of one of its parts, so that only `extendedItems`
    /// connections see it.
    pub fn is_extended(&self) -> bool {
        match self {
            Self::Custom(_) | Self::BranchSummary(_) | Self::Unknown { .. } => true,
            Self::UserMessage(message) => message.content.contains(&UserInput::Unknown),
            Self::DynamicToolCall(call) => {
                call.content_items.iter().flatten().any(|part| *part == ToolOutput::Unknown)
            }
            _ => false,
        }
    }

    /// Whether a model knows this as a call to a tool, which needs a result.
    pub(crate) fn is_call(&self) -> bool {
        matches!(
            self,
            Self::CommandExecution(_)
                | Self::FileChange(_)
                | Self::McpToolCall(_)
                | Self::DynamicToolCall(_)
                | Self::CollabAgentToolCall(_)
                | Self::WebSearch(_)
                | Self::ImageView(_)
                | Self::Sleep(_)
                | Self::ImageGeneration(_)
        )
    }
}

impl super::ThreadItem {
    /// Whether the item's `status` is `inProgress`, so that a later write may complete it.
    pub fn is_in_progress(&self) -> bool {
        #[derive(serde::Deserialize)]
        struct Probe {
            status: ItemStatus,
        }
        let status = match self.body() {
            ItemBody::CommandExecution(item) => item.status,
            ItemBody::FileChange(item) => item.status,
            ItemBody::McpToolCall(item) => item.status,
            ItemBody::DynamicToolCall(item) => item.status,
            ItemBody::CollabAgentToolCall(item) => item.status,
            // Any other type may carry a `status` as a field of the client's own.
            _ => {
                let text = self.json().as_str();
                return text.contains("\"inProgress\"")
                    && serde_json::from_str(text)
                        .is_ok_and(|probe: Probe| probe.status == ItemStatus::InProgress);
            }
        };
        status == ItemStatus::InProgress
    }
}
