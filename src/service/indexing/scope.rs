//! The threads that a search covers, and which of them holds an entry.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use super::feed::unless_damaged;
use crate::{
    model::{
        Depth, ThreadId,
        path::{indexed_folders, is_under},
    },
    protocol::Result,
    search::Scope,
    store::{
        Ancestry, LaneId, ListScope, Position, Store, Tag, ThreadInfo, ThreadRecord, list_all,
    },
};

/// Which threads a search is of, by where they worked and for whom.
pub(super) struct Place {
    pub cwd: Option<String>,
    /// A normal path.
    pub under: Option<String>,
    pub owner: Option<String>,
}

impl Place {
    pub fn has(&self, thread: &ThreadInfo) -> bool {
        self.cwd.as_ref().is_none_or(|cwd| *cwd == thread.cwd)
            && self.under.as_ref().is_none_or(|under| is_under(&thread.cwd, under))
            && (self.owner.is_none() || self.owner == thread.owner)
    }

    /// A listing that has all of its threads. None if it is everywhere.
    fn listing(&self, archived: bool) -> Option<ListScope> {
        let tagged = |tag| ListScope::Tagged { tag, archived };
        match (&self.owner, &self.cwd, &self.under) {
            (Some(owner), ..) => Some(tagged(Tag::owner(owner))),
            (_, Some(cwd), _) => Some(ListScope::Folder { cwd: cwd.clone(), archived }),
            (.., Some(under)) => Some(match indexed_folders(under).next() {
                Some(folder) => tagged(Tag::under(folder)),
                None => ListScope::All { archived },
            }),
            (None, None, None) => None,
        }
    }
}

pub(super) struct SearchScope {
    store: Arc<dyn Store>,
    /// Whether every thread is covered. Threads are then admitted as hits lead to them.
    is_everything: bool,
    /// Whether the branches that a thread has left are covered too.
    has_branches: bool,
    /// None for a thread that turned out to be deleted.
    ancestries: HashMap<ThreadId, Option<Ancestry>>,
    /// Whose paths run through each lane, and how far. The first that fits is a hit's thread.
    paths: BTreeMap<LaneId, Vec<(ThreadId, Depth)>>,
    /// The lanes whose whole family is admitted.
    explored: HashSet<LaneId>,
    /// Where each lane ends, for the threads that have a hit on a branch that they left.
    ends: HashMap<LaneId, Depth>,
}

/// A living thread that holds an entry.
pub(super) struct Holder {
    pub thread: ThreadId,
    /// The thread's path, or else the branch that has the entry.
    pub ancestry: Ancestry,
    pub is_on_path: bool,
}

impl SearchScope {
    fn everything(store: &Arc<dyn Store>) -> Self {
        Self { is_everything: true, has_branches: true, ..Self::nothing(store) }
    }

    pub fn nothing(store: &Arc<dyn Store>) -> Self {
        let (ancestries, paths, explored, ends) = Default::default();
        Self {
            store: Arc::clone(store),
            is_everything: false,
            has_branches: false,
            ancestries,
            paths,
            explored,
            ends,
        }
    }

    pub async fn of(store: &Arc<dyn Store>, place: &Place) -> Result<Self> {
        let mut scope = Self { has_branches: true, ..Self::nothing(store) };
        for archived in [false, true] {
            let Some(listing) = place.listing(archived) else { return Ok(Self::everything(store)) };
            for record in list_all(&**store, listing).await? {
                if place.has(&record.info) {
                    scope.admit(record.id(), ancestry_of(store, &record)).await?;
                }
            }
        }
        Ok(scope)
    }

    pub async fn admit(&mut self, thread: ThreadId, ancestry: Ancestry) -> Result<()> {
        if !self.ancestries.contains_key(&thread) {
            let segments = unless_damaged(ancestry.segments().await.map_err(Into::into))?;
            for segment in segments.into_iter().flatten() {
                self.paths.entry(segment.lane).or_default().push((thread, segment.last));
            }
            self.ancestries.insert(thread, Some(ancestry));
        }
        Ok(())
    }

    /// Admits the threads of `parent`'s sub-agents, and of theirs.
    pub async fn admit_children(&mut self, parent: ThreadId) -> Result<()> {
        let mut parents = vec![parent];
        while let Some(parent) = parents.pop() {
            for record in list_all(&*self.store, ListScope::Children(parent)).await? {
                if !self.ancestries.contains_key(&record.id()) {
                    self.admit(record.id(), ancestry_of(&self.store, &record)).await?;
                    parents.push(record.id());
                }
            }
        }
        Ok(())
    }

    /// The stored thread with this id, if it is covered.
    pub async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>> {
        let is_covered = self.is_everything || self.ancestries.contains_key(&id);
        Ok(if is_covered { self.store.thread(id).await? } else { None })
    }

    pub fn in_index(&self) -> Scope {
        if self.is_everything {
            return Scope::Everything;
        }
        let deepest =
            |paths: &[(ThreadId, Depth)]| paths.iter().map(|(_, last)| *last).max().unwrap_or(0);
        Scope::Some {
            lanes: self.paths.iter().map(|(lane, paths)| (*lane, deepest(paths))).collect(),
            writers: self.ancestries.keys().copied().filter(|_| self.has_branches).collect(),
        }
    }

    /// A thread with the entry on its path, or else the one that wrote it and left that branch.
    pub async fn holder(&mut self, position: Position) -> Result<Option<Holder>> {
        let writer = position.lane.thread;
        if self.is_everything {
            if !self.ancestries.contains_key(&writer) {
                match self.store.thread(writer).await? {
                    Some(record) => self.admit(writer, ancestry_of(&self.store, &record)).await?,
                    None => drop(self.ancestries.insert(writer, None)),
                }
            }
            if self.on_path(position).is_none() && self.explored.insert(position.lane) {
                for record in family(&self.store, position.lane).await? {
                    self.admit(record.id(), ancestry_of(&self.store, &record)).await?;
                }
            }
        }
        if let Some(holder) = self.on_path(position) {
            return Ok(Some(holder));
        }
        let Some(Some(ancestry)) = self.ancestries.get(&writer).filter(|_| self.has_branches)
        else {
            return Ok(None);
        };
        if !self.ends.contains_key(&position.lane) {
            let lanes = self.store.lanes(writer).await?;
            self.ends.extend(lanes.into_iter().map(|(lane, _, last)| (lane, last)));
        }
        let end = self.ends.get(&position.lane).map(|last| position.lane.at(*last));
        Ok(end.map(|end| Holder { thread: writer, ancestry: ancestry.at(end), is_on_path: false }))
    }

    fn on_path(&self, position: Position) -> Option<Holder> {
        let holding = || {
            self.paths
                .get(&position.lane)
                .into_iter()
                .flatten()
                .filter(|(_, last)| position.depth <= *last)
        };
        // A search of one thread answers for that thread; a wider one prefers the entry's writer.
        let writer =
            holding().find(|(thread, _)| self.has_branches && *thread == position.lane.thread);
        let &(thread, _) = writer.or_else(|| holding().next())?;
        Some(Holder { thread, ancestry: self.ancestries.get(&thread)?.clone()?, is_on_path: true })
    }
}

pub(super) fn ancestry_of(store: &Arc<dyn Store>, record: &ThreadRecord) -> Ancestry {
    Ancestry::new(Arc::clone(store), record.info.family, record.state.head)
}

/// The living threads that may run through `lane`, oldest first.
pub(super) async fn family(store: &Arc<dyn Store>, mut lane: LaneId) -> Result<Vec<ThreadRecord>> {
    // A deleted thread has no record to name its family, but the lanes lead to one that has.
    let family = loop {
        if let Some(record) = store.thread(lane.thread).await? {
            break record.info.family;
        }
        match store.lane(lane).await?.and_then(|lane| lane.parent) {
            Some(parent) => lane = parent.lane,
            None => break lane.thread,
        }
    };
    Ok(list_all(&**store, ListScope::Family(family)).await?)
}
