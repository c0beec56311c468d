//! The tools whose sessions can be imported.

use std::fmt;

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
}

impl fmt::Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
