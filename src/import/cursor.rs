//! How far a thread has been imported, as digests of its events so far.
//!
//! A source that only grew passes through the cursor's `tip` when it is read again. One that was
//! rewritten does not, and its `marks` then tell how much of it is still the same.

use serde::{Deserialize, Serialize};

use super::digest::{self, Digest};
use crate::{
    model::ItemBody,
    protocol::{ThreadChange, ThreadEvent},
};

/// The version of the importers. Raise it when one reads a file differently, or keeps other state in
/// its bookmarks: every source is then read again, and merged where it differs.
pub(super) const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    /// The [`VERSION`] that wrote it. The digests of version 0 are of the events' JSON.
    pub version: u32,
    pub tip: Digest,
    pub events: u64,
    /// The time of the latest event.
    pub newest_ms: i64,
    /// Digests of earlier runs that end in a message: many recent ones, and few old ones.
    pub marks: Vec<Digest>,
    /// The digest of the events that closed what the source had left open.
    pub tail: Digest,
    /// Fingerprints of the source's path, and of its title.
    pub source: u64,
    pub name: u64,
    /// Whether the source was among its tool's archived sessions.
    pub archived: bool,
    /// Whether the thread is a fork, so that the events which it inherits do not count.
    pub is_fork: bool,
    /// A merge that has begun. Until it ends, the rest of the cursor stays as it was.
    pub merge: Option<MergeProgress>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct MergeProgress {
    /// The digest of the path that the thread had before.
    pub path: Digest,
    /// How many of the merge's events have been sent, and their digest.
    pub sent: usize,
    pub digest: Digest,
}

impl Cursor {
    /// The digest of a longer run, as this cursor's version reckons it.
    pub fn digest_after(&self, before: Digest, change: &ThreadChange) -> Digest {
        match self.version {
            0 => digest::after_in_version_0(before, change),
            _ => digest::after(before, change),
        }
    }

    pub fn digest_of(&self, events: &[ThreadEvent]) -> Digest {
        events.iter().fold(0, |before, event| self.digest_after(before, &event.change))
    }
}

/// Makes a cursor from events as they pass.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub cursor: Cursor,
    /// The number of each mark among all that there have been.
    numbers: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, event: &ThreadEvent) {
        self.cursor.tip = digest::after(self.cursor.tip, &event.change);
        self.cursor.events += 1;
        self.cursor.newest_ms = self.cursor.newest_ms.max(event.at_ms);
        if let ThreadChange::Item(item) = &event.change
            && matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::AgentMessage(_))
        {
            self.mark();
        }
    }

    /// Adds a mark, and thins out the others so that their gaps grow with their age.
    fn mark(&mut self) {
        let newest = self.numbers.last().map_or(1, |number| number + 1);
        let stays = |number: u64| (newest - number) >> number.trailing_zeros() < 4;
        let mut numbers = self.numbers.iter();
        self.cursor.marks.retain(|_| numbers.next().is_some_and(|&number| stays(number)));
        self.numbers.retain(|&number| stays(number));
        self.numbers.push(newest);
        self.cursor.marks.push(self.cursor.tip);
    }
}

pub(super) fn fingerprint(text: Option<&str>) -> u64 {
    text.map_or(0, |text| digest::of_bytes(text.as_bytes()))
}
