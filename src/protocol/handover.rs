//! Handing a thread's work to another agent, and taking it up.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::model::{CompactionStrategy, ItemId, Json, ThreadId, TurnId};

/// The `version` of the handovers that this release writes, and the latest that it reads.
pub const HANDOVER_VERSION: u32 = 1;

/// Params of `thread/handover`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadHandoverParams {
    /// The thread.
    pub thread_id: ThreadId,
    /// The form to give it in. Default: `markdown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<HandoverFormat>,
    /// The most tokens that it may take. Default: 8,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// `model` adds a summary that the model writes. Default: `extractive`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CompactionStrategy>,
}

/// The members that [`ThreadHandoverParams`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadHandoverParamsExt {
    /// Write up the branch that holds this item, to its end. Default: the thread's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_id: Option<ItemId>,
    /// That item's turn, where its id alone is ambiguous.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
}

/// The forms of a handover.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum HandoverFormat {
    /// A text to give to any agent.
    #[default]
    Markdown,
    /// An object that `thread/restore` reads.
    Json,
}

/// Result of `thread/handover`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadHandoverResponse {
    /// The handover, in the form asked for.
    pub handover: HandoverContent,
}

impl ThreadHandoverResponse {
    /// From its members.
    pub fn new(handover: HandoverContent) -> Self {
        Self { handover }
    }
}

/// The members that [`ThreadHandoverResponse`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThreadHandoverResponseExt {
    /// The other members of the JSON form.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "unless_text")]
    #[schemars(skip)]
    pub handover: Option<HandoverExt>,
}

fn unless_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<HandoverExt>, D::Error> {
    let json = Json::deserialize(deserializer)?;
    json.as_str().starts_with('{').then(|| json.parse().map_err(de::Error::custom)).transpose()
}

/// A handover in either form.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum HandoverContent {
    /// The Markdown form.
    Markdown(String),
    /// The JSON form.
    Json(Box<Handover>),
}

/// What another agent needs in order to carry on. Likely secrets are masked. Lists are oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handover {
    /// The version of this format.
    pub version: u32,
    /// The thread that it was made from, where its item ids can be read.
    pub thread_id: Option<ThreadId>,
    /// That thread's name.
    pub name: Option<String>,
    /// Its working folder.
    pub cwd: Option<String>,
    /// Its goal.
    pub goal: Option<String>,
    /// The first user message that gives a task.
    pub objective: String,
    /// The thread's developer instructions.
    pub instructions: Option<String>,
    /// Summaries by a model, a caller or another tool.
    #[serde(default)]
    pub summaries: Vec<HandoverNote>,
    /// Pinned items, and then the user's rules and other statements, word for word.
    #[serde(default)]
    pub constraints: Vec<HandoverNote>,
    /// The agent's choices, and the user's answers with what they answered.
    #[serde(default)]
    pub decisions: Vec<HandoverDecision>,
    /// What the agent reported after changing files, and its commits.
    #[serde(default)]
    pub progress: Vec<HandoverNote>,
    /// The files that tool calls changed.
    #[serde(default)]
    pub files: Vec<HandoverFile>,
    /// What was checked, and what was only claimed.
    #[serde(default)]
    pub validation: Vec<HandoverValidation>,
    /// The unfinished steps of the agent's plan.
    #[serde(default)]
    pub next_steps: Vec<HandoverNote>,
    /// What is unsettled.
    #[serde(default)]
    pub open_questions: Vec<HandoverNote>,
    /// Rules of the user's that may belong in a durable instruction file.
    #[serde(default)]
    pub memory_candidates: Vec<HandoverNote>,
    /// The last user message, unless it is the first.
    pub last_request: Option<HandoverNote>,
    /// The agent's last message since then.
    pub last_reply: Option<HandoverNote>,
    /// What to tell the receiver.
    #[serde(default)]
    pub resume_prompt: String,
}

/// The members that [`Handover`] has no field for. See [`Extended`](super::Extended).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HandoverExt {
    /// How many of the `constraints`, from the first on, are pinned items.
    #[serde(default)]
    pub pinned: usize,
    /// Those of the `constraints` that are standing rules, or that change one.
    #[serde(default)]
    pub rules: Vec<HandoverNote>,
    /// The user's earlier requests and questions, word for word. They may be done.
    #[serde(default)]
    pub requests: Vec<HandoverNote>,
    /// The files that were read, and the symbols that were touched in them and in the changed ones.
    #[serde(default)]
    pub working_set: Vec<HandoverWorkingFile>,
    /// The step in progress, commands with no result, and the error being chased.
    #[serde(default)]
    pub under_way: Vec<HandoverNote>,
}

/// A file that the agent worked with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HandoverWorkingFile {
    /// The path, relative to `cwd` if it lies there. Null for names that belong to no known file.
    pub path: Option<String>,
    /// Whether it was changed, and not only read.
    #[serde(default)]
    pub changed: bool,
    /// The names that were used, the most and the most lately used first.
    #[serde(default)]
    pub symbols: Vec<String>,
    /// The last call that changed it, or else that read it.
    pub item_id: Option<ItemId>,
}

/// A line of a handover.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoverNote {
    /// The text.
    pub text: String,
    /// The item that it comes from.
    pub item_id: Option<ItemId>,
}

/// A choice that was made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoverDecision {
    /// The sentence that announced it.
    pub text: String,
    /// The options that the sentence turns down.
    #[serde(default)]
    pub rejected: Vec<String>,
    /// The item that it comes from.
    pub item_id: Option<ItemId>,
}

/// A file that a tool call changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoverFile {
    /// The path, as the call gave it.
    pub path: String,
    /// Whether the last change deleted it.
    #[serde(default)]
    pub deleted: bool,
    /// The last call that changed it.
    pub item_id: Option<ItemId>,
}

/// A command's last run, or a claim of the agent's that no run bears out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoverValidation {
    /// The claim, or the line of the command's output that says how it went.
    pub claim: String,
    /// The command.
    pub command: Option<String>,
    /// Its exit code, if that was recorded and no later command hid it.
    pub exit_code: Option<i64>,
    /// What the record shows.
    pub status: ValidationStatus,
    /// Whether files were changed after the run.
    #[serde(default)]
    pub stale: bool,
    /// The call, or the message with the claim.
    pub item_id: Option<ItemId>,
}

/// What the record shows of a check.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ValidationStatus {
    /// The command succeeded.
    Passed,
    /// The command failed.
    Failed,
    /// Neither an exit code nor a runner's output shows how it went.
    #[default]
    Unverified,
}

/// Params of `thread/restore`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ThreadRestoreParams {
    /// The JSON form of a handover.
    #[schemars(with = "Handover")]
    pub handover: Json,
    /// The new thread's working folder. Default: the handover's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}
