//! The model calls that a thread made, read from the entries that it wrote.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::books::Row;
use crate::{
    model::{Depth, Format, Settings, TokenUsage, seconds},
    protocol::{ErrorKind, NO_MODEL, Result},
    service::{history::History, thread::MAX_NAME_BYTES},
    store::{
        Ancestry, Direction, Entry, EntryKind, ItemEffect, ItemRole, Segment, Store, ThreadRecord,
    },
};

/// The last entry that has been read. Only a thread's newest lane grows, so that says it all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Reached {
    lane: u32,
    depth: Depth,
}

/// The calls after `reached`, and where they end. Unless there are `limit` of them, they are all.
pub(super) async fn after(
    store: &Arc<dyn Store>,
    thread: &ThreadRecord,
    mut reached: Reached,
    limit: usize,
) -> Result<(Vec<Row>, Reached)> {
    let mut calls = Vec::new();
    for (id, lane, last) in store.lanes(thread.id()).await? {
        let done = if id.number == reached.lane { reached.depth } else { 0 };
        let unread = Segment { lane: id, first: lane.first().max(done + 1), last };
        if id.number < reached.lane || unread.first > last {
            continue;
        }
        let ancestry = Ancestry::new(Arc::clone(store), thread.info.family, id.at(last));
        let depth = match read(ancestry, thread, unread, &mut calls, limit).await {
            // One damaged thread must not hide the usage of all others.
            Err(error) if error.kind == ErrorKind::Damaged => last,
            read => read?,
        };
        reached = Reached { lane: id.number, depth };
        if calls.len() >= limit {
            break;
        }
    }
    Ok((calls, reached))
}

/// Adds a segment's calls until there are `limit`, and gives the depth that it got to.
async fn read(
    ancestry: Ancestry,
    thread: &ThreadRecord,
    Segment { first, last, .. }: Segment,
    calls: &mut Vec<Row>,
    limit: usize,
) -> Result<Depth> {
    let end = History::load(ancestry).await?;
    if end.marks.usage < first {
        return Ok(last);
    }
    let (mut total, mut reply) = (TokenUsage::default(), None);
    if first > 1 {
        let before = end.up_to(first - 1).await?;
        total = before.usage().await?.map_or(total, |usage| usage.total);
        if before.marks.item > before.marks.turn {
            reply = Some(end.ancestry.entry(before.marks.item).await?).filter(is_reply);
        }
    }
    let mut settings = (0, Settings::default());
    let mut scan = end.ancestry.scan(first..=end.marks.usage, Direction::Forward);
    while let Some((depth, entry)) = scan.next().await? {
        match entry.kind {
            EntryKind::TurnOpened { .. } => reply = None,
            // An import reports a turn's sum so far, and no single call: only the totals tell.
            EntryKind::Usage { total: now, .. } if now != total => {
                if settings.0 != entry.marks.settings {
                    let then = History { ancestry: end.ancestry.clone(), marks: entry.marks };
                    settings = (entry.marks.settings, then.read_settings().await?);
                }
                let chosen = || settings.1.model.clone().filter(|model| model != NO_MODEL);
                calls.push(Row {
                    time: seconds(entry.at_ms),
                    model: reply.as_ref().and_then(model_of).or_else(chosen),
                    cwd: Some(settings.1.cwd.clone()),
                    owner: thread.info.owner.clone(),
                    thread: Some(thread.id()),
                    counts: (now - std::mem::replace(&mut total, now)).into(),
                });
                if calls.len() >= limit {
                    return Ok(depth);
                }
            }
            _ => reply = Some(entry).filter(is_reply).or(reply),
        }
    }
    Ok(last)
}

/// Whether it is a model's message, in its provider's shape.
fn is_reply(entry: &Entry) -> bool {
    let is_models =
        |item: &ItemEffect| item.finishes.is_none() && item.role != ItemRole::UserMessage;
    matches!(&entry.kind, EntryKind::Message(head) if head.format != Format::Items && head.items.iter().any(is_models))
}

/// The model that a whole response names.
fn model_of(reply: &Entry) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        model: String,
    }
    let named = reply.body.parse().ok().map(|Named { model }| model);
    named.filter(|model| model.len() <= MAX_NAME_BYTES)
}
