//! Follows a file whose records point to their parents, in one pass and in the file's own order.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Position, Recorder};
use crate::{
    harness::reading::{Source, fingerprint},
    model::ItemId,
};

/// How many records may wait for a parent that is written after its child.
const MAX_WAITING: usize = 512;

/// A record's place in the file and in the tree.
pub(in crate::harness) struct Link {
    pub line: u64,
    pub id: String,
    pub parent: Parent,
}

pub(in crate::harness) enum Parent {
    /// It begins the path.
    Root,
    /// It follows whatever came last.
    Previous,
    Record(String),
}

/// Maps records to points on a thread's branches.
///
/// The unit is a *group*: a prompt, or a whole reply with the results of its calls. Branches part
/// only between groups, so the forks that parallel calls make within one are no branches.
#[derive(Serialize, Deserialize)]
pub(in crate::harness) struct Tree {
    /// By the fingerprint of the record's id.
    nodes: FxHashMap<u64, Node>,
    groups: Vec<Group>,
    current: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Node {
    group: usize,
    /// The first group that begins at this record or after it.
    next_group: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Group {
    first: Option<ItemId>,
    end: Option<Position>,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: FxHashMap::default(), groups: vec![Group::default()], current: 0 }
    }
}

impl Tree {
    pub fn contains(&self, id: &str) -> bool {
        self.nodes.contains_key(&fingerprint(id))
    }

    /// Goes to where `parent` left the path. Says whether that is in another group.
    pub fn follow(&mut self, parent: &Parent, recorder: &mut Recorder<'_>) -> bool {
        let group = self.group_of(parent);
        let moves = group != self.current;
        if moves {
            self.current = group;
            recorder.move_to(self.groups[group].end.clone());
        }
        moves
    }

    /// Adds a record that has been recorded, as the start of a group if it gave an item.
    /// Says whether it did.
    pub fn begin(&mut self, id: &str, recorder: &mut Recorder<'_>) -> bool {
        let next_group = self.groups.len();
        if let Some(first) = recorder.take_first_item() {
            self.groups.push(Group { first: Some(first), end: recorder.position().cloned() });
            self.current = next_group;
        }
        self.nodes.insert(fingerprint(id), Node { group: self.current, next_group });
        self.current == next_group
    }

    /// Adds a record that has been recorded as a part of the current group.
    pub fn extend(&mut self, id: &str, recorder: &mut Recorder<'_>) {
        if self.current == 0 {
            self.begin(id, recorder);
            return;
        }
        recorder.take_first_item();
        self.groups[self.current].end = recorder.position().cloned();
        self.nodes.insert(fingerprint(id), Node { group: self.current, next_group: self.current });
    }

    /// Adds a record that says nothing, but that others may descend from.
    pub fn pass(&mut self, link: &Link) {
        let node = Node { group: self.group_of(&link.parent), next_group: self.groups.len() };
        self.nodes.insert(fingerprint(&link.id), node);
    }

    /// The first item at that record or after it.
    pub fn first_item(&self, id: &str) -> Option<ItemId> {
        self.groups.get(self.nodes.get(&fingerprint(id))?.next_group)?.first.clone()
    }

    /// The last item of that record's group.
    pub fn last_item(&self, id: &str) -> Option<ItemId> {
        Some(self.groups[self.nodes.get(&fingerprint(id))?.group].end.as_ref()?.item.clone())
    }

    /// The number of the group that a child of `parent` follows. Later groups have higher numbers,
    /// and 0 is the start of the path.
    pub fn group_of(&self, parent: &Parent) -> usize {
        match parent {
            Parent::Root => 0,
            Parent::Previous => self.current,
            Parent::Record(id) => {
                self.nodes.get(&fingerprint(id)).map_or(self.current, |node| node.group)
            }
        }
    }
}

/// Holds records back until their parents are in the tree.
pub(in crate::harness) struct Queue<T> {
    waiting: VecDeque<(Link, T)>,
    is_closed: bool,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), is_closed: false }
    }
}

impl<T> Queue<T> {
    pub fn push(&mut self, link: Link, record: T) {
        self.waiting.push_back((link, record));
    }

    /// Says that no parent is still to come.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// The id of the latest record that waits.
    pub fn last_id(&self) -> Option<&str> {
        self.waiting.back().map(|(link, _)| link.id.as_str())
    }

    pub fn contains(&self, id: &str) -> bool {
        self.waiting.iter().any(|(link, _)| link.id == id)
    }

    /// The next record to add to the tree. One that the tree already has is dropped.
    pub fn pop(&mut self, tree: &Tree, source: &Source<'_>) -> Option<(Link, T)> {
        loop {
            let ready = self.waiting.iter().position(|(link, _)| match &link.parent {
                Parent::Record(parent) => tree.contains(parent),
                Parent::Root | Parent::Previous => true,
            });
            let index = ready.or_else(|| self.give_up_on_one(tree, source))?;
            let next = self.waiting.remove(index)?;
            if !tree.contains(&next.0.id) {
                return Some(next);
            }
        }
    }

    /// Picks a record to go on without its parent, once waiting is no use.
    fn give_up_on_one(&self, tree: &Tree, source: &Source<'_>) -> Option<usize> {
        if !self.is_closed && self.waiting.len() <= MAX_WAITING {
            return None;
        }
        let ids: FxHashSet<&str> = self.waiting.iter().map(|(link, _)| link.id.as_str()).collect();
        let orphan = self.waiting.iter().position(|(link, _)| match &link.parent {
            Parent::Record(parent) => !ids.contains(parent.as_str()),
            Parent::Root | Parent::Previous => false,
        });
        let (link, _) = self.waiting.get(orphan.unwrap_or(0))?;
        // A file that continues another begins with a parent that it does not hold.
        if let Parent::Record(parent) = &link.parent
            && (orphan.is_none() || !tree.nodes.is_empty())
        {
            let fault = if orphan.is_some() { "is missing" } else { "is part of a cycle" };
            source.warn(
                link.line,
                format!("the parent `{parent}` {fault}; the record follows the one before it"),
            );
        }
        Some(orphan.unwrap_or(0))
    }
}
