//! Other tools' session files, one module each.
//!
//! An importer turns a file into [`ThreadEvent`](crate::protocol::ThreadEvent)s and hands them to
//! an [`Output`]. It only reads, knows nothing of the server, and gives the same events for the
//! same bytes. As a file grows its events grow at the end, which is what makes importing it again
//! cheap.

mod aider;
mod claude_code;
mod cline;
mod codex;
mod copilot_cli;
mod cursor;
mod discover;
mod export;
mod gemini_cli;
mod native;
mod opencode;
mod peek;
mod pi;
mod reading;
mod record;
mod shell;
mod sniff;
mod stamp;
#[cfg(test)]
mod tests;

use std::{fmt, io, path::Path};

use self::reading::Source;
pub(crate) use self::{
    discover::{Places, expand},
    export::{Foreign, Transcript},
    native::NativeWriter,
    peek::transcripts_of,
    shell::shell_word,
    sniff::sniff,
    stamp::Stamp,
};
use crate::protocol::{ThreadEvent, ThreadHeader};

/// A tool whose sessions can be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Harness {
    Codex,
    ClaudeCode,
    Pi,
    GeminiCli,
    Opencode,
    CopilotCli,
    Cline,
    Aider,
    Cursor,
    Threadle,
}

impl Harness {
    pub const ALL: [Self; 10] = [
        Self::Codex,
        Self::ClaudeCode,
        Self::Pi,
        Self::GeminiCli,
        Self::Opencode,
        Self::CopilotCli,
        Self::Cline,
        Self::Aider,
        Self::Cursor,
        Self::Threadle,
    ];

    /// The name that its threads' `externalId`s begin with.
    pub fn name(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::ClaudeCode => "claude-code",
            Self::Pi => "pi",
            Self::GeminiCli => "gemini-cli",
            Self::Opencode => "opencode",
            Self::CopilotCli => "copilot-cli",
            Self::Cline => "cline",
            Self::Aider => "aider",
            Self::Cursor => "cursor",
            Self::Threadle => "threadle",
        }
    }

    pub fn external_id(self, session_id: &str) -> String {
        format!("{self}:{session_id}")
    }

    /// Sends every session in the file or folder at `path` to `output`.
    pub fn read(self, path: &Path, output: &dyn Output) -> Result<(), ReadError> {
        let source = &Source::new(self, path, output)?;
        match self {
            Self::Codex => codex::read(source),
            Self::ClaudeCode => claude_code::read(source),
            Self::Pi => pi::read(source),
            Self::GeminiCli => gemini_cli::read(source),
            Self::Opencode => opencode::read(source),
            Self::CopilotCli => copilot_cli::read(source),
            Self::Cline => cline::read(source),
            Self::Aider => aider::read(source),
            Self::Cursor => cursor::read(source),
            Self::Threadle => native::read(source),
        }
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where an importer's results go.
pub(crate) trait Output {
    /// Begins a thread. Several may be open at once.
    fn open(&self, external_id: &str, header: &ThreadHeader) -> Box<dyn Track + '_>;

    /// Reports a part of the source that could not be used. Line 0 is no line in particular.
    fn warn(&self, line: u64, message: String);

    /// Counts a record of a type that the importer does not know.
    fn unknown(&self, kind: &str);

    /// Reports that more of the source was read. An error ends the reading.
    fn advance(&self, bytes: u64) -> Result<(), ReadError>;
}

/// The events of one thread.
pub(crate) trait Track {
    /// Adds an event that will stay as it is when the source grows.
    fn push(&mut self, event: ThreadEvent);

    /// Ends the thread. `tail` tidies up what the source has left open, and may differ next time.
    fn finish(self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>);
}

/// Why a source cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("cannot read the database: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("line {line}: {cause}")]
    Malformed { line: u64, cause: String },
    #[error("the file is empty")]
    Empty,
    #[error("not a session of any tool that threadle knows; `threadle import --help` lists them")]
    Unrecognised,
    #[error("export version {0} is newer than this threadle; upgrade it")]
    TooNew(u64),
    #[error("the import was stopped")]
    Stopped,
}
