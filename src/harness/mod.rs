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
mod importers;
mod kind;
mod native;
mod opencode;
mod output;
mod peek;
mod pi;
mod reading;
mod record;
mod shell;
mod sniff;
mod stamp;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    discover::{Places, expand},
    export::{Foreign, Transcript},
    importers::read,
    kind::Harness,
    native::NativeWriter,
    output::{Bookmark, Output, ReadError, Track},
    peek::{folder_of, transcripts_of},
    shell::shell_word,
    sniff::sniff,
    stamp::Stamp,
};
