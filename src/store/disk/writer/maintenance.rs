//! The writer's work on the store as a whole: migrating, reopening, vacuuming and closing it.

use super::{Generation, Unsent, Visible, Writer, room_for};
use crate::store::{
    FORMAT_VERSION, Progress, Result, StoreError,
    disk::manifest::Manifest,
    ordered::{
        Group, Writes,
        migrate::{Migration, STEPS},
    },
};

impl Writer {
    /// Brings the store up to this version's format.
    pub fn migrate(&mut self, report: &dyn Fn(Progress)) -> Result<()> {
        // The manifest goes first, so that older versions keep away from rows in between formats.
        if let Some(Generation { manifest, .. }) = &mut self.current
            && manifest.format < FORMAT_VERSION
        {
            manifest.format = FORMAT_VERSION;
            self.folder.save(manifest)?;
        }
        let mut migration = Migration::new(STEPS);
        loop {
            let Some(batch) = migration.next_batch(&*self.visible.read(), report)? else {
                return Ok(());
            };
            let mut group = Group::default();
            group.add(batch, &*self.visible.read())?;
            self.commit(group)?;
            // With no room for sled, the log alone may hold the rest.
            if !self.failed {
                or_full(self.keep_up())?;
            }
        }
    }

    /// After a failed write, reopens the database. That itself needs space, and reads stop if it
    /// fails, so it is not tried while the disk is full.
    pub(super) fn recover(&mut self) -> Result<()> {
        if !self.failed {
            return Ok(());
        }
        if let Some(Generation { database, wal, .. }) = &self.current {
            database.try_growing(&self.folder.scratch()?, room_for(wal.bytes()))?;
        }
        let mut visible = self.visible.write();
        (visible.tree, self.current) = (None, None);
        // With no manifest, opening would start a new store.
        self.folder.manifest()?.ok_or_else(|| StoreError::damaged("its manifest is missing"))?;
        let (current, recent) = self.folder.open()?;
        self.unsent = Unsent::replayed(&current, &recent);
        *visible = Visible::new(&current, recent);
        (self.current, self.failed) = (Some(current), false);
        Ok(())
    }

    /// sled neither erases nor shrinks, so the live rows move to a new generation. Reads go on.
    /// The old database is only read, so the copy is all that needs room.
    pub(super) fn vacuum(&mut self) -> Result<()> {
        or_full(self.end_checkpoint(true))?;
        or_full(self.recover())?;
        let database_bytes = self.current()?.database.bytes()?;
        if self.folder.reserve.free_space()? < database_bytes + room_for(0) {
            self.folder.reserve.release(0);
        }
        let outcome = self.move_to_next_generation();
        let left = self.current().and_then(|current| current.database.bytes());
        drop(self.folder.reserve.fill(left.unwrap_or(database_bytes)));
        outcome
    }

    fn move_to_next_generation(&mut self) -> Result<()> {
        let current = self.current()?;
        let old = current.manifest.generation;
        let next = self
            .folder
            .create_generation(old + 1, current.wal.commits())
            .and_then(|next| next.database.copy_from(&*self.visible.read()).map(|()| next))
            .or_else(|error| self.folder.discard(old + 1).and(Err(error)))?;
        if let Err(error) = self.folder.save(&next.manifest) {
            // Either manifest may be the one on disk, and reopening finds out which.
            drop(next);
            (self.visible.write().tree, self.current, self.failed) = (None, None, true);
            drop(self.recover());
            return Err(error);
        }
        *self.visible.write() = Visible::new(&next, Writes::new());
        (self.current, self.unsent, self.failed) = (Some(next), Unsent::default(), false);
        self.folder.discard(old).map(drop)
    }

    pub(super) fn close(mut self) -> Result<()> {
        let settled = if self.failed { Ok(()) } else { self.catch_up() };
        self.visible.write().tree = None;
        settled?;
        self.current()?;
        if let Some(Generation { wal, manifest, database }) = &mut self.current
            && !self.failed
            && wal.commits() > manifest.commits
        {
            wal.clear()?;
            self.folder.save(&Manifest { commits: wal.commits(), ..*manifest })?;
            database.release_reserved()?;
        }
        Ok(())
    }
}

/// Passes over a full disk, for work that can go on without sled's being written.
fn or_full(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(StoreError::Full) => Ok(()),
        other => other,
    }
}
