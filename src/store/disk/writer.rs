//! The one thread that writes. Whatever waits while it syncs goes into its next sync together.

use std::{mem, path::Path, sync::Arc, thread, time::Duration};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};

use super::{
    QUEUE,
    checkpointer::Checkpointer,
    closed,
    folder::{Folder, Generation, Manifest},
    visible::Visible,
};
use crate::store::{
    FORMAT_VERSION, Progress, Result, StoreError,
    ordered::{
        Batch, Group, JOURNAL_ROWS, Writes,
        migrate::{Migration, STEPS},
    },
};

const GROUP_BYTES: usize = 4 << 20;
/// How much is gathered before it is sent to sled. A read of sled waits while it takes that in.
const CHECKPOINT_BYTES: u64 = 256 << 10;
/// With this much more gathered meanwhile, commits wait for sled.
const MAX_PENDING_BYTES: u64 = 4 * CHECKPOINT_BYTES;
const REOPENING_INTERVAL: Duration = Duration::from_millis(500);

pub(super) enum Request {
    Write(Batch, Reply),
    Vacuum(Reply),
    Close(Reply),
    /// A checkpoint has ended.
    Wake,
}

pub(super) type Reply = oneshot::Sender<Result<()>>;
type Queue = mpsc::Receiver<Request>;

/// Writes that are in the write-ahead log, and have not been sent to sled.
#[derive(Default)]
struct Pending {
    writes: Writes,
    bytes: u64,
}

impl Pending {
    fn replayed(generation: &Generation, writes: &Writes) -> Self {
        Self { writes: writes.clone(), bytes: generation.wal.bytes() }
    }
}

/// The space that sled may need to take in writes of this size. It rewrites pages as it
/// goes, and once it has met a full disk it cannot be used until it is reopened.
fn room_for(bytes: u64) -> u64 {
    (2 << 20) + 4 * bytes
}

pub(super) struct Writer {
    /// None after a reopening failed.
    current: Option<Generation>,
    /// A write to sled failed, so its memory is ahead of its disk until it is reopened.
    failed: bool,
    pending: Pending,
    checkpointer: Checkpointer,
    visible: Arc<RwLock<Visible>>,
    folder: Folder,
}

impl Writer {
    pub fn open(path: &Path, requests: mpsc::WeakSender<Request>) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (current, recent) = folder.open()?;
        // A queue that is full wakes the writer anyway.
        let checkpointer = Checkpointer::start(move || {
            drop(requests.upgrade().map(|requests| requests.try_send(Request::Wake)))
        })?;
        let pending = Pending::replayed(&current, &recent);
        let visible = Arc::new(RwLock::new(Visible::new(&current, recent)));
        Ok(Self { current: Some(current), failed: false, pending, checkpointer, visible, folder })
    }

    /// Brings the store up to this version's format.
    pub fn migrate(&mut self, report: &dyn Fn(Progress)) -> Result<()> {
        // The manifest goes first, so that older versions keep away from rows in between formats.
        let manifest = &mut self.current.as_mut().ok_or_else(closed)?.manifest;
        if manifest.format < FORMAT_VERSION {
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
            self.keep_up()?;
        }
    }

    pub fn visible(&self) -> Arc<RwLock<Visible>> {
        Arc::clone(&self.visible)
    }

    pub fn run(mut self, mut queue: Queue) {
        let mut held = None;
        while let Some(request) = held.take().or_else(|| self.next_request(&mut queue)) {
            // A caller that has stopped waiting needs no answer.
            match request {
                Request::Write(batch, reply) => held = self.write_group((batch, reply), &mut queue),
                Request::Vacuum(reply) => drop(reply.send(self.vacuum())),
                Request::Close(reply) => return drop(reply.send(self.close())),
                Request::Wake => {}
            }
            if !self.failed {
                // The next write meets the same error, and has someone to tell.
                drop(self.keep_up());
            }
        }
    }

    fn next_request(&mut self, queue: &mut Queue) -> Option<Request> {
        // Every write begins with a read, so if reads fail no request comes to prompt a reopening.
        while self.failed && queue.is_empty() && !queue.is_closed() {
            thread::sleep(REOPENING_INTERVAL);
            if let Err(error) = self.recover() {
                tracing::debug!(%error, "the store cannot be reopened yet");
            }
        }
        queue.blocking_recv()
    }

    /// Writes `first` and the batches behind it. Returns the request that ended the group, if one did.
    fn write_group(&mut self, first: (Batch, Reply), queue: &mut Queue) -> Option<Request> {
        if let Err(error) = self.recover().and_then(|()| self.keep_up()) {
            drop(first.1.send(Err(error)));
            return None;
        }
        let (mut group, mut replies, mut held) = (Group::default(), Vec::new(), None);
        let mut next = Some(first);
        while let Some((batch, reply)) = next.take() {
            replies.push((reply, group.add(batch, &*self.visible.read())));
            if group.bytes < GROUP_BYTES && replies.len() < QUEUE {
                match queue.try_recv() {
                    Ok(Request::Write(batch, reply)) => next = Some((batch, reply)),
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
        let pending_bytes = self.pending.bytes + group.bytes as u64;
        if database.free_space()? < room_for(pending_bytes) {
            return Err(StoreError::Full);
        }
        let (writes, commits) = group.finish(wal.commits(), JOURNAL_ROWS);
        wal.append(&writes, commits)
            .inspect_err(|error| tracing::error!(%error, "a write failed"))?;
        self.pending.writes.extend(writes.iter().map(|(key, value)| (key.clone(), value.clone())));
        self.pending.bytes = pending_bytes;
        self.visible.write().recent.extend(writes);
        Ok(())
    }

    /// Keeps sled close behind the write-ahead log.
    fn keep_up(&mut self) -> Result<()> {
        if self.current.as_ref().is_some_and(|current| current.wal.is_full()) {
            return self.catch_up();
        }
        self.end_checkpoint(self.pending.bytes >= MAX_PENDING_BYTES)?;
        if self.pending.bytes >= CHECKPOINT_BYTES && !self.checkpointer.is_busy() {
            self.begin_checkpoint()?;
        }
        Ok(())
    }

    /// Waits until sled has every commit.
    fn catch_up(&mut self) -> Result<()> {
        self.end_checkpoint(true)?;
        if !self.pending.writes.is_empty() {
            self.begin_checkpoint()?;
        }
        self.end_checkpoint(true)
    }

    fn begin_checkpoint(&mut self) -> Result<()> {
        let database = &self.current.as_ref().ok_or_else(closed)?.database;
        database.reserve(room_for(self.pending.bytes))?;
        let writes = mem::take(&mut self.pending).writes;
        self.checkpointer.begin(database, writes).inspect_err(|_| self.failed = true)
    }

    /// Lets readers see the tree where sled has synced it, and no later write masks it.
    fn end_checkpoint(&mut self, wait: bool) -> Result<()> {
        let Some(outcome) = self.checkpointer.outcome(wait) else { return Ok(()) };
        let synced = outcome.inspect_err(|error| {
            tracing::error!(%error, "sled cannot be written; the write-ahead log has every commit");
            self.failed = true;
        })?;
        let mut visible = self.visible.write();
        for key in synced.keys().filter(|key| !self.pending.writes.contains_key(*key)) {
            visible.recent.remove(key);
        }
        drop(visible);
        match &mut self.current {
            Some(current) if self.pending.writes.is_empty() => current.wal.rewind(),
            _ => Ok(()),
        }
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
        self.pending = Pending::replayed(&current, &recent);
        *visible = Visible::new(&current, recent);
        (self.current, self.failed) = (Some(current), false);
        Ok(())
    }

    /// sled neither erases nor shrinks, so the live rows move to a new generation. Reads go on.
    fn vacuum(&mut self) -> Result<()> {
        self.recover()?;
        self.catch_up()?;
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
        let settled = if self.failed { Ok(()) } else { self.catch_up() };
        self.visible.write().tree = None;
        settled?;
        let Some(Generation { wal, manifest, .. }) = self.current.as_mut().filter(|_| !self.failed)
        else {
            return Ok(());
        };
        if wal.commits() > manifest.commits {
            wal.clear()?;
            self.folder.save(&Manifest { commits: wal.commits(), ..*manifest })?;
        }
        Ok(())
    }
}
