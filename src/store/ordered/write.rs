//! Commits and deletions, as batches of rows.

use std::sync::Arc;

use super::{Batch, Engine, Guard, Snapshot, chunks, keys, listing};
use crate::{
    model::{Json, ThreadId, TurnStatus},
    store::*,
};

pub(super) fn commit(engine: &impl Engine, commit: &Commit) -> Result<Batch> {
    let Commit { before, after, source, lanes, entries, redacted, changes, .. } = commit;
    let mut batch = Batch { touched: [after.id()].into(), ..Batch::default() };
    // A thread's running turn is closed before it is deleted.
    batch.frees_space = matches!(
        entries[..],
        [(_, Entry { kind: EntryKind::TurnClosed { status: TurnStatus::Interrupted, .. }, .. })]
    );
    if before.as_ref().is_some_and(|before| !Arc::ptr_eq(&before.info, &after.info)) {
        engine.read(|stored| chunks::remove(&mut batch, stored, keys::info(after.id())))?;
    }
    thread(&mut batch, before.as_ref(), after)?;
    batch.guards.extend(source.map(|source| (keys::state(source), Guard::Present)));
    history(&mut batch, after.info.family, lanes, entries)?;
    for (position, entry) in redacted {
        let key = keys::entry(*position);
        if engine.read(|stored| chunks::remove(&mut batch, stored, key.clone()))? {
            chunks::insert(&mut batch, key, &entry.encode())?;
        }
    }
    if !changes.is_empty() {
        chunks::insert(&mut batch, keys::change(after.id(), after.state.seq), &encode(changes))?;
    }
    Ok(batch)
}

pub(super) fn restore(Fragment { family, lanes, entries, changes }: &Fragment) -> Result<Batch> {
    let mut batch = fragment(*family, lanes, entries)?;
    // If the restore is cut short, a sweep removes what no thread came to own.
    for (id, _) in lanes {
        batch.insert(keys::sweep(id.thread), family.as_bytes().to_vec());
    }
    for (thread, seq, run) in changes {
        chunks::insert(&mut batch, keys::change(*thread, *seq), &encode(run))?;
    }
    let owners = lanes
        .iter()
        .map(|(id, _)| id.thread)
        .chain(entries.iter().map(|(position, _)| position.lane.thread));
    batch.touched = owners.collect();
    Ok(batch)
}

fn history(
    batch: &mut Batch,
    family: ThreadId,
    lanes: &[(LaneId, Lane)],
    entries: &[(Position, Entry)],
) -> Result<()> {
    for (id, lane) in lanes {
        batch.insert(keys::lane(*id), encode(lane));
        if let Some(parent) = lane.parent {
            batch.insert(keys::hold(parent, *id), Vec::new());
        }
    }
    for (position, entry) in entries {
        chunks::insert(batch, keys::entry(*position), &entry.encode())?;
        for (key, scope) in entry.keys() {
            batch.insert(keys::lookup(family, key, scope, *position), Vec::new());
        }
    }
    Ok(())
}

/// The rows of a thread, whatever is stored.
pub(super) fn create(record: &ThreadRecord) -> Result<Batch> {
    let mut batch = Batch { touched: [record.id()].into(), ..Batch::default() };
    thread(&mut batch, None, record)?;
    Ok(Batch { guards: Vec::new(), ..batch })
}

/// The rows of some lanes and entries.
pub(super) fn fragment(
    family: ThreadId,
    lanes: &[(LaneId, Lane)],
    entries: &[(Position, Entry)],
) -> Result<Batch> {
    let mut batch = Batch::default();
    history(&mut batch, family, lanes, entries).map(|()| batch)
}

fn thread(batch: &mut Batch, before: Option<&ThreadRecord>, after: &ThreadRecord) -> Result<()> {
    let id = after.id();
    batch.guards.push((
        keys::state(id),
        before.map_or(Guard::Absent, |before| Guard::Equals(encode(&before.state))),
    ));
    batch.insert(keys::state(id), encode(&after.state));

    if before.is_none_or(|before| !Arc::ptr_eq(&before.info, &after.info)) {
        chunks::insert(batch, keys::info(id), Json::of(&after.info).as_str().as_bytes())?;
    }
    if before.is_none()
        && let Some(key) = after.info.session_key()
    {
        batch.guards.push((keys::external_id(&key), Guard::Absent));
        batch.insert(keys::external_id(&key), id.as_bytes().to_vec());
    }
    if before.is_none_or(|before| !before.is_listed_as(after)) {
        let (old, new) = (before.map(listing::rows).unwrap_or_default(), listing::rows(after));
        for row in old.iter().filter(|row| !new.contains(row)) {
            batch.remove(row.clone());
        }
        for row in new.into_iter().filter(|row| !old.contains(row)) {
            batch.insert(row, Vec::new());
        }
    }
    Ok(())
}

pub(super) fn delete(stored: &dyn Snapshot, thread: &ThreadRecord) -> Result<Batch> {
    let id = thread.id();
    let mut batch = Batch { touched: [id].into(), ..Batch::freeing_space() };
    batch.guards.push((keys::state(id), Guard::Equals(encode(&thread.state))));
    batch.remove(keys::state(id));
    chunks::remove(&mut batch, stored, keys::info(id))?;
    for row in listing::rows(thread)
        .into_iter()
        .chain(thread.info.session_key().as_ref().map(keys::external_id))
    {
        batch.remove(row);
    }
    batch.insert(keys::sweep(id), thread.info.family.as_bytes().to_vec());
    Ok(batch)
}
