//! What an importer gives, and how it fails.

use std::{io, path::Path};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    model::ItemId,
    protocol::{ThreadEvent, ThreadHeader},
};

/// Where an importer's results go.
pub(crate) trait Output {
    /// Begins a thread. Several may be open at once.
    fn open(&self, external_id: &str, header: &ThreadHeader) -> Box<dyn Track + '_>;

    /// Reports a part of the source that could not be used. Line 0 is no line in particular.
    fn warn(&self, line: u64, message: String);

    /// Counts a record of a type that the importer does not know.
    fn unknown(&self, kind: &str);

    /// Reports that a file with a part of the source's history is missing. It may be there next time.
    fn lacks_a_file(&self) {}

    /// Reports that more of the source was read. An error ends the reading.
    fn advance(&self, bytes: u64) -> Result<(), ReadError>;

    /// Where an earlier reading of this file left off, if the file has only grown since.
    fn bookmark(&self) -> Option<&Bookmark> {
        None
    }

    /// The offset from which a new bookmark is wanted, if one is.
    fn wants_bookmark_from(&self) -> Option<u64> {
        None
    }
}

/// The events of one thread.
pub(crate) trait Track {
    /// Adds an event that will stay as it is when the source grows.
    fn push(&mut self, event: ThreadEvent);

    /// Ends the thread. `tail` tidies up what the source has left open, and may differ next time.
    fn finish(self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>);

    /// Whether the events join a thread that other sessions write to as well.
    fn is_bound(&self) -> bool {
        false
    }

    /// Says that the thread is a fork of the one in the file at `path`, whose events come first.
    fn begin_inherited(&mut self, _external_id: &str, _path: &Path) {}

    /// Ends the inherited events, and names the item that the fork leaves from.
    fn end_inherited(&mut self, _last_item: Option<ItemId>) {}

    /// Says that a reading from `bookmark` gives the events that follow.
    fn set_bookmark(&mut self, _bookmark: Bookmark) {}
}

/// A line of a file at which a later reading can go on. It holds none of the conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    /// The bytes and the lines before it.
    pub offset: u64,
    pub lines: u64,
    /// What the importer knew there.
    pub state: Bytes,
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
    #[error("the bookmark does not fit the file")]
    StaleBookmark,
    #[error("the import was stopped")]
    Stopped,
}
