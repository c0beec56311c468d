//! The orders that threads are listed in.

use super::{Snapshot, keys, read};
use crate::{model::ThreadId, store::*};

fn slot(order: ListOrder, time: i64) -> i64 {
    match order {
        ListOrder::Created => time,
        ListOrder::Updated => update_slot(time),
    }
}

/// The keys that put a thread in its listings.
pub(super) fn rows(thread: &ThreadRecord) -> Vec<Vec<u8>> {
    let ThreadInfo { archived, ref cwd, parent, family, .. } = *thread.info;
    let row = |scope: &ListScope, order: ListOrder| {
        let (time, id) = order.key(thread);
        keys::listed(&keys::listing(scope, order), slot(order, time), id)
    };
    [ListScope::All { archived }, ListScope::Folder { cwd: cwd.clone(), archived }]
        .into_iter()
        .chain(parent.map(ListScope::Children))
        .chain(thread.tags().into_iter().map(|tag| ListScope::Tagged { tag, archived }))
        .flat_map(|scope| [row(&scope, ListOrder::Created), row(&scope, ListOrder::Updated)])
        .chain([row(&ListScope::Family(family), ListOrder::Created)])
        .collect()
}

pub(super) fn list(stored: &dyn Snapshot, query: &ListQuery) -> Result<Vec<ThreadRecord>> {
    let ListQuery { ref scope, order, direction, after, limit } = *query;
    let listing = keys::listing(scope, order);
    let mut range = keys::under(&listing);
    if let Some((time, _)) = after {
        let slot_start = |slot| keys::listed(&listing, slot, ThreadId::default());
        match direction {
            Direction::Forward => range.start = slot_start(slot(order, time)),
            Direction::Backward => range.end = slot_start(slot(order, time).saturating_add(1)),
        }
    }
    let is_after = |key| match (after, direction) {
        (None, _) => true,
        (Some(after), Direction::Forward) => key > after,
        (Some(after), Direction::Backward) => key < after,
    };

    let mut found: Vec<((i64, ThreadId), ThreadState)> = Vec::new();
    for row in stored.scan(range, direction) {
        let key = row?.0;
        let id = keys::last_id(&key)?;
        if matches!(scope, ListScope::Among { threads, .. } if !threads.contains(&id)) {
            continue;
        }
        let state = read::state(stored, id)?
            .ok_or_else(|| StoreError::damaged(format!("listed thread {id} is missing")))?;
        let time = if order == ListOrder::Updated {
            state.updated_at_ms
        } else {
            keys::listed_time(&key)?
        };
        let slot_ended = |((last, _), _): &(_, _)| {
            order == ListOrder::Created || slot(order, *last) != slot(order, time)
        };
        if found.len() >= limit && found.last().is_none_or(slot_ended) {
            break;
        }
        if is_after((time, id)) {
            found.push(((time, id), state));
        }
    }
    found.sort_unstable_by_key(|(key, _)| *key);
    if direction == Direction::Backward {
        found.reverse();
    }
    let record = |((_, id), state)| Ok(ThreadRecord { info: read::info(stored, id)?, state });
    found.into_iter().take(limit).map(record).collect()
}
