//! Why a call to a model failed, and what can be done about it.

use std::time::Duration;

use serde_json::json;

use crate::{
    config::ApiKey,
    model::{InvalidJson, Json, TurnError},
    protocol::{self, ErrorKind},
    provider::object::Object,
};

const MAX_MESSAGE_CHARS: usize = 1000;

/// The APIs have no common code for these, so their wording has to do.
const OVERFLOW_SIGNS: &[&str] = &[
    "context_length_exceeded",
    "request_too_large",
    "exceed_context_size",
    "exceeds the context window",
    "maximum context length",
    "prompt is too long",
    "exceed context limit",
    "exceeds the available context",
    "context window exceeds limit",
    "exceeds the maximum number of tokens",   // Gemini
    "maximum prompt length",                  // xAI
    "input is too long",                      // Bedrock
    "prompt too long",                        // Ollama
    "exceeded max context length",            // Ollama
    "longer than the model's context length", // Together
    "greater than the context length",        // LM Studio
    "exceeded model token limit",             // Kimi
    "reduce the length of the messages",      // Groq
];
const REFUSED_REASONING_SIGNS: [&str; 7] = [
    "invalid_encrypted_content",
    "item with id",
    "required following item",
    "'reasoning' item",
    "reasoning input items",
    "bound to a different conversation",
    "`thinking` block",
];

/// A failed call to a model. It never holds the key.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ModelError {
    pub cause: Cause,
    message: String,
    status: Option<u16>,
    pub(super) retry: Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The settings do not allow a call.
    Settings,
    Unreachable,
    /// The stream broke, stalled or made no sense.
    Stream,
    Unauthorized,
    RateLimit,
    Quota,
    Server,
    /// The context is too large for the model.
    Overflow,
    /// The API will not take back some reasoning.
    RefusedReasoning,
    /// The model has no adaptive thinking.
    RefusedThinking,
    BadRequest,
    /// The model stopped before its reply was whole.
    CutShort,
}

/// Whether the same request is worth sending again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    Never,
    Soon,
    After(Duration),
}

impl ModelError {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Self {
        use Cause::*;
        let passes = matches!(cause, Unreachable | Stream | RateLimit | Server);
        let retry = if passes { Retry::Soon } else { Retry::Never };
        Self { cause, message: message.into(), status: None, retry }
    }

    /// The error for a reply that has neither text nor a call.
    pub fn empty_reply() -> Self {
        Self::new(Cause::CutShort, "the model's reply was empty; send a message to try again")
    }

    pub(super) fn for_good(self) -> Self {
        Self { retry: Retry::Never, ..self }
    }

    /// Whether a smaller context might succeed.
    pub fn is_overflow(&self) -> bool {
        self.cause == Cause::Overflow
    }

    /// An error that the API reported, as a response's body or as an event of its stream.
    pub(super) fn reported(status: Option<u16>, body: &str) -> Self {
        // Gemini wraps its error in a list.
        let listed = || serde_json::from_str::<Vec<Object>>(body).ok()?.into_iter().next();
        let outer = Object::parse(body).ok().or_else(listed).unwrap_or_default();
        let error = outer.get::<Object>("error").unwrap_or_else(|| outer.clone());
        let said = [error.text("message"), outer.text("error"), outer.text("detail"), body.into()];
        let said = said.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        let (r#type, code) = (error.text("type"), error.text("code"));
        let signs = format!("{type} {code} {said}").to_lowercase();
        // Some gateways put the HTTP status of a failure within a stream in its `code`.
        let cause = classify(status.or(error.get("code")), &signs);

        let labels =
            [status.map(|status| format!("HTTP {status}").into()), Some(r#type), Some(code)];
        let mut labels: Vec<_> = labels.into_iter().flatten().collect();
        labels.retain(|label| !label.is_empty() && label != "error");
        labels.dedup();
        let labels =
            if labels.is_empty() { String::new() } else { format!(" ({})", labels.join(", ")) };
        let message = format!("{}{labels}: {}", cause.headline(), said.trim());
        Self { status, ..Self::new(cause, message) }
    }

    /// The error as people may see it. Some servers quote the key that they refuse.
    pub(super) fn without(mut self, key: Option<&ApiKey>) -> Self {
        if let Some(key) = key.map(ApiKey::expose).filter(|key| !key.is_empty()) {
            self.message = self.message.replace(key, "[key]");
        }
        if let Some((end, _)) = self.message.char_indices().nth(MAX_MESSAGE_CHARS) {
            self.message.replace_range(end.., "…");
        }
        self
    }
}

fn classify(status: Option<u16>, signs: &str) -> Cause {
    let shows = |any: &[&str]| any.iter().any(|sign| signs.contains(sign));
    match status {
        _ if shows(&["insufficient_quota", "credit_balance", "billing_error"]) => Cause::Quota,
        // A rate limit speaks of tokens too, and must not be taken for an overflow.
        Some(429) => Cause::RateLimit,
        _ if shows(&["rate_limit"]) => Cause::RateLimit,
        Some(413) => Cause::Overflow,
        _ if shows(OVERFLOW_SIGNS) => Cause::Overflow,
        Some(401 | 403) => Cause::Unauthorized,
        Some(408 | 409 | 500..) => Cause::Server,
        _ if shows(&REFUSED_REASONING_SIGNS) => Cause::RefusedReasoning,
        _ if shows(&["adaptive thinking is not supported"]) => Cause::RefusedThinking,
        None if shows(&["authentication_error", "invalid_api_key"]) => Cause::Unauthorized,
        None if shows(&["server_error", "overloaded", "api_error", "timeout"]) => Cause::Server,
        _ => Cause::BadRequest,
    }
}

impl Cause {
    fn headline(self) -> &'static str {
        match self {
            Self::Unauthorized => "the model's API refused the key in THREADLE_API_KEY",
            Self::RateLimit => "the model's rate limit was reached",
            Self::Quota => "the account's quota for the model is used up",
            Self::Server => "the model's server failed",
            Self::Overflow => "the context is too large for the model",
            _ => "the model's API refused the request",
        }
    }
}

impl From<InvalidJson> for ModelError {
    fn from(cause: InvalidJson) -> Self {
        Self::new(Cause::Stream, format!("the model's reply is malformed: {cause}"))
    }
}

impl From<ModelError> for protocol::Error {
    fn from(error: ModelError) -> Self {
        let kind = match error.cause {
            Cause::Settings | Cause::Unreachable | Cause::Unauthorized => {
                ErrorKind::ModelUnavailable
            }
            _ => ErrorKind::ModelFailed,
        };
        Self::new(kind, error.message)
    }
}

impl From<&ModelError> for TurnError {
    fn from(error: &ModelError) -> Self {
        let http = json!({"httpStatusCode": error.status});
        let info = match error.cause {
            Cause::Unreachable => json!({"httpConnectionFailed": http}),
            Cause::Stream => json!({"responseStreamDisconnected": http}),
            Cause::Unauthorized => json!("unauthorized"),
            Cause::RateLimit => json!("rateLimitExceeded"),
            Cause::Quota => json!("usageLimitExceeded"),
            Cause::Server if matches!(error.status, Some(503 | 529)) => json!("serverOverloaded"),
            Cause::Server => json!("internalServerError"),
            Cause::Overflow => json!("contextWindowExceeded"),
            Cause::RefusedReasoning | Cause::RefusedThinking | Cause::BadRequest => {
                json!("badRequest")
            }
            Cause::Settings | Cause::CutShort => json!("other"),
        };
        let message = error.message.clone();
        Self { message, codex_error_info: Some(Json::of(&info)), additional_details: None }
    }
}
