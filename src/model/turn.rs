//! Turns: one request from the user, and all that the agent did about it.

use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Json, ThreadItem, TurnId};

/// One request from the user, and all that the agent did about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    /// The turn's id. A fork keeps it.
    pub id: TurnId,
    /// The items that `itemsView` selects, oldest first.
    pub items: Vec<ThreadItem>,
    /// How many of the turn's items `items` holds.
    #[serde(default)]
    pub items_view: TurnItemsView,
    /// Whether it is running, or how it ended.
    pub status: TurnStatus,
    /// Why it failed.
    pub error: Option<TurnError>,
    /// When it started, in Unix seconds.
    pub started_at: Option<i64>,
    /// When it ended, in Unix seconds.
    pub completed_at: Option<i64>,
    /// How long it ran.
    pub duration_ms: Option<i64>,
    /// The tokens that its model calls used, where they were reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<TokenUsage>,
}

impl Turn {
    /// From the members that it must have.
    pub fn new(id: TurnId, status: TurnStatus) -> Self {
        Self {
            id,
            items: Vec::new(),
            items_view: TurnItemsView::Full,
            status,
            error: None,
            started_at: None,
            completed_at: None,
            duration_ms: None,
            usage: None,
        }
    }
}

/// Whether a turn is running, or how it ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnStatus {
    // Entries store a variant by its place, so a new one goes last.
    /// It ran to its end.
    #[default]
    Completed,
    /// It was stopped, or its owner went away.
    Interrupted,
    /// It ended with an error.
    Failed,
    /// It is open.
    InProgress,
}

/// How many of a turn's items are given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnItemsView {
    /// None.
    NotLoaded,
    /// The first user message and the last agent message.
    Summary,
    /// All.
    #[default]
    Full,
}

/// Why a turn failed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnError {
    /// The cause, for people.
    pub message: String,
    /// The cause as one of Codex's error codes, such as `"contextWindowExceeded"`.
    pub codex_error_info: Option<Json>,
    /// More about the cause.
    pub additional_details: Option<String>,
}

/// Tokens that a model read and wrote.
#[derive(Debug, Clone, Copy, Default, Eq, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    // Entries store the fields by their places, so a change needs a new disk format.
    /// Input and output together.
    #[serde(default)]
    pub total_tokens: u64,
    /// Tokens read, cached ones included.
    #[serde(default)]
    pub input_tokens: u64,
    /// Input tokens read from the provider's cache.
    #[serde(default)]
    pub cached_input_tokens: u64,
    /// Input tokens written to the provider's cache.
    #[serde(default)]
    pub cache_write_input_tokens: u64,
    /// Tokens written, reasoning included.
    #[serde(default)]
    pub output_tokens: u64,
    /// Output tokens spent on reasoning.
    #[serde(default)]
    pub reasoning_output_tokens: u64,
}

impl TokenUsage {
    fn combine(self, other: Self, count: fn(u64, u64) -> u64) -> Self {
        Self {
            total_tokens: count(self.total_tokens, other.total_tokens),
            input_tokens: count(self.input_tokens, other.input_tokens),
            cached_input_tokens: count(self.cached_input_tokens, other.cached_input_tokens),
            cache_write_input_tokens: count(
                self.cache_write_input_tokens,
                other.cache_write_input_tokens,
            ),
            output_tokens: count(self.output_tokens, other.output_tokens),
            reasoning_output_tokens: count(
                self.reasoning_output_tokens,
                other.reasoning_output_tokens,
            ),
        }
    }
}

impl Add for TokenUsage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl Sub for TokenUsage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}
