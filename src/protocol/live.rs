//! Live turns: an editor asks, and an attached agent or the built-in runner answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{with_settings, written};
use crate::model::{Json, Seq, Settings, ThreadId, Turn, TurnId, UserInput};

with_settings! {
    /// Params of `turn/start`. Settings apply to this turn and to later ones.
    pub struct TurnStartParams {
        /// The thread.
        pub thread_id: ThreadId,
        /// The user's message, as `UserInput` parts.
        #[schemars(with = "Vec<UserInput>")]
        pub input: Vec<Json>,
        /// The caller's own key for the message, which makes a retry safe.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub client_user_message_id: Option<String>,
        /// Revert to before this turn first, in the same write.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub before_turn_id: Option<TurnId>,
        /// A JSON Schema that the final answer must fit.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub output_schema: Option<Json>,
        /// Refuse with `conflict` unless the thread is at this `seq`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expected_seq: Option<Seq>,
    }
}

/// Result of `turn/start`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnStartResponse {
    /// The turn, as it starts.
    pub turn: Turn,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl TurnStartResponse {
    /// From its members.
    pub fn new(turn: Turn, seq: Seq) -> Self {
        Self { turn, seq }
    }
}

/// Params of `turn/steer`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnSteerParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The running turn.
    pub expected_turn_id: TurnId,
    /// The user's message, as `UserInput` parts.
    #[schemars(with = "Vec<UserInput>")]
    pub input: Vec<Json>,
    /// The caller's own key for the message, which makes a retry safe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_user_message_id: Option<String>,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl TurnSteerParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, expected_turn_id: TurnId, input: Vec<Json>) -> Self {
        Self {
            thread_id,
            expected_turn_id,
            input,
            client_user_message_id: None,
            expected_seq: None,
        }
    }
}

/// Result of `turn/steer`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnSteerResponse {
    /// The running turn.
    pub turn_id: TurnId,
    /// The thread's `seq` after the write.
    pub seq: Seq,
}

impl TurnSteerResponse {
    /// From its members.
    pub fn new(turn_id: TurnId, seq: Seq) -> Self {
        Self { turn_id, seq }
    }
}

/// Params of `turn/interrupt`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnInterruptParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The running turn.
    pub turn_id: TurnId,
    /// Refuse with `conflict` unless the thread is at this `seq`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_seq: Option<Seq>,
}

impl TurnInterruptParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId) -> Self {
        Self { thread_id, turn_id, expected_seq: None }
    }
}

written! {
    TurnInterruptResponse: "turn/interrupt",
}

/// Params of `agent/attach`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentAttachParams {
    /// The name that threads pick the agent by.
    pub name: String,
    /// Answer this thread only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<ThreadId>,
    /// Answer only the threads that work in this folder, or below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// Result of `agent/attach`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentAttachResponse {
    /// The offer, as `agent/list` shows it.
    pub agent: Agent,
}

/// Params of `agent/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentListParams {}

/// Result of `agent/list`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentListResponse {
    /// The attached agents.
    pub data: Vec<Agent>,
}

/// A connection's offer to answer turns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// The name that threads pick it by.
    pub name: String,
    /// The only thread that it answers.
    pub thread_id: Option<ThreadId>,
    /// The folder whose threads it answers.
    pub cwd: Option<String>,
}

/// Params of `turn/run`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnRunParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn, which is open and belongs to this agent.
    pub turn_id: TurnId,
    /// The user's message, which is already stored.
    #[schemars(with = "Vec<UserInput>")]
    pub input: Vec<Json>,
    /// The thread's settings.
    pub settings: Settings,
    /// A JSON Schema that the final answer must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Json>,
}

impl TurnRunParams {
    /// From the members that it must have.
    pub fn new(thread_id: ThreadId, turn_id: TurnId, input: Vec<Json>, settings: Settings) -> Self {
        Self { thread_id, turn_id, input, settings, output_schema: None }
    }
}

/// Params of `turn/steer`, as an agent is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentSteerParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The running turn.
    pub turn_id: TurnId,
    /// The same as `turnId`.
    pub expected_turn_id: TurnId,
    /// The user's message, which is already stored.
    #[schemars(with = "Vec<UserInput>")]
    pub input: Vec<Json>,
}

impl AgentSteerParams {
    /// From its members.
    pub fn new(
        thread_id: ThreadId,
        turn_id: TurnId,
        expected_turn_id: TurnId,
        input: Vec<Json>,
    ) -> Self {
        Self { thread_id, turn_id, expected_turn_id, input }
    }
}

/// Params of `turn/interrupt`, as an agent is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentInterruptParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The turn to stop working on.
    pub turn_id: TurnId,
}

impl AgentInterruptParams {
    /// From its members.
    pub fn new(thread_id: ThreadId, turn_id: TurnId) -> Self {
        Self { thread_id, turn_id }
    }
}

/// An agent's acknowledgement. It sends this at once, and then does the work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentResponse {}
