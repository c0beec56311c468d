//! How far a thread has been imported, as digests of its events so far.
//!
//! A source that only grew passes through the cursor's `tip` when it is read again. One that was
//! rewritten does not, and its `marks` then tell how much of it is still the same.

use serde::{Deserialize, Serialize};

use crate::{
    model::ItemBody,
    protocol::{ThreadChange, ThreadEvent},
};

/// A digest of a run of events. That of no events is 0.
pub(super) type Digest = u64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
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
}

/// Makes a cursor from events as they pass.
#[derive(Default)]
pub(super) struct Tally {
    pub cursor: Cursor,
    /// The number of each mark among all that there have been.
    numbers: Vec<u64>,
    buffer: Vec<u8>,
}

impl Tally {
    /// Takes in an event, and gives its size in bytes.
    pub fn add(&mut self, event: &ThreadEvent) -> usize {
        self.cursor.tip = self.after(self.cursor.tip, event);
        self.cursor.events += 1;
        self.cursor.newest_ms = self.cursor.newest_ms.max(event.at_ms);
        if let ThreadChange::Item(item) = &event.change
            && matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::AgentMessage(_))
        {
            self.mark();
        }
        self.buffer.len()
    }

    pub fn close(&mut self, tail: &[ThreadEvent]) {
        self.cursor.tail = tail.iter().fold(0, |digest, event| self.after(digest, event));
    }

    /// The time is left out, since that of a source with no times is when it was last written.
    fn after(&mut self, before: Digest, event: &ThreadEvent) -> Digest {
        self.buffer.clear();
        self.buffer.extend(before.to_le_bytes());
        serde_json::to_writer(&mut self.buffer, &event.change).expect("an event has a JSON form");
        hash(&self.buffer)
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
    text.map_or(0, |text| hash(text.as_bytes()))
}

fn hash(bytes: &[u8]) -> u64 {
    let mut start = [0; 8];
    blake3::Hasher::new().update(bytes).finalize_xof().fill(&mut start);
    u64::from_le_bytes(start)
}
