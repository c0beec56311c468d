//! Tells which item of a new reading each item of the old one has become.

use std::{collections::HashMap, ops::Range};

use indexmap::IndexMap;

use crate::{
    import::digest::{self, Digest},
    model::{ItemId, ThreadItem, scrub::MARK},
    protocol::{ThreadChange, ThreadEvent},
};

/// An item in its latest version.
pub(super) struct Latest {
    pub item: ThreadItem,
    /// The number of the event that begins it, and its time.
    pub event: usize,
    at_ms: i64,
    content: Digest,
}

pub(super) struct Alignment {
    pub old: IndexMap<ItemId, Latest>,
    pub new: IndexMap<ItemId, Latest>,
    /// For each old item, the new one with its id or its content, or else a guess.
    matches: Vec<Option<usize>>,
    /// For each redacted old item with no sure match, the new ones that it may be.
    suspects: HashMap<usize, Vec<usize>>,
}

impl Alignment {
    pub fn new(old: &[&ThreadEvent], is_own: &[bool], new: &[ThreadEvent]) -> Self {
        let old = latest(old.iter().copied().enumerate().filter(|(index, _)| !is_own[*index]));
        let new = latest(new.iter().enumerate());
        let (old_unique, new_unique) = (by_unique_content(&old), by_unique_content(&new));
        let by_id = |id: &ItemId| new.get_index_of(id).filter(|_| !is_counted(id.as_str()));
        let by_content = |it: &Latest| old_unique[&it.content].and(*new_unique.get(&it.content)?);
        // Some ids are a record's place in its file, and pass to another when that is rewritten.
        let do_ids_hold = (old.iter().filter_map(|(id, it)| by_id(id).zip(by_content(it))))
            .all(|(one, other)| one == other);
        let anchor = |(id, it)| by_id(id).filter(|_| do_ids_hold).or_else(|| by_content(it));
        let matches = old.iter().map(anchor).collect();
        let mut alignment = Self { old, new, matches, suspects: HashMap::new() };
        alignment.fill_gaps(|old, new| old.content == new.content);
        let is_timed = alignment.pairs().any(|(old, new)| old.at_ms == new.at_ms);
        let is_at_once = move |old: &Latest, new: &Latest| !is_timed || old.at_ms == new.at_ms;
        alignment.find_suspects(is_at_once);
        alignment.fill_gaps(|old, new| is_at_once(old, new) && is_same_type(&old.item, &new.item));
        alignment
    }

    /// What the old item with this id has become.
    pub fn match_of(&self, id: &ItemId) -> Option<&Latest> {
        Some(&self.new[self.matches[self.old.get_index_of(id)?]?])
    }

    /// The new items that a redacted one may have become, where its match is a guess or missing.
    pub fn suspects_of(&self, id: &ItemId) -> impl Iterator<Item = &ThreadItem> {
        let suspects = self.old.get_index_of(id).and_then(|index| self.suspects.get(&index));
        suspects.into_iter().flatten().map(|&index| &self.new[index].item)
    }

    fn pairs(&self) -> impl Iterator<Item = (&Latest, &Latest)> {
        self.old
            .values()
            .zip(&self.matches)
            .filter_map(|(old, new)| Some((old, &self.new[(*new)?])))
    }

    /// Each run of old items with no match, and the new ones between its neighbours' matches.
    fn gaps(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let matched = self.matches.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        let (mut gaps, mut from) = (Vec::new(), (0, 0));
        for (old, new) in matched.chain([(self.old.len(), self.new.len())]) {
            if from.0 < old {
                gaps.push((from.0..old, from.1.min(new)..from.1.max(new)));
            }
            from = (old + 1, new + 1);
        }
        gaps
    }

    /// Matches the items of each gap, in order.
    fn fill_gaps(&mut self, fits: impl Fn(&Latest, &Latest) -> bool) {
        for (olds, mut news) in self.gaps() {
            for old in olds {
                self.matches[old] = news.clone().find(|&new| fits(&self.old[old], &self.new[new]));
                news.start = self.matches[old].map_or(news.start, |new| new + 1);
            }
        }
    }

    fn find_suspects(&mut self, is_at_once: impl Fn(&Latest, &Latest) -> bool) {
        for (olds, news) in self.gaps() {
            // Past the last match lies all that the source has gained since.
            let most = if olds.end == self.old.len() { olds.len() } else { news.len() };
            for old in olds.filter(|&old| is_redacted(&self.old[old].item)) {
                let near = news.clone().filter(|&new| is_at_once(&self.old[old], &self.new[new]));
                self.suspects.insert(old, near.take(most).collect());
            }
        }
    }
}

fn latest<'a>(events: impl Iterator<Item = (usize, &'a ThreadEvent)>) -> IndexMap<ItemId, Latest> {
    let mut items = IndexMap::<ItemId, Latest>::new();
    for (index, event) in events {
        let Some(item) = item_of(event) else { continue };
        let (event, at_ms) =
            items.get(item.id()).map_or((index, event.at_ms), |begun| (begun.event, begun.at_ms));
        let content = digest::of_content(item);
        items.insert(item.id().clone(), Latest { item: item.clone(), event, at_ms, content });
    }
    items
}

/// The one item with each content, or none where several have it.
fn by_unique_content(items: &IndexMap<ItemId, Latest>) -> HashMap<Digest, Option<usize>> {
    let mut unique = HashMap::new();
    for (index, item) in items.values().enumerate() {
        unique.entry(item.content).and_modify(|only| *only = None).or_insert(Some(index));
    }
    unique
}

/// The item of the history that an event begins or finishes.
pub(super) fn item_of(event: &ThreadEvent) -> Option<&ThreadItem> {
    match &event.change {
        ThreadChange::Item(item) | ThreadChange::Compacted { item, .. } => Some(item),
        _ => None,
    }
}

pub(super) fn is_redacted(item: &ThreadItem) -> bool {
    item.json().as_str().contains(MARK)
}

pub(super) fn is_same_type(one: &ThreadItem, other: &ThreadItem) -> bool {
    one.body().type_name() == other.body().type_name()
}

/// Whether an importer made the id by counting, so that another reading gives it to something else.
pub(super) fn is_counted(id: &str) -> bool {
    id.split_once('-').is_some_and(|(kind, number)| {
        ["item", "injected", "turn"].contains(&kind) && number.parse::<u64>().is_ok()
    })
}
