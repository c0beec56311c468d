//! Finds a folder's sessions by reading only the start of each file.

use std::{
    cell::{Cell, OnceCell},
    cmp::Reverse,
    path::{Path, PathBuf},
};

use super::{Harness, Output, Places, ReadError, Stamp, Track, read, sniff};
use crate::protocol::{ThreadChange, ThreadEvent, ThreadHeader};

/// The sessions that began in `places.cwd`, the one written last first. Sub-agents are left out,
/// and so is OpenCode, which keeps every folder's sessions in one place.
pub(crate) fn transcripts_of(places: &Places) -> impl Iterator<Item = PathBuf> {
    let harnesses = Harness::ALL.into_iter().filter(|harness| *harness != Harness::Opencode);
    let sources = harnesses
        .flat_map(|harness| places.sources(harness).into_iter().map(move |path| (harness, path)));
    let mut sources: Vec<_> = sources.collect();
    sources
        .sort_by_cached_key(|(_, path)| Reverse(Stamp::of(path).unwrap_or_default().modified_ns));
    let is_here = |(harness, path): &(Harness, PathBuf)| {
        let peek = Peek::at(*harness, path);
        !peek.is_sub_agent.get() && peek.cwd.get() == Some(&places.cwd)
    };
    sources.into_iter().filter(is_here).map(|(_, path)| path)
}

/// The folder that a session began in. OpenCode's database, which holds them all, has none.
pub(crate) fn folder_of(path: &Path) -> Option<PathBuf> {
    let harness = sniff(path).ok().filter(|harness| *harness != Harness::Opencode)?;
    Peek::at(harness, path).cwd.into_inner()
}

/// What is known of a file's first thread.
#[derive(Default)]
struct Peek {
    cwd: OnceCell<PathBuf>,
    is_sub_agent: Cell<bool>,
}

impl Peek {
    fn at(harness: Harness, path: &Path) -> Self {
        let peek = Self::default();
        // The reading ends in an error as soon as the folder is known.
        let _ = read(harness, path, &peek);
        peek
    }
}

impl Output for Peek {
    fn open(&self, _: &str, header: &ThreadHeader) -> Box<dyn Track + '_> {
        if header.parent_external_id.is_some() && self.cwd.get().is_none() {
            self.is_sub_agent.set(true);
        }
        Box::new(self)
    }

    fn warn(&self, _: u64, _: String) {}

    fn unknown(&self, _: &str) {}

    fn advance(&self, _: u64) -> Result<(), ReadError> {
        if self.cwd.get().is_some() { Err(ReadError::Stopped) } else { Ok(()) }
    }
}

impl Track for &Peek {
    fn push(&mut self, event: ThreadEvent) {
        if let ThreadChange::Settings(settings) = event.change {
            self.cwd.get_or_init(|| settings.cwd.into());
        }
    }

    fn finish(self: Box<Self>, _: ThreadHeader, _: Vec<ThreadEvent>) {}
}
