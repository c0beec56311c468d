//! Reads of the ordered layout.

use std::sync::Arc;

use uuid::Uuid;

use super::{Snapshot, chunks, keys};
use crate::{
    model::{Depth, Seq, ThreadId},
    store::*,
};

pub(super) fn state(stored: &dyn Snapshot, id: ThreadId) -> Result<Option<ThreadState>> {
    stored.get(&keys::state(id))?.map(|state| decode(&state)).transpose()
}

pub(super) fn info(stored: &dyn Snapshot, id: ThreadId) -> Result<Arc<ThreadInfo>> {
    let key = keys::info(id);
    let first = stored
        .get(&key)?
        .ok_or_else(|| StoreError::damaged(format!("thread {id} has no metadata")))?;
    serde_json::from_slice(&chunks::join(stored, &key, &first)?).map_err(StoreError::damaged)
}

pub(super) fn thread(stored: &dyn Snapshot, id: ThreadId) -> Result<Option<ThreadRecord>> {
    state(stored, id)?.map(|state| Ok(ThreadRecord { info: info(stored, id)?, state })).transpose()
}

pub(super) fn lanes(stored: &dyn Snapshot, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
    let rows = stored.scan(keys::under(&keys::lanes(thread)), Direction::Forward);
    rows.map(|row| {
        let (key, value) = row?;
        let (id, lane) = (keys::last_lane(&key)?, decode::<Lane>(&value)?);
        let last = match stored.scan(keys::under(&keys::entries(id)), Direction::Backward).next() {
            Some(row) => keys::last_count(&row?.0)?,
            None => lane.first() - 1,
        };
        Ok((id, lane, last))
    })
    .collect()
}

pub(super) fn entries(
    stored: &dyn Snapshot,
    Segment { lane, first, last }: Segment,
    direction: Direction,
    limit: usize,
) -> Result<Vec<(Depth, Entry)>> {
    let start = keys::entry(lane.at(first));
    let rows: super::Rows<'_> = match first.cmp(&last) {
        std::cmp::Ordering::Greater => return Ok(Vec::new()),
        std::cmp::Ordering::Equal => {
            Box::new(stored.get(&start)?.map(|value| Ok((start, value))).into_iter())
        }
        std::cmp::Ordering::Less => {
            stored.scan(start..keys::entry(lane.at(last.saturating_add(1))), direction)
        }
    };
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for row in rows.take(limit) {
        let (key, value) = row?;
        let value = chunks::join(stored, &key, &value)?;
        entries.push((keys::last_count(&key)?, Entry::decode(&value)?));
        bytes += value.len();
        if bytes >= SCAN_BYTES {
            break;
        }
    }
    Ok(entries)
}

/// The positions of the lookups that start with `prefix`.
pub(super) fn positions(stored: &dyn Snapshot, prefix: &[u8]) -> Result<Vec<Position>> {
    stored
        .scan(keys::under(prefix), Direction::Forward)
        .map(|row| keys::last_position(&row?.0))
        .collect()
}

pub(super) fn redactions(stored: &dyn Snapshot) -> Result<Vec<(Uuid, String)>> {
    let rows = stored.scan(keys::under(keys::REDACTIONS), Direction::Forward);
    rows.map(|row| {
        let (key, first) = row?;
        let note = String::from_utf8(chunks::join(stored, &key, &first)?.into());
        Ok((Uuid::from_bytes(*keys::last_id(&key)?.as_bytes()), note.map_err(StoreError::damaged)?))
    })
    .collect()
}

pub(super) fn changes(
    stored: &dyn Snapshot,
    thread: ThreadId,
    after: Seq,
    limit: usize,
) -> Result<Vec<(Seq, Change)>> {
    let range =
        keys::change(thread, after.saturating_add(1))..keys::under(&keys::changes(thread)).end;
    let mut changes = Vec::new();
    for row in stored.scan(range, Direction::Forward) {
        let (key, value) = row?;
        let commit: Vec<Change> = decode(&chunks::join(stored, &key, &value)?)?;
        let first = (keys::last_count(&key)? + 1).saturating_sub(commit.len() as u64);
        // Rows may overlap where a backup was restored over a thread's own.
        let known = changes.last().map_or(after, |(seq, _)| *seq);
        changes.extend((first..).zip(commit).filter(|(seq, _)| *seq > known));
        if changes.len() >= limit {
            break;
        }
    }
    changes.truncate(limit);
    Ok(changes)
}
