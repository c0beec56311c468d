//! A thread as it is stored, on all its branches.

use std::{collections::HashSet, iter::successors};

use super::align::{is_redacted, item_of};
use crate::{
    client::{self, Client},
    import::digest::{self, Digest},
    model::ThreadId,
    protocol::{ThreadChange, ThreadEvent, ThreadExportParams},
};

pub(in crate::import) struct StoredThread {
    id: ThreadId,
    pub name: Option<String>,
    /// Each comes after its parent.
    entries: Vec<Entry>,
    head: Option<usize>,
}

struct Entry {
    event: ThreadEvent,
    parent: Option<usize>,
    /// Of the path that ends here.
    digest: Digest,
}

impl StoredThread {
    pub async fn load(client: &Client, id: ThreadId) -> client::Result<Self> {
        let mut params = ThreadExportParams { thread_id: id, ..ThreadExportParams::default() };
        let (mut entries, mut path) = (Vec::<Entry>::new(), Vec::<usize>::new());
        loop {
            let page = client.call(params.clone()).await?;
            for event in page.events {
                if let ThreadChange::Rewound { entries } = event.change {
                    path.truncate(entries as usize);
                    continue;
                }
                let parent = path.last().copied();
                let before = parent.map_or(0, |parent| entries[parent].digest);
                path.push(entries.len());
                entries.push(Entry { digest: digest::after(before, &event.change), event, parent });
            }
            params.cursor = page.next_cursor;
            if params.cursor.is_none() {
                return Ok(Self { id, name: page.header.name, entries, head: path.pop() });
            }
        }
    }

    /// When it was first imported, which its id tells.
    pub fn created_ms(&self) -> i64 {
        let time = uuid::Uuid::from_bytes(*self.id.as_bytes()).get_timestamp();
        time.map(|time| time.to_unix())
            .map_or(0, |(seconds, nanos)| seconds as i64 * 1000 + i64::from(nanos / 1_000_000))
    }

    pub fn path(&self) -> Vec<usize> {
        self.path_to(self.head)
    }

    /// The path with this digest, or else the present one.
    pub fn path_by_digest(&self, digest: Option<Digest>) -> Vec<usize> {
        let end = self.entries.iter().position(|entry| Some(entry.digest) == digest);
        self.path_to(end.or(self.head))
    }

    pub fn digest_of(&self, path: &[usize]) -> Digest {
        path.last().map_or(0, |&end| self.entries[end].digest)
    }

    pub fn events(&self, path: &[usize]) -> Vec<&ThreadEvent> {
        path.iter().map(|&number| &self.entries[number].event).collect()
    }

    pub fn all_events(&self) -> impl Iterator<Item = &ThreadEvent> {
        self.entries.iter().map(|entry| &entry.event)
    }

    pub fn has_redactions(&self) -> bool {
        self.all_events().filter_map(item_of).any(is_redacted)
    }

    /// Paths that between them hold each redacted item which is not on `path`.
    pub fn redacted_branches(&self, path: &[usize]) -> Vec<Vec<usize>> {
        let (mut seen, mut branches) = (HashSet::<usize>::from_iter(path.to_vec()), Vec::new());
        for end in (0..self.entries.len()).rev() {
            if !seen.contains(&end) {
                let branch = self.path_to(Some(end));
                let new: Vec<_> = branch.iter().copied().filter(|at| seen.insert(*at)).collect();
                if self.events(&new).into_iter().filter_map(item_of).any(is_redacted) {
                    branches.push(branch);
                }
            }
        }
        branches
    }

    fn path_to(&self, end: Option<usize>) -> Vec<usize> {
        let mut path: Vec<_> = successors(end, |&number| self.entries[number].parent).collect();
        path.reverse();
        path
    }
}
