//! The one thread that writes. Whatever waits while it syncs goes into its next sync together.

use std::{path::Path, sync::Arc, thread, time::Duration};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};

use super::{
    QUEUE, closed,
    folder::{Folder, Generation, Manifest},
    visible::Visible,
};
use crate::store::{
    Result, StoreError,
    ordered::{Batch, Group, Writes},
};

const GROUP_BYTES: usize = 4 << 20;
const REOPENING_INTERVAL: Duration = Duration::from_millis(500);

pub(super) enum Job {
    Write(Batch),
    Vacuum,
    Close,
}

type Reply = oneshot::Sender<Result<()>>;
type Queue = mpsc::Receiver<(Job, Reply)>;

/// The space that sled may need to take in a write-ahead log of this size. It rewrites pages as it
/// goes, and once it has met a full disk it cannot be used until it is reopened.
fn room_for(wal_bytes: u64) -> u64 {
    (2 << 20) + 4 * wal_bytes
}

pub(super) struct Writer {
    /// None after a reopening failed.
    current: Option<Generation>,
    /// A write to sled failed, so its memory is ahead of its disk until it is reopened.
    failed: bool,
    visible: Arc<RwLock<Visible>>,
    folder: Folder,
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (current, recent) = folder.open()?;
        let visible = Arc::new(RwLock::new(Visible::new(&current, recent)));
        Ok(Self { current: Some(current), failed: false, visible, folder })
    }

    pub fn visible(&self) -> Arc<RwLock<Visible>> {
        Arc::clone(&self.visible)
    }

    pub fn run(mut self, mut queue: Queue) {
        let mut held = None;
        while let Some((job, reply)) = held.take().or_else(|| self.next_job(&mut queue)) {
            // A caller that has stopped waiting needs no answer.
            match job {
                Job::Write(batch) => held = self.write_group((batch, reply), &mut queue),
                Job::Vacuum => drop(reply.send(self.vacuum())),
                Job::Close => return drop(reply.send(self.close())),
            }
            // After the replies, where it seldom holds anyone up.
            if !self.failed
                && let Err(error) = self.make_room()
            {
                tracing::error!(%error, "sled cannot be written; the write-ahead log keeps its place");
            }
        }
    }

    fn next_job(&mut self, queue: &mut Queue) -> Option<(Job, Reply)> {
        // Every write begins with a read, so if reads fail no job comes to prompt a reopening.
        while self.failed && queue.is_empty() && !queue.is_closed() {
            thread::sleep(REOPENING_INTERVAL);
            if let Err(error) = self.recover() {
                tracing::debug!(%error, "the store cannot be reopened yet");
            }
        }
        queue.blocking_recv()
    }

    /// Writes `first` and the batches behind it. Returns the job that ended the group, if one did.
    fn write_group(&mut self, first: (Batch, Reply), queue: &mut Queue) -> Option<(Job, Reply)> {
        if let Err(error) = self.recover().and_then(|()| self.make_room()) {
            drop(first.1.send(Err(error)));
            return None;
        }
        let (mut group, mut replies, mut held) = (Group::default(), Vec::new(), None);
        let mut next = Some(first);
        while let Some((batch, reply)) = next.take() {
            replies.push((reply, group.add(batch, &*self.visible.read())));
            if group.bytes < GROUP_BYTES && replies.len() < QUEUE {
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
        let Generation { database, wal, .. } = self.current.as_mut().ok_or_else(closed)?;
        if database.free_space()? < room_for(wal.bytes() + group.bytes as u64) {
            return Err(StoreError::Full);
        }
        let (writes, commits) = group.finish(wal.commits());
        wal.append(&writes, commits)
            .inspect_err(|error| tracing::error!(%error, "a write failed"))?;
        self.visible.write().recent.extend(writes);
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        let is_full = self.current.as_ref().is_some_and(|current| current.wal.is_full());
        if is_full { self.checkpoint() } else { Ok(()) }
    }

    /// Hands the log's writes to sled. Readers see no change, since those mask the tree until then.
    fn checkpoint(&mut self) -> Result<()> {
        let Generation { database, wal, .. } = self.current.as_mut().ok_or_else(closed)?;
        if wal.bytes() == 0 {
            return Ok(());
        }
        database.reserve(room_for(wal.bytes()))?;
        database.apply(&self.visible.read().recent).inspect_err(|_| self.failed = true)?;
        let _freed_outside_the_lock = std::mem::take(&mut self.visible.write().recent);
        wal.rewind()
    }

    /// After a failed write, reopens the database. That itself needs space, and reads stop if it
    /// fails, so it is not tried while the disk is full.
    fn recover(&mut self) -> Result<()> {
        if !self.failed {
            return Ok(());
        }
        if let Some(Generation { database, wal, .. }) = &self.current {
            database.try_growing(&self.folder.scratch()?, room_for(wal.bytes()))?;
        }
        let mut visible = self.visible.write();
        (visible.tree, self.current) = (None, None);
        let (current, recent) = self.folder.open()?;
        *visible = Visible::new(&current, recent);
        (self.current, self.failed) = (Some(current), false);
        Ok(())
    }

    /// sled neither erases nor shrinks, so the live rows move to a new generation. Reads go on.
    fn vacuum(&mut self) -> Result<()> {
        self.recover()?;
        self.checkpoint()?;
        let current = self.current.as_ref().ok_or_else(closed)?;
        let old = current.manifest.generation;
        let copied = self.folder.create_generation(old + 1, current.wal.commits());
        let next = copied
            .and_then(|next| current.database.copy_to(&next.database).map(|()| next))
            .or_else(|error| self.folder.discard(old + 1).and(Err(error)))?;
        // If saving fails, either manifest may be the one on disk, and reopening finds out which.
        self.folder.save(&next.manifest).inspect_err(|_| self.failed = true)?;
        *self.visible.write() = Visible::new(&next, Writes::new());
        self.current = Some(next);
        self.folder.discard(old)
    }

    fn close(mut self) -> Result<()> {
        let settled = if self.failed { Ok(()) } else { self.checkpoint() };
        self.visible.write().tree = None;
        settled?;
        match &self.current {
            Some(Generation { wal, manifest, .. })
                if !self.failed && wal.commits() > manifest.commits =>
            {
                self.folder.save(&Manifest { commits: wal.commits(), ..*manifest })
            }
            _ => Ok(()),
        }
    }
}
