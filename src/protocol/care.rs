//! Care of the store: checking, shrinking, backing up and restoring it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::ThreadId;

/// Params of `store/verify`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreVerifyParams {}

/// What `store/verify` found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreVerifyResponse {
    /// The threads checked.
    pub threads: u64,
    /// The entries checked.
    pub entries: u64,
    /// What is wrong. Empty means that the store is sound.
    pub problems: Vec<StoreProblem>,
}

/// One fault in the store.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreProblem {
    /// The threads that it may affect.
    pub thread_ids: Vec<ThreadId>,
    /// What is wrong.
    pub message: String,
}

/// Params of `store/vacuum`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreVacuumParams {}

/// The result of `store/vacuum`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreVacuumResponse {}

/// Params of `store/backup`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreBackupParams {
    /// The `nextCursor` of the previous block, on the same connection. Without one, a new backup
    /// starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// One block of a backup.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreBackupResponse {
    /// The block, in base64.
    pub block: String,
    /// The threads in the whole backup.
    pub threads: u64,
    /// Null after the last block.
    pub next_cursor: Option<String>,
}

/// Params of `store/restore`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreRestoreParams {
    /// The next block of a backup, in base64. A backup's blocks go in order over one connection.
    pub block: String,
}

/// What became of the threads whose last block this was.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoreRestoreResponse {
    /// Those that are now in the store.
    pub restored: Vec<ThreadId>,
    /// Those that it already held, as they are in the backup.
    pub unchanged: Vec<ThreadId>,
    /// Those left out: they have changed in the store since, their family has had a redaction, or
    /// their `externalId` is taken.
    pub skipped: Vec<ThreadId>,
}

/// Params of `store/metrics`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreMetricsParams {}

/// Result of `store/metrics`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreMetricsResponse {
    /// In the OpenMetrics form of Prometheus.
    pub text: String,
}
