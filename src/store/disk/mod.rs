//! sled, made durable: one writer thread, a write-ahead log, and no read of what is not yet synced.

mod checkpointer;
mod database;
mod folder;
mod manifest;
mod pages;
mod records;
mod repair;
mod reserve;
mod visible;
mod wal;
mod writer;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

pub(crate) use self::{
    folder::{RESERVE, set_aside},
    repair::{Findings, Repair},
};
use self::{
    visible::Visible,
    writer::{Reply, Writer, WriterTask},
};
use super::{
    Progress, Result, Store, StoreError, displaced,
    ordered::{Batch, Engine, Ordered, Snapshot},
};
use crate::platform::{self, Anchor};

/// Writes that may wait for the writer. Further ones wait for a place.
const QUEUE: usize = 1024;

/// Opens the store in `path`, and creates or migrates it if need be. It blocks.
pub(super) fn open_sled(path: &Path, report: &dyn Fn(Progress)) -> Result<Arc<dyn Store>> {
    let (tasks, queue) = mpsc::channel(QUEUE);
    let mut writer = Writer::open(path, tasks.downgrade())?;
    writer.migrate(report)?;
    let (visible, anchor) = (writer.visible(), writer.anchor());
    // The thread ends on `close`, which waits for it, or when the store is dropped.
    thread::Builder::new().name("store-writer".to_owned()).spawn(move || writer.run(queue))?;
    Ok(Arc::new(Ordered::new(Disk { folder: path.to_owned(), visible, anchor, tasks })))
}

struct Disk {
    folder: PathBuf,
    visible: Arc<RwLock<Visible>>,
    anchor: Arc<Anchor>,
    tasks: mpsc::Sender<WriterTask>,
}

impl Disk {
    async fn submit(&self, task: impl FnOnce(Reply) -> WriterTask) -> Result<()> {
        let (reply, done) = oneshot::channel();
        self.tasks.send(task(reply)).await.map_err(|_| closed())?;
        done.await.map_err(|_| closed())?
    }
}

impl Engine for Disk {
    fn identity(&self) -> Uuid {
        self.visible.read().identity
    }

    fn is_displaced(&self) -> bool {
        !self.anchor.is_in_place()
    }

    fn bytes(&self) -> u64 {
        platform::folder_bytes(&self.folder)
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        read(&*self.visible.read())
    }

    async fn write(&self, batch: Batch) -> Result<()> {
        self.submit(|reply| WriterTask::Write(batch, reply)).await
    }

    async fn vacuum(&self) -> Result<()> {
        self.submit(WriterTask::Vacuum).await
    }

    async fn close(&self) {
        if let Err(error) = self.submit(WriterTask::Close).await {
            tracing::debug!(%error, "the store did not close cleanly");
        }
    }
}

fn closed() -> StoreError {
    StoreError::Unavailable("it is closed".to_owned())
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => error.into(),
            other => Self::damaged(other),
        }
    }
}
