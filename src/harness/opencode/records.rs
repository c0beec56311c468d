//! The parts of OpenCode's rows that are read.

use serde::Deserialize;

use crate::{
    harness::reading::{Loose, Time, usage_beside_cache},
    model::{Json, TokenUsage, UserInput},
};

#[derive(Deserialize)]
pub(super) struct SessionInfo {
    pub id: String,
    #[serde(rename = "parentID")]
    pub parent_id: Option<String>,
    pub directory: Option<String>,
    pub title: Option<String>,
    #[serde(default)]
    pub time: Times,
    #[serde(default)]
    pub revert: Loose<Revert>,
}

#[derive(Deserialize)]
pub(super) struct Revert {
    #[serde(rename = "messageID")]
    pub message_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Times {
    pub created: Time,
    pub completed: Time,
    pub start: Time,
    pub end: Time,
    /// When a call's output was taken out of the context.
    pub compacted: Time,
}

#[derive(Deserialize)]
pub(super) struct Message {
    pub info: Info,
    #[serde(default)]
    pub parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Info {
    pub id: String,
    pub role: String,
    pub time: Times,
    /// On a user's message it is an object, and means something else.
    pub summary: Loose<bool>,
    #[serde(rename = "modelID")]
    pub model_id: Option<String>,
    #[serde(rename = "providerID")]
    pub provider_id: Option<String>,
    pub tokens: Loose<Tokens>,
    pub error: Loose<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Failure {
    pub name: String,
    pub data: FailureData,
}

#[derive(Default, Deserialize)]
pub(super) struct FailureData {
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: Option<u64>,
    write: Option<u64>,
}

impl From<Tokens> for TokenUsage {
    fn from(tokens: Tokens) -> Self {
        usage_beside_cache([tokens.input, tokens.cache.read, tokens.cache.write, tokens.output])
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Part {
    pub id: String,
    pub r#type: String,
    pub text: Option<String>,
    pub synthetic: Option<bool>,
    pub ignored: Option<bool>,
    #[serde(rename = "callID")]
    pub call_id: Option<String>,
    pub tool: Option<String>,
    pub state: Option<ToolState>,
    pub url: Option<String>,
    pub mime: Option<String>,
    pub filename: Option<String>,
    pub tail_start_id: Option<String>,
    pub metadata: Loose<Signed>,
}

#[derive(Deserialize)]
pub(super) struct Signed {
    anthropic: Signature,
}

#[derive(Deserialize)]
struct Signature {
    signature: String,
}

impl Part {
    pub fn signature(&self) -> Option<String> {
        self.metadata.0.as_ref().map(|signed| signed.anthropic.signature.clone())
    }

    pub fn is_image(&self) -> bool {
        self.mime.as_deref().is_some_and(|mime| mime.starts_with("image/"))
    }

    pub fn into_attachment(self) -> Option<UserInput> {
        match self.url.as_deref()?.strip_prefix("file://") {
            Some(path) => Some(UserInput::Mention {
                name: self.filename.unwrap_or_else(|| path.into()),
                path: path.into(),
            }),
            None if self.is_image() => self.url.map(UserInput::image),
            None => self.filename.map(|name| UserInput::Mention { path: name.clone(), name }),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolState {
    pub status: String,
    pub input: Option<Json>,
    pub output: Option<String>,
    pub error: Option<String>,
    pub metadata: Loose<ToolMetadata>,
    pub time: Times,
    pub attachments: Option<Vec<Part>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolMetadata {
    pub exit: Loose<i64>,
    pub diff: Loose<String>,
    /// For each question, what the user chose or typed.
    pub answers: Loose<Vec<Vec<String>>>,
}
