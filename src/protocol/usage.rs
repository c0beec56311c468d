//! What the models were sent and what they wrote, summed over threads.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{ThreadId, TokenUsage};

/// Params of `usage/read`. A model call must pass every filter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UsageReadParams {
    /// Only the calls that were made in this thread: not those that it inherited, nor its
    /// sub-agents'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<ThreadId>,
    /// Only this owner's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Only those that were made in this folder, or below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
    /// Only from this time on, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<i64>,
    /// Only before this time, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<i64>,
    /// What each row stands for. Default: one row for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_by: Option<Vec<UsageGroup>>,
    /// Where a day begins: a name such as `Europe/Berlin`, or an offset such as `+05:30`.
    /// Default: UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
}

/// What model calls can be grouped by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum UsageGroup {
    /// The day on which it was reported.
    Day,
    /// The model that its reply names, or else the thread's model at the time.
    Model,
    /// The thread's working folder at the time.
    Cwd,
    /// The thread's owner.
    Owner,
    /// The thread that it was made in.
    Thread,
}

/// Result of `usage/read`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UsageReadResponse {
    /// By day if there are days, and then with the most tokens first. Empty if no call passes.
    pub data: Vec<UsageRow>,
}

/// The sum of one group of model calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UsageRow {
    /// What they have in common.
    pub key: UsageKey,
    /// Their tokens.
    pub usage: TokenUsage,
}

impl UsageRow {
    /// Puts rows in the order of a report.
    pub(crate) fn sort(rows: &mut [Self]) {
        rows.sort_by_cached_key(|row| (row.key.day.clone(), Reverse(row.usage.total_tokens)));
    }
}

/// Has a member for each entry of `groupBy`, except where the calls have no model or no owner.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UsageKey {
    /// As `2026-03-01`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<String>,
    /// The model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The thread's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
}
