//! What Pi's model sees of a branch, once `context_edit` entries have changed it.
//!
//! A thread's items never change. So an edit is recorded as a compaction that keeps all else, and
//! the text that takes an entry's place is injected after it.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    harness::record::{Link, Parent, Recorder},
    model::{ContextCompaction, ItemId},
};

/// Every entry so far, on any branch.
#[derive(Default)]
pub(super) struct Entries {
    nodes: Vec<Node>,
    by_id: FxHashMap<String, usize>,
}

struct Node {
    parent: Option<usize>,
    effect: Effect,
}

/// What an entry does to the context.
pub(super) enum Effect {
    Adds(Vec<ItemId>),
    /// It is the result of this call.
    Answers(ItemId),
    Compacts {
        summary: String,
        first_kept: Option<String>,
    },
    Edits {
        target: String,
        replacement: Option<String>,
    },
}

/// The context at an entry.
#[derive(Default)]
struct View<'e> {
    summary: Option<&'e str>,
    kept: Vec<ItemId>,
    /// The edits that bear on it, by the entry that each changes.
    edits: IndexMap<usize, Option<&'e str>>,
}

impl Entries {
    pub fn add(&mut self, link: &Link, effect: Effect) {
        let previous = self.nodes.len().checked_sub(1);
        let parent = match &link.parent {
            Parent::Root => None,
            Parent::Previous => previous,
            Parent::Record(id) => self.by_id.get(id).copied().or(previous),
        };
        self.by_id.insert(link.id.clone(), self.nodes.len());
        self.nodes.push(Node { parent, effect });
    }

    /// Records the context as the last entry leaves it, if any edit bears on it. Says whether so.
    pub fn record_edited(&self, recorder: &mut Recorder<'_>, id: &str) -> bool {
        let View { summary, kept, edits } = self.view();
        if !edits.is_empty() {
            let body =
                ContextCompaction { summary: summary.map(str::to_owned), ..Default::default() };
            recorder.compact(Some(id), body, kept);
            edits.values().flatten().for_each(|text| recorder.inject("context_edit", text));
        }
        !edits.is_empty()
    }

    /// Whether the entry gave any item. Most edits leave out a failed reply, which is empty.
    pub fn has_items(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|&node| !self.items(node).is_empty())
    }

    fn items(&self, node: usize) -> &[ItemId] {
        match &self.nodes[node].effect {
            Effect::Adds(items) => items,
            Effect::Answers(call) => std::slice::from_ref(call),
            _ => &[],
        }
    }

    fn view(&self) -> View<'_> {
        let (mut view, mut seen, mut start) = (View::default(), Vec::new(), 0);
        let path =
            std::iter::successors(self.nodes.len().checked_sub(1), |&it| self.nodes[it].parent);
        for node in path {
            if node < start {
                break;
            }
            match &self.nodes[node].effect {
                Effect::Compacts { summary, first_kept } if view.summary.is_none() => {
                    view.summary = Some(summary);
                    start = first_kept
                        .as_ref()
                        .and_then(|id| self.by_id.get(id))
                        .map_or(node, |it| *it);
                }
                Effect::Edits { target, replacement } if self.has_items(target) => {
                    view.edits.entry(self.by_id[target]).or_insert(replacement.as_deref());
                }
                Effect::Adds(items) => seen.extend(items.iter().rev()),
                _ => {}
            }
        }
        view.edits.retain(|&target, _| target >= start);
        view.edits.sort_keys();
        let edited: FxHashSet<_> = view.edits.keys().flat_map(|&it| self.items(it)).collect();
        view.kept = seen.into_iter().rev().filter(|it| !edited.contains(it)).cloned().collect();
        view
    }
}
