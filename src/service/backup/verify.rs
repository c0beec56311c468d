//! Checking every checksum and every pointer.

use std::sync::Arc;

use super::ids;
use crate::{
    model::{Depth, Seq, ThreadId},
    protocol::{Error, ErrorKind, Result, StoreProblem, StoreVerifyResponse},
    service::history::{History, ThreadSnapshot},
    store::{
        self, Ancestry, Change, Direction, Entry, EntryKind, Held, LaneId, ListScope, Marks,
        Position, Store, StoreError, ThreadRecord,
    },
};

const CHANGES_AT_ONCE: usize = 4096;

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
        for lane in &held {
            note(&threads, verify_lane(store, family, lane).await)?;
        }
        let listed = ids(&store::list_all(&**store, ListScope::Family(family)).await?);
        for thread in &threads {
            note(std::slice::from_ref(thread), verify_thread(store, thread, &held, &listed).await)?;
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
        verify_entry(&history, position, &entry, marks)
            .await
            .map_err(|error| at(position, &error))?;
        position.depth += 1;
        // Reads of sled never wait, and other requests need their turn.
        tokio::task::consume_budget().await;
    }
    Ok(())
}

async fn verify_thread(
    store: &Arc<dyn Store>,
    thread: &ThreadRecord,
    held: &[Held],
    listed: &[ThreadId],
) -> Result<()> {
    let (id, state) = (thread.id(), thread.state);
    let snapshot = ThreadSnapshot::load(Arc::clone(store), thread.clone()).await?;
    snapshot.goal().await?;
    ensure(
        snapshot.history.marks.turn_count == state.turn_count
            && snapshot.history.marks.turn_is_open() == state.open_turn.is_some(),
        || format!("thread {id} and its last entry disagree about its turns"),
    )?;
    let own: Vec<_> = held.iter().filter(|held| held.entries.lane.thread == id).collect();
    ensure(own.len() == state.lanes as usize, || {
        format!("thread {id} has {} of its {} lanes", own.len(), state.lanes)
    })?;
    let is_held = |lane, depth: Depth| {
        let lane = LaneId { thread: id, number: lane };
        own.iter().any(|held| {
            held.entries.lane == lane && (held.entries.first..=held.entries.last).contains(&depth)
        })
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
    let by_key = match &thread.info.external_id {
        Some(key) => store.thread_by_external_id(key).await?.is_some_and(|found| found.id() == id),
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
) -> Result<()> {
    ensure(entry.marks == marks, || "its pointers do not follow from its parent's".to_owned())?;
    match entry.kind {
        EntryKind::Message(_) | EntryKind::Compaction { .. } => drop(history.parts(entry).await?),
        _ => drop(entry.body.unpack()?),
    }
    for (key, scope) in entry.keys() {
        ensure(
            history.ancestry.find_anywhere(key, Some(scope)).await?.contains(&position),
            || "it cannot be found by its id".to_owned(),
        )?;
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
