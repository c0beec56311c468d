//! Checking every checksum and every pointer.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::ids;
use crate::{
    model::{Depth, Seq, ThreadId},
    protocol::{Error, ErrorKind, Result, StoreProblem, StoreVerifyResponse},
    service::history::{History, ThreadSnapshot},
    store::{
        self, Ancestry, Change, Direction, Entry, EntryKind, Held, Key, ListScope, Marks, Position,
        Segment, Store, StoreError, ThreadRecord,
    },
};

const CHANGES_AT_ONCE: usize = 4096;
const WIDELY_SHARED: usize = 8;

/// The entries of each id that many branches use, so that it is not looked up again for each.
type SharedKeys = HashMap<(Key, Depth), HashSet<Position>>;

/// Checks the whole store. The caller keeps the sweeper away meanwhile.
pub(crate) async fn verify(store: &Arc<dyn Store>) -> Result<StoreVerifyResponse> {
    let mut report = StoreVerifyResponse::default();
    for (family, threads) in store::families(&**store).await? {
        report.threads += threads.len() as u64;
        let mut note = |threads: &[ThreadRecord], checked: Result<()>| match checked {
            Err(error) if error.kind == ErrorKind::Damaged => {
                report
                    .problems
                    .push(StoreProblem { thread_ids: ids(threads), message: cause_of(&error) });
                Ok(())
            }
            other => other,
        };
        let held = match store::holdings(&**store, &threads).await {
            Ok(held) => held,
            Err(error) => {
                note(&threads, Err(error.into()))?;
                continue;
            }
        };
        let (mut shared_keys, mut own) = (SharedKeys::new(), HashMap::<_, HashMap<_, _>>::new());
        for lane in &held {
            let id = lane.entries.lane;
            own.entry(id.thread).or_default().insert(id.number, lane.entries);
            note(&threads, verify_lane(store, family, lane, &mut shared_keys).await)?;
        }
        let listed =
            HashSet::from_iter(ids(&store::list_all(&**store, ListScope::Family(family)).await?));
        for thread in &threads {
            let own = own.remove(&thread.id()).unwrap_or_default();
            note(std::slice::from_ref(thread), verify_thread(store, thread, &own, &listed).await)?;
        }
        report.entries += held
            .iter()
            .map(|held| (held.entries.last + 1).saturating_sub(held.entries.first))
            .sum::<u64>();
    }
    Ok(report)
}

async fn verify_lane(
    store: &Arc<dyn Store>,
    family: ThreadId,
    Held { lane, entries }: &Held,
    shared_keys: &mut SharedKeys,
) -> Result<()> {
    let root = Ancestry::new(Arc::clone(store), family, entries.lane.at(0));
    let mut expected = lane.parent.map_or_else(|| root.clone(), |parent| root.at(parent));
    let mut marks = match lane.parent {
        Some(parent) => expected.entry(parent.depth).await?.marks,
        None => Marks::default(),
    };
    expected.stage_lane(entries.lane).await?;
    ensure(expected.lane(entries.lane).await? == *lane, || {
        format!(
            "lane {} of thread {} has a wrong short cut",
            entries.lane.number, entries.lane.thread
        )
    })?;

    let ancestry = root.at(entries.lane.at(entries.last));
    let history = History { ancestry, marks };
    let mut scan = history.ancestry.scan(entries.first..=entries.last, Direction::Forward);
    let mut position = entries.lane.at(entries.first);
    while let Some((depth, entry)) =
        scan.next().await.map_err(|error| at(position, &error.into()))?
    {
        marks = marks.after(&entry.kind, depth);
        verify_entry(&history, position, &entry, marks, shared_keys)
            .await
            .map_err(|error| at(position, &error))?;
        position.depth += 1;
    }
    Ok(())
}

async fn verify_thread(
    store: &Arc<dyn Store>,
    thread: &ThreadRecord,
    own: &HashMap<u32, Segment>,
    listed: &HashSet<ThreadId>,
) -> Result<()> {
    let (id, state) = (thread.id(), thread.state);
    let snapshot = ThreadSnapshot::load(Arc::clone(store), thread.clone()).await?;
    snapshot.goal().await?;
    ensure(
        snapshot.history.marks.turn_count == state.turn_count
            && snapshot.history.marks.turn_is_open() == state.open_turn.is_some(),
        || format!("thread {id} and its last entry disagree about its turns"),
    )?;

    ensure(own.len() == state.lanes as usize, || {
        format!("thread {id} has {} of its {} lanes", own.len(), state.lanes)
    })?;
    let is_held = |lane, depth: Depth| {
        own.get(&lane).is_some_and(|entries| (entries.first..=entries.last).contains(&depth))
    };

    let mut seen: Seq = 0;
    while seen < state.seq {
        let changes =
            store.changes(id, seen, CHANGES_AT_ONCE.min((state.seq - seen) as usize)).await?;
        ensure(!changes.is_empty(), || format!("the change log of thread {id} ends at {seen}"))?;
        for (seq, change) in changes {
            seen += 1;
            let resolves =
                !matches!(change, Change::Added { lane, depth, .. } if !is_held(lane, depth));
            ensure(seq == seen && resolves, || {
                format!("change {seen} of thread {id} is missing or points nowhere")
            })?;
        }
    }

    // These look at the store as it is now, and the thread may have been deleted meanwhile.
    let in_family = listed.contains(&id);
    let by_key = match thread.info.session_key() {
        Some(key) => store.thread_by_key(&key).await?.is_some_and(|found| found.id() == id),
        None => true,
    };
    ensure((in_family && by_key) || store.thread(id).await?.is_none(), || {
        format!("thread {id} is missing from an index")
    })
}

async fn verify_entry(
    history: &History,
    position: Position,
    entry: &Entry,
    marks: Marks,
    shared_keys: &mut SharedKeys,
) -> Result<()> {
    ensure(entry.marks == marks, || "its pointers do not follow from its parent's".to_owned())?;
    match entry.kind {
        EntryKind::Message(_) | EntryKind::Compaction { .. } => drop(history.parts(entry).await?),
        EntryKind::Settings { .. } => drop(history.settings_in(entry).await?),
        _ => drop(entry.body.unpack()?),
    }
    for (key, scope) in entry.keys() {
        if shared_keys.get(&(key, scope)).is_some_and(|found| found.contains(&position)) {
            continue;
        }
        let found = history.ancestry.find_anywhere(key, Some(scope)).await?;
        ensure(found.contains(&position), || "it cannot be found by its id".to_owned())?;
        if found.len() > WIDELY_SHARED {
            shared_keys.insert((key, scope), HashSet::from_iter(found));
        }
    }
    Ok(())
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(StoreError::Damaged(fault()).into()) }
}

fn at(position: Position, error: &Error) -> Error {
    match error.kind {
        ErrorKind::Damaged => {
            StoreError::damaged(format!("at or after {position}: {}", cause_of(error))).into()
        }
        _ => error.clone(),
    }
}

fn cause_of(error: &Error) -> String {
    let cause = error.data.as_ref().and_then(|data| data.get("cause")?.as_str());
    cause.unwrap_or(&error.message).to_owned()
}
