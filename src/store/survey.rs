//! Everything that a store holds, family by family.

use std::collections::BTreeMap;

use super::{Lane, LaneId, ListQuery, ListScope, Result, Segment, Store, StoreError, ThreadRecord};
use crate::model::{Depth, ThreadId};

/// A lane, and how far its family reaches into it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Held {
    pub lane: Lane,
    pub entries: Segment,
}

/// A whole listing, oldest first. It is read in pages, so that no read is long.
pub(crate) async fn list_all(store: &dyn Store, scope: ListScope) -> Result<Vec<ThreadRecord>> {
    let (mut query, mut all) = (ListQuery { limit: 256, ..ListQuery::all(scope) }, Vec::new());
    loop {
        let page = store.list(&query).await?;
        query.after = page.get(query.limit - 1).map(|last| query.order.key(last));
        all.extend(page);
        if query.after.is_none() {
            return Ok(all);
        }
    }
}

/// Every thread, by family.
pub(crate) async fn families(store: &dyn Store) -> Result<BTreeMap<ThreadId, Vec<ThreadRecord>>> {
    let mut threads = BTreeMap::new();
    // A thread that moves between the two listings meanwhile is caught by the repeat.
    for archived in [true, false, true] {
        threads.extend(
            list_all(store, ListScope::All { archived })
                .await?
                .into_iter()
                .map(|thread| (thread.id(), thread)),
        );
    }
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for thread in threads.into_values() {
        families.entry(thread.info.family).or_default().push(thread);
    }
    Ok(families)
}

/// The lanes that `threads` reach as of their records, parents first. What was written since, and
/// what deleted threads left beyond the last fork, is left out.
pub(crate) async fn holdings(store: &dyn Store, threads: &[ThreadRecord]) -> Result<Vec<Held>> {
    let mut reached = BTreeMap::<LaneId, (Lane, Depth)>::new();
    for thread in threads {
        let state = thread.state;
        for (id, lane, last) in store.lanes(thread.id()).await? {
            if id.number < state.lanes {
                reached.insert(
                    id,
                    (lane, if id.number + 1 == state.lanes { state.tip.depth } else { last }),
                );
            }
        }
    }
    let mut parents: Vec<_> = reached.values().filter_map(|(lane, _)| lane.parent).collect();
    while let Some(parent) = parents.pop() {
        if let Some((_, last)) = reached.get_mut(&parent.lane) {
            *last = parent.depth.max(*last);
            continue;
        }
        let lane = store
            .lane(parent.lane)
            .await?
            .ok_or_else(|| StoreError::damaged(format!("the lane of {parent} is missing")))?;
        reached.insert(parent.lane, (lane, parent.depth));
        parents.extend(lane.parent);
    }
    let held = |(id, (lane, last)): (_, (Lane, _))| Held {
        lane,
        entries: Segment { lane: id, first: lane.first(), last },
    };
    let mut held: Vec<_> = reached.into_iter().map(held).collect();
    held.sort_by_key(|held| held.lane.level);
    Ok(held)
}
