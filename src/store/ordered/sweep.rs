//! Removing what a deleted thread left, down to where forks still stand on it.

use std::collections::HashSet;

use super::{Batch, Snapshot, chunks, keys, read};
use crate::{
    model::{Depth, ThreadId},
    store::*,
};

/// About how many rows one step removes, so that other writes get their turn.
const STEP: usize = 512;

/// The next batch of the work that deletions left, if there is any. Families share no row, so it
/// takes one thread from each of several, and they share its sync.
pub(super) fn step(stored: &dyn Snapshot, spared: &[ThreadId]) -> Result<Option<Batch>> {
    let (mut batch, mut families) = (Batch::freeing_space(), HashSet::new());
    for (seen, row) in stored.scan(keys::under(keys::SWEEPS), Direction::Forward).enumerate() {
        if !families.is_empty() && seen.max(batch.writes.len()) >= STEP {
            break;
        }
        let (key, value) = row?;
        let family = keys::last_id(&value)?;
        if !spared.contains(&family) && families.insert(family) {
            batch.writes.extend(sweep(stored, keys::last_id(&key)?, family)?.writes);
        }
    }
    Ok(Some(batch).filter(|_| !families.is_empty()))
}

fn sweep(stored: &dyn Snapshot, thread: ThreadId, family: ThreadId) -> Result<Batch> {
    let mut batch = Batch::default();
    if read::state(stored, thread)?.is_some() {
        batch.remove(keys::sweep(thread));
        return Ok(batch);
    }
    for row in stored.scan(keys::under(&keys::changes(thread)), Direction::Forward).take(STEP) {
        chunks::remove(&mut batch, stored, row?.0)?;
    }
    // Newest first, since a lane can hold only older ones.
    for (id, lane, last) in read::lanes(stored, thread)?.into_iter().rev() {
        let held = deepest_hold(stored, id)?;
        let doomed =
            Segment { lane: id, first: held.map_or(lane.first(), |depth| depth + 1), last };
        if doomed.first <= doomed.last {
            trim(&mut batch, stored, family, doomed)?;
            return Ok(batch);
        }
        if held.is_none() {
            batch.remove(keys::lane(id));
            if let Some(parent) = lane.parent {
                batch.remove(keys::hold(parent, id));
                if read::state(stored, parent.lane.thread)?.is_none() {
                    batch.insert(keys::sweep(parent.lane.thread), family.as_bytes().to_vec());
                }
            }
            return Ok(batch);
        }
    }
    if batch.writes.is_empty() {
        batch.remove(keys::sweep(thread));
    }
    Ok(batch)
}

fn deepest_hold(stored: &dyn Snapshot, lane: LaneId) -> Result<Option<Depth>> {
    let mut holds = stored.scan(keys::under(&keys::holds(lane)), Direction::Backward);
    holds.next().map(|row| keys::held_depth(&row?.0)).transpose()
}

fn trim(batch: &mut Batch, stored: &dyn Snapshot, family: ThreadId, doomed: Segment) -> Result<()> {
    for (depth, entry) in read::entries(stored, doomed, Direction::Backward, STEP)? {
        let position = doomed.lane.at(depth);
        chunks::remove(batch, stored, keys::entry(position))?;
        for (key, scope) in entry.keys() {
            batch.remove(keys::lookup(family, key, scope, position));
        }
    }
    Ok(())
}
