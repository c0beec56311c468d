//! The open index. While the disk is full, what it lacks is indexed in memory.

use std::{path::Path, sync::Arc};

use crate::search::{Checkpoint, Edit, Index, Result, Snapshot};

/// The most text that is indexed in memory.
const MAX_OVERFLOW_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct State {
    /// Opened when first needed, which keeps it off the start-up path.
    index: Option<Index>,
    overflow: Option<Overflow>,
    /// Raised whenever the index is opened, since it may have been emptied.
    pub generation: u64,
}

struct Overflow {
    index: Index,
    bytes: usize,
}

impl Overflow {
    fn new() -> Result<Self> {
        Ok(Self { index: Index::in_memory()?, bytes: 0 })
    }
}

impl State {
    /// Whether it is open, and keeps nothing in memory that the disk could hold.
    pub fn is_ready(&self, has_room: bool) -> bool {
        self.index.is_some() && !(has_room && self.overflow.is_some())
    }

    pub fn open(&mut self, folder: &Path, has_room: bool) -> Result<()> {
        self.take();
        self.generation += 1;
        self.index = Some(match Index::open(folder) {
            Err(_) if !has_room => {
                self.overflow = Some(Overflow::new()?);
                Index::in_memory()?
            }
            opened => opened?,
        });
        Ok(())
    }

    /// Leaves it closed, and gives the index that was open.
    pub fn take(&mut self) -> Option<Index> {
        self.overflow = None;
        self.index.take()
    }

    /// All that is indexed, and what that has caught up with.
    pub fn view(&self) -> Option<(Arc<Snapshot>, Checkpoint)> {
        let index = self.index.as_ref()?;
        Some(match &self.overflow {
            Some(Overflow { index: more, .. }) => {
                (Arc::new(index.snapshot().join(more.snapshot())), more.checkpoint())
            }
            None => (Arc::clone(index.snapshot()), index.checkpoint()),
        })
    }

    /// Applies `edits`, and moves the checkpoint on to `reached`. False if there is no room for
    /// them, on the disk or in memory.
    pub fn commit(
        &mut self,
        edits: Vec<Edit>,
        reached: Checkpoint,
        has_room: bool,
    ) -> Result<bool> {
        let cursor = self.view().map_or(0, |(_, checkpoint)| checkpoint.cursor).max(reached.cursor);
        let checkpoint = Checkpoint { cursor, ..reached };
        // They are put back only on success: half a batch must not be part of a later commit.
        let (mut overflow, Some(mut index)) = (self.overflow.take(), self.index.take()) else {
            return Ok(true);
        };
        if overflow.is_none() && (has_room || edits.is_empty()) {
            index.commit(edits, checkpoint)?;
        } else {
            let mut more = overflow.map_or_else(Overflow::new, Ok)?;
            more.bytes += edits.iter().map(text_bytes).sum::<usize>();
            if more.bytes > MAX_OVERFLOW_BYTES {
                return Ok(false);
            }
            more.index.commit(edits, checkpoint)?;
            overflow = Some(more);
        }
        (self.index, self.overflow) = (Some(index), overflow);
        Ok(true)
    }
}

fn text_bytes(edit: &Edit) -> usize {
    if let Edit::Add(document) = edit { document.text.len() } else { 0 }
}
