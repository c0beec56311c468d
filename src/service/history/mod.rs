//! Reading a path: its entries as steps, items, turns and pages. Nothing here writes or locks.
//!
//! A [`History`] is the path that ends at any entry. A [`ThreadSnapshot`] is a thread's record
//! together with the history that ends at its head.

mod branches;
mod context;
mod cursor;
mod cuts;
mod incoming;
mod items;
mod memo;
mod messages;
mod pages;
mod retries;
mod settings;
mod snapshot;
mod steps;
mod turns;
mod window;

use std::collections::BTreeMap;

pub(crate) use self::{
    branches::*,
    cursor::*,
    cuts::CutPoint,
    incoming::*,
    items::*,
    pages::*,
    retries::*,
    settings::StoredSettings,
    snapshot::*,
    steps::{CompactionBody, ExactCut},
    window::WindowCache,
};
use crate::{
    model::{Depth, ItemId, ThreadGoal, TokenUsage, TurnId},
    protocol::{Error, Result},
    store::{Ancestry, Entry, EntryKind, Key, Marks, Position, StoreError},
};

/// The history that ends at one entry. It never changes.
#[derive(Clone)]
pub(crate) struct History {
    pub ancestry: Ancestry,
    /// Those of the last entry.
    pub marks: Marks,
}

/// What a user has noted about an item.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Annotation {
    pub pinned: bool,
    pub label: Option<String>,
}

/// The latest report of tokens on a path.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    pub depth: Depth,
    /// The opening of the turn that it was made in.
    pub opened: Depth,
    pub last: TokenUsage,
    pub turn: TokenUsage,
    pub total: TokenUsage,
}

impl History {
    pub async fn load(ancestry: Ancestry) -> Result<Self> {
        let marks = ancestry.entry(ancestry.head().depth).await?.marks;
        Ok(Self { ancestry, marks })
    }

    /// The history that ends at any entry of the family.
    pub async fn at(&self, position: Position) -> Result<Self> {
        Self::load(self.ancestry.at(position)).await
    }

    /// The history as it stood at an entry of this path.
    pub async fn up_to(&self, depth: Depth) -> Result<Self> {
        self.at(self.ancestry.position(depth).await?).await
    }

    pub fn head(&self) -> Position {
        self.ancestry.head()
    }

    pub fn depth(&self) -> Depth {
        self.head().depth
    }

    /// The entry that a mark points at, if it is set.
    async fn marked(&self, mark: Depth) -> Result<Option<Entry>> {
        Ok(if mark == 0 { None } else { Some(self.ancestry.entry(mark).await?) })
    }

    /// The goal as it was stored. Its `threadId` is that of the thread that set it.
    pub async fn read_goal(&self) -> Result<Option<ThreadGoal>> {
        Ok(self
            .marked(self.marks.goal)
            .await?
            .map(|entry| entry.body.parse())
            .transpose()?
            .flatten())
    }

    pub async fn usage(&self) -> Result<Option<Usage>> {
        self.usage_at(self.marks.usage).await
    }

    pub(super) async fn usage_at(&self, depth: Depth) -> Result<Option<Usage>> {
        match self.marked(depth).await? {
            None => Ok(None),
            Some(Entry { kind: EntryKind::Usage { last, turn, total }, marks, .. }) => {
                Ok(Some(Usage { depth, opened: marks.turn, last, turn, total }))
            }
            Some(_) => Err(mismarked(depth)),
        }
    }

    /// The id of the turn that was opened at `opened`.
    pub async fn turn_id(&self, opened: Depth) -> Result<TurnId> {
        match self.ancestry.entry(opened).await?.kind {
            EntryKind::TurnOpened { id } => Ok(id),
            _ => Err(mismarked(opened)),
        }
    }

    /// The annotation of the item that was begun at `begun`.
    pub async fn annotation(&self, begun: Depth, id: &ItemId) -> Result<Annotation> {
        if self.marks.annotation == 0 {
            return Ok(Annotation::default());
        }
        let Some(depth) = self.ancestry.find(Key::annotation(id), Some(begun)).await?.pop() else {
            return Ok(Annotation::default());
        };
        match self.ancestry.entry(depth).await? {
            Entry { kind: EntryKind::Annotation { pinned, .. }, body, .. } => {
                Ok(Annotation { pinned, label: body.parse()? })
            }
            _ => Err(mismarked(depth)),
        }
    }

    /// The pinned items, in order, each with the depth that it was begun at.
    pub async fn pinned(&self) -> Result<Vec<(Depth, ItemId)>> {
        let annotations = self.annotations_after(0).await?.into_iter();
        Ok(annotations.filter_map(|(item, annotation)| annotation.pinned.then_some(item)).collect())
    }

    /// The latest annotation of each item that has been annotated since the entry at `after`.
    pub async fn annotations_after(
        &self,
        after: Depth,
    ) -> Result<BTreeMap<(Depth, ItemId), Annotation>> {
        let (mut latest, mut depth) = (BTreeMap::new(), self.marks.annotation);
        while depth > after {
            let entry = self.ancestry.entry(depth).await?;
            match entry.kind {
                EntryKind::Annotation { begun, id, pinned, previous } if previous < depth => {
                    let label = entry.body.parse()?;
                    latest.entry((begun, id)).or_insert(Annotation { pinned, label });
                    depth = previous;
                }
                _ => return Err(mismarked(depth)),
            }
        }
        Ok(latest)
    }
}

fn mismarked(depth: Depth) -> Error {
    StoreError::damaged(format!("entry {depth} is not of the sort that a pointer to it expects"))
        .into()
}
