//! What the user added to an imported thread, and where it goes in a new reading.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::align::{Alignment, is_counted, item_of};
use crate::{
    model::{ItemBody, ItemId, Settings},
    protocol::{ThreadChange, ThreadEvent},
};

/// Tells the user's entries from the importer's. The store does not say, so ids and times must.
pub(super) struct Authorship<'a> {
    /// Those of the new reading's turns and items.
    ids: HashSet<&'a str>,
    settings: Vec<&'a Settings>,
    /// The user added nothing before the first import.
    created_ms: i64,
    /// The source had nothing after this.
    newest_ms: i64,
}

impl<'a> Authorship<'a> {
    pub fn new(read: &'a [ThreadEvent], created_ms: i64, newest_ms: i64) -> Self {
        let (mut ids, mut settings) = (HashSet::new(), Vec::new());
        for event in read {
            ids.extend(id_of(event));
            if let ThreadChange::Settings(set) = &event.change {
                settings.push(&**set);
            }
        }
        Self { ids, settings, created_ms, newest_ms }
    }

    /// For each entry of a path, whether it is the user's.
    pub fn of(&self, path: &[&ThreadEvent]) -> Vec<bool> {
        let (mut is_own, mut imported) = (Vec::new(), HashSet::new());
        let mut last_turn = None;
        let turns = path.chunk_by(|_, next| match &next.change {
            ThreadChange::TurnStarted { turn_id } => {
                last_turn.replace(turn_id.clone()).as_ref() == Some(turn_id)
            }
            _ => true,
        });
        for turn in turns {
            let begun = turn.iter().filter_map(|event| id_of(event));
            let is_read = begun.filter(|id| !imported.contains(id)).any(|id| self.is_read(id));
            let is_own_turn = matches!(turn[0].change, ThreadChange::TurnStarted { .. })
                && turn[0].at_ms >= self.created_ms
                && (!is_read || turn[0].at_ms > self.newest_ms);
            let mut is_open = false;
            for event in turn {
                is_open |= matches!(event.change, ThreadChange::TurnStarted { .. });
                // A command of the source's may end in a turn of the user's.
                let ends_command = item_of(event).is_some_and(|item| {
                    item.process_id().is_some() && imported.contains(item.id().as_str())
                });
                let own = (is_own_turn && is_open && !ends_command) || self.is_own_alone(event);
                imported.extend(item_of(event).filter(|_| !own).map(|item| item.id().as_str()));
                is_own.push(own);
                is_open &= !matches!(event.change, ThreadChange::TurnEnded { .. });
            }
        }
        is_own
    }

    fn is_read(&self, id: &str) -> bool {
        self.ids.contains(id) || is_counted(id)
    }

    /// For an entry outside the user's own turns.
    fn is_own_alone(&self, event: &ThreadEvent) -> bool {
        let is_generated =
            |id: &str| id.parse().is_ok_and(|id: uuid::Uuid| id.get_version_num() == 7);
        event.at_ms >= self.created_ms
            && match (&event.change, id_of(event)) {
                (ThreadChange::Annotated { .. } | ThreadChange::Goal(_), _) => true,
                (ThreadChange::Settings(set), _) => !self.settings.contains(&&**set),
                (ThreadChange::TurnStarted { .. }, _) | (_, None) => false,
                (ThreadChange::Message { .. }, Some(id)) => !self.is_read(id),
                (_, Some(id)) => {
                    !self.is_read(id) && (event.at_ms > self.newest_ms || is_generated(id))
                }
            }
    }
}

fn id_of(event: &ThreadEvent) -> Option<&str> {
    match &event.change {
        ThreadChange::TurnStarted { turn_id } => Some(turn_id.as_str()),
        ThreadChange::Message { item_ids, .. } => item_ids.first().map(ItemId::as_str),
        ThreadChange::Injected(item) => Some(item.id().as_str()),
        _ => item_of(event).map(|item| item.id().as_str()),
    }
}

/// The events from `from` on that end a turn for good, on the path that the reading ends with.
pub(super) fn turn_ends(read: &[ThreadEvent], from: usize) -> Vec<usize> {
    let (mut parents, mut items, mut head) = (Vec::new(), HashMap::new(), None);
    for (index, event) in read.iter().enumerate() {
        if let ThreadChange::HeadMoved { item_id } = &event.change {
            head = item_id.as_ref().and_then(|id| items.get(id)).copied();
        } else if let Some(item) = item_of(event) {
            items.entry(item.id()).or_insert(index);
        }
        parents.push(head.replace(index));
    }
    let mut ends: Vec<_> = std::iter::successors(head, |&index| parents[index])
        .take_while(|&index| index >= from)
        .filter_map(|index| match &read[index].change {
            ThreadChange::TurnEnded { turn_id, .. } => Some((index, turn_id)),
            _ => None,
        })
        .collect();
    ends.dedup_by_key(|(_, turn)| *turn);
    ends.into_iter().rev().map(|(index, _)| index).collect()
}

/// The user's entries past the first `kept`, by the event of the new reading that they follow: the
/// end of the turn that holds the last imported item before them. Pins come after everything.
pub(super) fn carry(
    old: &[&ThreadEvent],
    is_own: &[bool],
    kept: usize,
    alignment: &Alignment,
    read: &[ThreadEvent],
    turn_ends: &[usize],
) -> BTreeMap<usize, Vec<ThreadEvent>> {
    let (mut carried, mut pins) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let (mut anchor, mut is_open) = (0, false);
    for (event, is_own) in old.iter().zip(is_own).skip(kept) {
        if !is_own {
            let moved = item_of(event).and_then(|item| alignment.match_of(item.id()));
            anchor = moved.filter(|_| !is_open).map_or(anchor, |new| new.event.max(anchor));
            continue;
        }
        let Some(event) = with_new_ids((*event).clone(), alignment) else { continue };
        let end = turn_ends.get(turn_ends.partition_point(|&end| end < anchor)).copied();
        let events = carried.entry(end.unwrap_or(usize::MAX)).or_default();
        match &event.change {
            ThreadChange::Annotated { .. } => pins.push(event),
            ThreadChange::Item(_) | ThreadChange::Message { injected: false, .. } if !is_open => {
                events.extend(within_turn(event, end.map(|end| &read[end]).or(read.last())));
            }
            change => {
                is_open |= matches!(change, ThreadChange::TurnStarted { .. });
                is_open &= !matches!(change, ThreadChange::TurnEnded { .. });
                events.push(event);
            }
        }
    }
    carried.entry(usize::MAX).or_default().extend(pins);
    carried
}

/// Adds an event to the imported turn that `end` has ended.
fn within_turn(event: ThreadEvent, end: Option<&ThreadEvent>) -> Vec<ThreadEvent> {
    let turn_id = match end.map(|end| &end.change) {
        Some(ThreadChange::TurnEnded { turn_id, .. }) => turn_id.clone(),
        _ => return vec![event],
    };
    let start = ThreadEvent { at_ms: event.at_ms, change: ThreadChange::TurnStarted { turn_id } };
    [start, event].into_iter().chain(end.cloned()).collect()
}

/// None for a pin whose item is gone.
fn with_new_ids(mut event: ThreadEvent, alignment: &Alignment) -> Option<ThreadEvent> {
    let new_id = |id: &ItemId| match alignment.old.contains_key(id) {
        true => alignment.match_of(id).map(|new| new.item.id().clone()),
        false => Some(id.clone()),
    };
    match &mut event.change {
        ThreadChange::Annotated { item_id, turn_id, .. } => {
            turn_id.take_if(|_| alignment.old.contains_key(item_id));
            *item_id = new_id(item_id)?;
        }
        ThreadChange::Compacted { item, kept, cut } => {
            // The exact cut counts entries, which have moved.
            (*kept, *cut) = (kept.iter().filter_map(new_id).collect(), None);
            if let ItemBody::ContextCompaction(compaction) = item.body() {
                let later = |id| alignment.old.keys().skip_while(move |old| *old != id);
                let first = (compaction.first_kept_item_id.iter())
                    .flat_map(|id| [id].into_iter().chain(later(id)))
                    .find_map(new_id);
                *item = item.clone().with_member("firstKeptItemId", &first);
            }
        }
        _ => {}
    }
    Some(event)
}
