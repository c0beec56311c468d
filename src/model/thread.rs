//! Threads, as clients see them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Json, Seq, ThreadId, Turn};

/// A conversation: a little metadata, and a path through a tree of turns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    /// The thread's id.
    pub id: ThreadId,
    /// The same as `id`.
    pub session_id: ThreadId,
    /// The thread that this one is a fork of.
    pub forked_from_id: Option<ThreadId>,
    /// The thread whose sub-agent this one records.
    pub parent_thread_id: Option<ThreadId>,
    /// The caller's own key for the thread.
    pub external_id: Option<String>,
    /// The title.
    pub name: Option<String>,
    /// The start of the first user message.
    pub preview: String,
    /// Whether it lives in memory only.
    pub ephemeral: bool,
    /// Whether it is archived.
    pub archived: bool,
    /// How its history is read.
    pub history_mode: HistoryMode,
    /// Who serves the model.
    pub model_provider: String,
    /// The model's name.
    pub model: Option<String>,
    /// How hard the model should reason.
    pub reasoning_effort: Option<String>,
    /// When it was created, in Unix seconds.
    pub created_at: i64,
    /// When it last changed, in Unix seconds.
    pub updated_at: i64,
    /// The same as `updatedAt`.
    pub recency_at: Option<i64>,
    /// What it is doing.
    pub status: ThreadStatus,
    /// `threadle://ID`, a name and not a file. Null for an ephemeral thread.
    pub path: Option<String>,
    /// The working folder.
    pub cwd: String,
    /// The version of Codex's protocol that the server tracks.
    pub cli_version: String,
    /// The client that created it, or the tool that it was imported from.
    pub originator: Option<String>,
    /// Always `vscode`, which is how Codex marks a thread of its app-server.
    pub source: String,
    /// The creator's own word for what the thread is.
    pub thread_source: Option<String>,
    /// The project that the client files it under.
    pub project_id: Option<String>,
    /// The repository's state, as the client reported it.
    pub git_info: Option<GitInfo>,
    /// The caller's own JSON object.
    pub metadata: Option<Json>,
    /// The number of its latest durable change.
    pub seq: Seq,
    /// The number of turns on its path.
    pub turn_count: u64,
    /// Its turns, oldest first, where the method gives them.
    pub turns: Vec<Turn>,
}

/// How a thread's history is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HistoryMode {
    /// In pages, with `thread/turns/list` and `thread/items/list`.
    #[default]
    Paginated,
}

/// What a thread is doing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ThreadStatus {
    /// Nobody has started or resumed it lately.
    #[default]
    NotLoaded,
    /// It is loaded, with no open turn.
    Idle,
    /// Its last live turn failed.
    SystemError,
    /// It has an open turn.
    Active {
        /// What the turn is waiting for.
        active_flags: Vec<ThreadActiveFlag>,
    },
}

/// What an open turn is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ThreadActiveFlag {
    /// An approval.
    WaitingOnApproval,
    /// An answer from the user.
    WaitingOnUserInput,
}

/// The state of a git repository.
#[derive(Debug, Clone, Default, Eq, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitInfo {
    /// The commit.
    pub sha: Option<String>,
    /// The branch.
    pub branch: Option<String>,
    /// The remote's address.
    pub origin_url: Option<String>,
}

/// How a thread came to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ThreadStartReason {
    /// By `thread/start`.
    Start,
    /// By `thread/fork`.
    Fork,
    /// From another tool's session.
    Import,
    /// From a handover or a backup.
    Restore,
    /// In a way that this version does not know.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
