//! Which model to call, and how.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::model::Format;

/// A model endpoint. The URL and the key travel as a pair, so a key goes nowhere else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelConfig {
    /// The API's base URL, ending in `/v1`.
    pub url: String,
    /// The model's name.
    pub model: String,
    /// The API that the endpoint speaks.
    pub api: ModelApi,
    /// The key. A loopback URL needs none.
    pub key: Option<ApiKey>,
}

impl ModelConfig {
    /// A model on the Responses API, with no key. Set the other fields to change either.
    pub fn new(url: impl Into<String>, model: impl Into<String>) -> Self {
        Self { url: url.into(), model: model.into(), api: ModelApi::default(), key: None }
    }
}

/// An API that models are served through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelApi {
    /// OpenAI's Responses API.
    #[default]
    Responses,
    /// OpenAI's Chat Completions API, which most local servers speak.
    Chat,
    /// Anthropic's Messages API.
    Anthropic,
}

impl ModelApi {
    /// The shape of this API's messages.
    pub(crate) fn format(self) -> Format {
        match self {
            Self::Responses => Format::OpenaiResponses,
            Self::Chat => Format::OpenaiChat,
            Self::Anthropic => Format::Anthropic,
        }
    }

    /// The name that settings use.
    fn as_str(self) -> &'static str {
        match self {
            Self::Responses => "responses",
            Self::Chat => "chat",
            Self::Anthropic => "anthropic",
        }
    }
}

/// A name that is no [`ModelApi`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a model API; use `responses`, `chat` or `anthropic`")]
pub struct UnknownModelApi(String);

impl FromStr for ModelApi {
    type Err = UnknownModelApi;

    fn from_str(text: &str) -> Result<Self, UnknownModelApi> {
        [Self::Responses, Self::Chat, Self::Anthropic]
            .into_iter()
            .find(|api| api.as_str() == text)
            .ok_or_else(|| UnknownModelApi(text.to_owned()))
    }
}

impl fmt::Display for ModelApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A secret. It has no `Display` and hides from `Debug`. It serializes only so that a client
/// process can hand it to the daemon.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ApiKey(String);

impl ApiKey {
    /// Wraps a key, less the white space that pasting leaves around it.
    pub fn new(key: impl AsRef<str>) -> Self {
        Self(key.as_ref().trim().to_owned())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiKey(hidden)")
    }
}
