//! What readers see: the tree as it stood at the last sync.

use std::{collections::BTreeMap, iter};

use bytes::Bytes;
use uuid::Uuid;

use super::closed;
use crate::store::{
    Direction, Result,
    ordered::{KeyRange, Rows, Snapshot},
};

pub(super) struct Visible {
    /// None while the database is closed.
    pub tree: Option<sled::Db>,
    /// The synced values of the keys that are being written, or whose write failed. They mask the
    /// tree, so that readers never wait for a sync and never see ahead of it.
    pub synced: BTreeMap<Vec<u8>, Option<Bytes>>,
    pub identity: Uuid,
}

impl Snapshot for Visible {
    fn get(&self, key: &[u8]) -> Result<Option<Bytes>> {
        match self.synced.get(key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.tree.as_ref().ok_or_else(closed)?.get(key)?.map(Bytes::from_owner)),
        }
    }

    fn scan(&self, range: KeyRange, direction: Direction) -> Rows<'_> {
        let Some(tree) = &self.tree else { return Box::new(iter::once(Err(closed()))) };
        let masked = self
            .synced
            .range(range.clone())
            .filter_map(|(key, value)| Some(Ok((key.clone(), value.clone()?))));
        let unmasked = tree.range(range).filter_map(|row| match row {
            Ok((key, _)) if self.synced.contains_key(&*key) => None,
            Ok((key, value)) => Some(Ok((key.to_vec(), Bytes::from_owner(value)))),
            Err(error) => Some(Err(error.into())),
        });
        match direction {
            Direction::Forward => merge(masked, unmasked, |a, b| a < b),
            Direction::Backward => merge(masked.rev(), unmasked.rev(), |a, b| a > b),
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
