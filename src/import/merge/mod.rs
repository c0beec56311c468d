//! Puts a new reading of a session on its thread's path, with what the user has done there since.
//!
//! The head goes back to the last message that both readings are known to share, so the old one
//! stays as a branch. The new one follows, with redacted items in their redacted form, and with the
//! user's own turns and pins in their old places.

mod align;
mod own;
mod redactions;
mod stored;

pub(super) use self::stored::StoredThread;
use self::{
    align::{Alignment, item_of},
    own::Authorship,
    redactions::Redactions,
};
use crate::{
    model::ItemId,
    protocol::{ThreadChange, ThreadEvent},
};

/// All that a source gives now.
#[derive(Default)]
pub(super) struct Reread {
    pub events: Vec<ThreadEvent>,
    /// The events at which it passed the marks of the stored cursor.
    pub marks: Vec<usize>,
    /// The item that a fork leaves its source at, or that a seed ends with.
    pub last_inherited: Option<ItemId>,
}

/// The events that take the thread to the new reading. `path` is the one that it had, as entries'
/// numbers, and `newest_ms` the time of the old reading's last event.
pub(super) fn merge(
    thread: &StoredThread,
    path: &[usize],
    reread: Reread,
    newest_ms: i64,
    is_export: bool,
) -> Vec<ThreadEvent> {
    let old = thread.events(path);
    let shared = path.iter().zip(thread.path()).take_while(|(was, is)| **was == *is).count();
    let depth_of = |id: &ItemId| {
        old[..shared].iter().position(|event| match &event.change {
            ThreadChange::Message { item_ids, .. } => item_ids.contains(id),
            _ => item_of(event).is_some_and(|item| item.id() == id),
        })
    };
    // An export's events count entries, so they can only follow the very first.
    let marks = reread.marks.iter().rev().filter(|_| !is_export);
    let (kept, from) = marks
        .filter_map(|&mark| Some((depth_of(item_of(&reread.events[mark])?.id())? + 1, mark + 1)))
        .next()
        .or_else(|| Some((depth_of(reread.last_inherited.as_ref()?)? + 1, 0)))
        .unwrap_or((1, 0));

    let authorship = Authorship::new(&reread.events, thread.created_ms(), newest_ms);
    let is_own = authorship.of(&old);
    let alignment = Alignment::new(&old, &is_own, &reread.events);
    let mut redactions = Redactions::new(thread);
    redactions.learn(&alignment);
    for branch in thread.redacted_branches(path) {
        let branch = thread.events(&branch);
        redactions.learn(&Alignment::new(&branch, &authorship.of(&branch), &reread.events));
    }
    let places = if is_export { Vec::new() } else { own::turn_ends(&reread.events, from) };
    let mut carried = own::carry(&old, &is_own, kept, &alignment, &reread.events, &places);

    let at_ms = old.get(kept - 1).map_or(newest_ms, |event| event.at_ms);
    let mut merged =
        vec![ThreadEvent { at_ms, change: ThreadChange::Rewound { entries: kept as u64 } }];
    for (index, event) in reread.events.into_iter().enumerate().skip(from) {
        merged.extend(redactions.apply(event));
        merged.extend(carried.remove(&index).unwrap_or_default());
    }
    merged.extend(carried.into_values().flatten());
    merged
}
