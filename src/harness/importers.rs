//! Which importer reads which tool's files.

use std::path::Path;

use super::{
    Harness, Output, ReadError, aider, claude_code, cline, codex, copilot_cli, cursor, gemini_cli,
    native, opencode, pi, reading::Source,
};

/// Sends every session in the file or folder at `path` to `output`.
pub(crate) fn read(harness: Harness, path: &Path, output: &dyn Output) -> Result<(), ReadError> {
    let source = &Source::new(harness, path, output)?;
    match harness {
        Harness::Codex => codex::read(source),
        Harness::ClaudeCode => claude_code::read(source),
        Harness::Pi => pi::read(source),
        Harness::GeminiCli => gemini_cli::read(source),
        Harness::Opencode => opencode::read(source),
        Harness::CopilotCli => copilot_cli::read(source),
        Harness::Cline => cline::read(source),
        Harness::Aider => aider::read(source),
        Harness::Cursor => cursor::read(source),
        Harness::Threadle => native::read(source),
    }
}
