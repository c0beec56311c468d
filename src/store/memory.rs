//! An ordered map in memory.

use std::collections::BTreeMap;

use bytes::Bytes;
use parking_lot::RwLock;
use uuid::Uuid;

use super::{
    Direction, Result,
    ordered::{Batch, Engine, Group, KeyRange, Rows, Snapshot},
};

/// No index follows a store in memory.
const JOURNAL_ROWS: u64 = 1;

pub(super) struct Memory {
    identity: Uuid,
    map: RwLock<Map>,
}

#[derive(Default)]
struct Map {
    rows: BTreeMap<Vec<u8>, Bytes>,
    commits: u64,
}

impl Default for Memory {
    fn default() -> Self {
        Self { identity: Uuid::new_v4(), map: RwLock::default() }
    }
}

impl Engine for Memory {
    fn identity(&self) -> Uuid {
        self.identity
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        read(&*self.map.read())
    }

    async fn write(&self, batch: Batch) -> Result<()> {
        let mut map = self.map.write();
        let mut group = Group::default();
        group.add(batch, &*map)?;
        let (writes, commits) = group.finish(map.commits, JOURNAL_ROWS);
        map.commits = commits;
        for (key, value) in writes {
            match value {
                Some(value) => map.rows.insert(key, value),
                None => map.rows.remove(&key),
            };
        }
        Ok(())
    }

    async fn vacuum(&self) -> Result<()> {
        Ok(())
    }

    async fn close(&self) {}
}

impl Snapshot for Map {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        Ok(self.rows.get(key).cloned())
    }

    fn scan(&self, range: KeyRange, direction: Direction) -> Rows<'_> {
        let rows = self.rows.range(range).map(|(key, value)| Ok((key.clone(), value.clone())));
        match direction {
            Direction::Forward => Box::new(rows),
            Direction::Backward => Box::new(rows.rev()),
        }
    }
}
