//! The one thread that writes. Whatever waits while it syncs goes into its next sync together.

mod checkpoints;
mod maintenance;

use std::{
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};

use self::checkpoints::{Unsent, room_for};
use super::{
    QUEUE,
    checkpointer::Checkpointer,
    closed, displaced,
    folder::{Folder, Generation},
    reserve::room_to_open,
    visible::Visible,
};
use crate::{
    platform::Anchor,
    store::{
        Result, StoreError,
        ordered::{Batch, Group, JOURNAL_ROWS},
    },
};

const GROUP_BYTES: usize = 4 << 20;
const REOPENING_INTERVAL: Duration = Duration::from_millis(500);
const QUEUE_POLL: Duration = Duration::from_millis(10);

pub(super) enum WriterTask {
    Write(Batch, Reply),
    Vacuum(Reply),
    Close(Reply),
    /// A checkpoint has ended.
    Wake,
}

pub(super) type Reply = oneshot::Sender<Result<()>>;
type Queue = mpsc::Receiver<WriterTask>;

pub(super) struct Writer {
    /// None after a reopening failed.
    current: Option<Generation>,
    /// A write to sled failed, so its memory is ahead of its disk until it is reopened.
    failed: bool,
    unsent: Unsent,
    checkpointer: Checkpointer,
    visible: Arc<RwLock<Visible>>,
    folder: Folder,
}

impl Writer {
    pub fn open(path: &Path, tasks: mpsc::WeakSender<WriterTask>) -> Result<Self> {
        let folder = Folder::lock(path)?;
        let (current, recent) = folder.open()?;
        // A queue that is full wakes the writer anyway.
        let wake = move || drop(tasks.upgrade().map(|queue| queue.try_send(WriterTask::Wake)));
        let checkpointer = Checkpointer::start(wake)?;
        let unsent = Unsent::replayed(&current, &recent);
        let visible = Arc::new(RwLock::new(Visible::new(&current, recent)));
        Ok(Self { current: Some(current), failed: false, unsent, checkpointer, visible, folder })
    }

    pub fn visible(&self) -> Arc<RwLock<Visible>> {
        Arc::clone(&self.visible)
    }

    pub fn anchor(&self) -> Arc<Anchor> {
        Arc::clone(&self.folder.anchor)
    }

    pub fn run(mut self, mut queue: Queue) {
        let mut held = None;
        while let Some(task) = held.take().or_else(|| self.next_task(&mut queue)) {
            // A caller that has stopped waiting needs no answer.
            match task {
                WriterTask::Write(batch, reply) => {
                    held = self.write_group((batch, reply), &mut queue)
                }
                WriterTask::Vacuum(reply) => drop(reply.send(self.vacuum())),
                WriterTask::Close(reply) => return drop(reply.send(self.close())),
                WriterTask::Wake => {}
            }
            if !self.failed {
                // The next write meets the same error, and has someone to tell.
                drop(self.keep_up());
            }
        }
    }

    fn next_task(&mut self, queue: &mut Queue) -> Option<WriterTask> {
        let mut tried = Instant::now();
        // Every write begins with a read, so if reads fail none comes to prompt a reopening.
        while self.failed && queue.is_empty() && !queue.is_closed() {
            thread::sleep(QUEUE_POLL);
            if tried.elapsed() >= REOPENING_INTERVAL {
                if let Err(error) = self.recover() {
                    tracing::debug!(%error, "the store cannot be reopened yet");
                }
                tried = Instant::now();
            }
        }
        queue.blocking_recv()
    }

    /// The open generation, if its files are still where the next start will look for them.
    fn current(&self) -> Result<&Generation> {
        let current = self.current.as_ref().ok_or_else(closed)?;
        if current.wal.is_in_place() { Ok(current) } else { Err(displaced()) }
    }

    /// The free space that ordinary writes may use, if sled can take any.
    fn room(&mut self) -> Result<u64> {
        self.recover()?;
        self.keep_up()?;
        self.folder.reserve.fill(self.current.as_ref().ok_or_else(closed)?.database.bytes()?)
    }

    /// Writes `first` and the batches behind it. Returns the task that ended the group, if any.
    fn write_group(&mut self, first: (Batch, Reply), queue: &mut Queue) -> Option<WriterTask> {
        let room = self.room();
        let (mut group, mut replies, mut held) = (Group::default(), Vec::new(), None);
        let mut next = Some(first);
        while let Some((batch, reply)) = next.take() {
            let needed = room_for(self.unsent.bytes + (group.bytes + batch.bytes()) as u64);
            let admitted = match &room {
                // These need only the log, and sled gets them once there is room.
                Ok(_) | Err(StoreError::Full) if batch.frees_space => Ok(()),
                Ok(room) if *room < needed => Err(StoreError::Full),
                room => room.clone().map(drop),
            };
            replies.push((reply, admitted.and_then(|()| group.add(batch, &*self.visible.read()))));
            if group.bytes < GROUP_BYTES && replies.len() < QUEUE {
                match queue.try_recv() {
                    Ok(WriterTask::Write(batch, reply)) => next = Some((batch, reply)),
                    other => held = other.ok(),
                }
            }
        }
        let outcome = if group.is_empty() { Ok(()) } else { self.commit(group) };
        // A batch that lost to one of this group hears so only once the winner can be read.
        for (reply, admitted) in replies {
            drop(reply.send(outcome.clone().and(admitted)));
        }
        if let (Ok(()), Ok(room), Some(current)) = (outcome, room, &self.current)
            && room > 2 * room_for(self.unsent.bytes)
        {
            // This only saves time.
            drop(current.wal.grow_ahead());
        }
        held
    }

    fn commit(&mut self, group: Group) -> Result<()> {
        self.current()?;
        let Generation { database, wal, .. } = self.current.as_mut().ok_or_else(closed)?;
        let (bytes, frees_space) = (group.bytes as u64, group.frees_space);
        let (writes, commits) = group.finish(wal.commits(), JOURNAL_ROWS);
        let mut appended = wal.append(&writes, commits);
        if frees_space && appended == Err(StoreError::Full) {
            let (reserve, database_bytes) = (&self.folder.reserve, database.bytes()?);
            reserve.release(room_to_open(database_bytes));
            appended = wal.append(&writes, commits);
            drop(reserve.fill(database_bytes));
        }
        appended.inspect_err(|error| tracing::error!(%error, "a write failed"))?;
        self.unsent.add(&writes, bytes);
        self.visible.write().recent.extend(writes);
        Ok(())
    }
}
