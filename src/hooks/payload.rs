//! What an agent tells a hook. Claude Code and Codex share this shape, and the Pi extension copies it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{config::Excluded, import::is_excluded};

/// The members that are used. All others are passed over.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Payload {
    hook_event_name: String,
    /// Why a session starts.
    source: Option<String>,
    pub(super) session_id: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    /// The sub-agent that the event is about, and its own transcript.
    pub(super) agent_id: Option<String>,
    agent_transcript_path: Option<PathBuf>,
    /// From Pi: how long its summary may be.
    pub(super) max_bytes: Option<u32>,
}

/// What an event calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    /// Import what is new. The agent need not wait for that.
    Record,
    /// Tell the tool's summariser what to keep.
    Guide,
    /// Give the model back what a compaction has dropped.
    Brief,
    /// Write the summary in the tool's place.
    Summarise,
}

impl Payload {
    pub fn parse(input: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input))
    }

    pub fn task(&self) -> Option<Task> {
        match (self.hook_event_name.as_str(), self.source.as_deref()) {
            ("Stop" | "SubagentStop" | "SessionEnd", _) => Some(Task::Record),
            ("PreCompact", _) => Some(Task::Guide),
            ("SessionStart", Some("compact")) => Some(Task::Brief),
            ("session_before_compact", _) => Some(Task::Summarise),
            _ => None,
        }
    }

    /// The session's transcript. A session has none at first, or if it is not saved at all.
    pub fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_deref().filter(|path| path.is_file())
    }

    pub(super) fn agent_transcript(&self) -> Option<&Path> {
        self.agent_transcript_path.as_deref().filter(|path| path.is_file())
    }

    /// Whether the session is at work in an excluded folder, or began in one.
    pub fn is_excluded(&self, excluded: &Excluded) -> bool {
        self.cwd.as_deref().is_some_and(|cwd| excluded.covers(cwd))
            || self.transcript().is_some_and(|path| is_excluded(excluded, path))
    }
}
