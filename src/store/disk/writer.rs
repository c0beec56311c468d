//! The one thread that writes. Whatever waits while it syncs goes into its next sync together.

use std::{collections::BTreeMap, path::Path, sync::Arc, thread, time::Duration};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};

use super::{
    database::Database,
    folder::{Folder, Manifest},
    visible::Visible,
};
use crate::store::{
    Result, StoreError,
    ordered::{Batch, Group, Snapshot},
};

const GROUP_BYTES: usize = 4 << 20;
/// Keeps a journal row, 16 bytes a batch, within one chunk.
const GROUP_BATCHES: usize = 1024;
/// sled rewrites pages as it goes, and cannot be written again after it meets a full disk. So a
/// write is refused unless this much, and three times its own size, is free.
const SPARE_BYTES: u64 = 2 << 20;
const REOPENING_INTERVAL: Duration = Duration::from_secs(1);

pub(super) enum Job {
    Write(Batch),
    Vacuum,
    Close,
}

type Reply = oneshot::Sender<Result<()>>;

pub(super) struct Writer {
    /// None after a reopening failed.
    database: Option<Database>,
    manifest: Manifest,
    commits: u64,
    /// A write failed, so sled's memory is ahead of its disk until it is reopened.
    failed: bool,
    visible: Arc<RwLock<Visible>>,
    folder: Folder,
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (database, manifest) = folder.open()?;
        let visible = Visible {
            tree: Some(database.tree.clone()),
            synced: BTreeMap::new(),
            identity: manifest.identity,
        };
        let (commits, visible) = (database.commits()?, Arc::new(RwLock::new(visible)));
        Ok(Self { database: Some(database), manifest, commits, failed: false, visible, folder })
    }

    pub fn visible(&self) -> Arc<RwLock<Visible>> {
        Arc::clone(&self.visible)
    }

    pub fn run(mut self, mut queue: mpsc::Receiver<(Job, Reply)>) {
        let mut held = None;
        while let Some((job, reply)) = held.take().or_else(|| self.next_job(&mut queue)) {
            // A caller that has stopped waiting needs no answer.
            match job {
                Job::Write(batch) => held = self.write_group((batch, reply), &mut queue),
                Job::Vacuum => drop(reply.send(self.vacuum())),
                Job::Close => return drop(reply.send(self.close())),
            }
        }
    }

    fn next_job(&mut self, queue: &mut mpsc::Receiver<(Job, Reply)>) -> Option<(Job, Reply)> {
        // Every write begins with a read, so while reads fail no job comes to prompt a reopening.
        while self.database.is_none() && queue.is_empty() && !queue.is_closed() {
            thread::sleep(REOPENING_INTERVAL);
            if let Err(error) = self.recover() {
                tracing::debug!(%error, "the store cannot be reopened yet");
            }
        }
        queue.blocking_recv()
    }

    /// Writes `first` and the batches behind it. Returns the job that ended the group, if one did.
    fn write_group(
        &mut self,
        first: (Batch, Reply),
        queue: &mut mpsc::Receiver<(Job, Reply)>,
    ) -> Option<(Job, Reply)> {
        if let Err(error) = self.recover() {
            drop(first.1.send(Err(error)));
            return None;
        }
        let (mut group, mut replies, mut held) = (Group::default(), Vec::new(), None);
        let mut next = Some(first);
        while let Some((batch, reply)) = next.take() {
            replies.push((reply, group.add(batch, &*self.visible.read())));
            if group.bytes < GROUP_BYTES && replies.len() < GROUP_BATCHES {
                match queue.try_recv() {
                    Ok((Job::Write(batch), reply)) => next = Some((batch, reply)),
                    other => held = other.ok(),
                }
            }
        }
        let outcome = if group.is_empty() { Ok(()) } else { self.commit(group) };
        // A batch that lost to one of this group hears so only once the winner can be read.
        for (reply, admitted) in replies {
            drop(reply.send(outcome.clone().and(admitted)));
        }
        held
    }

    fn commit(&mut self, group: Group) -> Result<()> {
        let database = self.database.as_ref().ok_or_else(super::closed)?;
        if database.free_space()? < SPARE_BYTES + 3 * group.bytes as u64 {
            return Err(StoreError::Full);
        }
        let (mut batch, mut synced) = (sled::Batch::default(), Vec::new());
        for (key, write) in group.finish(self.commits + 1) {
            match write.value {
                Some(value) => batch.insert(key.as_slice(), value),
                None => batch.remove(key.as_slice()),
            }
            let before = if write.fresh { None } else { self.visible.read().get(&key)? };
            synced.push((key, before));
        }
        let synced = synced.into_iter().collect();
        self.visible.write().synced = synced;
        let outcome = database
            .tree
            .apply_batch(batch)
            .map_err(StoreError::from)
            .and_then(|()| database.sync());
        match &outcome {
            Ok(()) => {
                self.commits += 1;
                let _freed_outside_the_lock = std::mem::take(&mut self.visible.write().synced);
            }
            Err(error) => {
                tracing::error!(%error, "a write failed");
                self.failed = true;
            }
        }
        outcome
    }

    /// After a failed write, reopens the database. That itself needs space, and reads stop if it
    /// fails, so it is not tried while the disk is full.
    fn recover(&mut self) -> Result<()> {
        if !self.failed {
            return Ok(());
        }
        if let Some(database) = &self.database {
            database.try_growing(&self.folder.scratch()?, SPARE_BYTES)?;
        }
        let mut visible = self.visible.write();
        (visible.tree, self.database) = (None, None);
        let (database, manifest) = self.folder.open()?;
        (self.commits, self.manifest) = (database.commits()?, manifest);
        visible.identity = manifest.identity;
        visible.tree = Some(database.tree.clone());
        visible.synced.clear();
        (self.database, self.failed) = (Some(database), false);
        Ok(())
    }

    /// sled neither erases nor shrinks, so the live rows move to a new generation. Reads go on.
    fn vacuum(&mut self) -> Result<()> {
        self.recover()?;
        let old = self.manifest.generation;
        let copied = self.folder.create_generation(old + 1).and_then(|(next, manifest)| {
            self.database.as_ref().ok_or_else(super::closed)?.copy_to(&next)?;
            Ok((next, Manifest { commits: self.commits, ..manifest }))
        });
        let (next, manifest) =
            copied.or_else(|error| self.folder.discard(old + 1).and(Err(error)))?;
        // If saving fails, either manifest may be the one on disk, and reopening finds out which.
        self.folder.save(&manifest).inspect_err(|_| self.failed = true)?;
        *self.visible.write() = Visible {
            tree: Some(next.tree.clone()),
            synced: BTreeMap::new(),
            identity: manifest.identity,
        };
        (self.database, self.manifest) = (Some(next), manifest);
        self.folder.discard(old)
    }

    fn close(self) -> Result<()> {
        self.visible.write().tree = None;
        if self.commits == self.manifest.commits || self.failed {
            return Ok(());
        }
        self.folder.save(&Manifest { commits: self.commits, ..self.manifest })
    }
}
