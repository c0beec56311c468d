//! The journal: for each of the latest commits, the threads that it touched.

use std::ops::Range;

use indexmap::IndexSet;

use super::{Snapshot, keys};
use crate::{
    model::ThreadId,
    store::{Direction, Result, Touched},
};

/// The commits that a store on disk keeps in its journal, at least.
pub(in crate::store) const JOURNAL_ROWS: u64 = 1 << 15;
/// Old rows go this many at a time, so that most commits write to one page of the journal.
const TRIM_ROWS: u64 = 256;

/// The rows that go with the commit `number`, from a journal that keeps `kept`.
pub(super) fn expired(number: u64, kept: u64) -> Range<u64> {
    if !number.is_multiple_of(TRIM_ROWS) {
        return 0..0;
    }
    let last = number.saturating_sub(kept);
    last.saturating_sub(TRIM_ROWS) + 1..last + 1
}

/// The number of the oldest row going forward, or of the latest going backward.
pub(super) fn edge(stored: &dyn Snapshot, direction: Direction) -> Result<Option<u64>> {
    let row = stored.scan(keys::under(keys::JOURNAL), direction).next();
    row.map(|row| keys::last_count(&row?.0)).transpose()
}

/// The cursor that the journal's rows begin after.
pub(super) fn start(stored: &dyn Snapshot) -> Result<u64> {
    Ok(edge(stored, Direction::Forward)?.map_or(0, |first| first.saturating_sub(1)))
}

pub(super) fn touched(stored: &dyn Snapshot, after: u64, mut limit: usize) -> Result<Touched> {
    let (mut threads, mut cursor) = (IndexSet::new(), after);
    if after < start(stored)? {
        for row in stored.scan(keys::under(keys::STATES), Direction::Forward) {
            threads.insert(keys::last_id(&row?.0)?);
        }
        limit = usize::MAX;
    }
    let range = keys::journal(after.saturating_add(1))..keys::under(keys::JOURNAL).end;
    for (rows, row) in stored.scan(range, Direction::Forward).enumerate() {
        let (key, value) = row?;
        threads.extend(value.as_chunks().0.iter().map(|id| ThreadId::from_bytes(*id)));
        cursor = keys::last_count(&key)?;
        if rows + 1 >= limit && !threads.is_empty() {
            break;
        }
    }
    Ok(Touched { threads: threads.into_iter().collect(), cursor })
}
