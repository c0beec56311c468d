//! What readers see: sled's tree, under the writes that are synced in the log alone.

use std::iter;

use bytes::Bytes;
use uuid::Uuid;

use super::{closed, database::accounted, folder::Generation};
use crate::store::{
    Direction, Result,
    ordered::{KeyRange, Rows, Snapshot, Writes},
};

pub(super) struct Visible {
    /// None while the database is closed.
    pub tree: Option<sled::Db>,
    /// What sled has not synced yet. It masks the tree, which changes only at these keys.
    pub recent: Writes,
    pub identity: Uuid,
}

impl Visible {
    pub fn new(Generation { database, manifest, .. }: &Generation, recent: Writes) -> Self {
        Self { tree: Some(database.tree.clone()), recent, identity: manifest.identity }
    }
}

impl Snapshot for Visible {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        match self.recent.get(key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.tree.as_ref().ok_or_else(closed)?.get(key)?.map(Bytes::from_owner)),
        }
    }

    fn scan(&self, range: KeyRange, direction: Direction) -> Rows<'_> {
        let Some(tree) = &self.tree else { return Box::new(iter::once(Err(closed()))) };
        let recent = self
            .recent
            .range(range.clone())
            .filter_map(|(key, value)| Some(Ok((key.clone(), value.clone()?))));
        let unmasked = accounted(tree, tree.range(range)).filter_map(|row| match row {
            Ok((key, _)) if self.recent.contains_key(&*key) => None,
            Ok((key, value)) => Some(Ok((key.to_vec(), Bytes::from_owner(value)))),
            Err(error) => Some(Err(error.into())),
        });
        match direction {
            Direction::Forward => merge(recent, unmasked, |a, b| a < b),
            Direction::Backward => merge(recent.rev(), unmasked.rev(), |a, b| a > b),
        }
    }
}

fn merge<'a>(
    a: impl Iterator<Item = Result<(Vec<u8>, Bytes)>> + 'a,
    b: impl Iterator<Item = Result<(Vec<u8>, Bytes)>> + 'a,
    precedes: fn(&[u8], &[u8]) -> bool,
) -> Rows<'a> {
    let (mut a, mut b) = (a.peekable(), b.peekable());
    Box::new(iter::from_fn(move || {
        let Some(first) = a.peek() else { return b.next() };
        match (first, b.peek()) {
            (Ok((first, _)), Some(Ok((second, _)))) if precedes(second, first) => b.next(),
            (_, Some(Err(_))) => b.next(),
            _ => a.next(),
        }
    }))
}
