//! sled, made durable: one writer thread, a write-ahead log, and no read of what is not yet synced.

mod checkpointer;
mod database;
mod folder;
mod visible;
mod wal;
mod writer;

use std::{path::Path, sync::Arc, thread};

use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use self::{
    visible::Visible,
    writer::{Reply, Request, Writer},
};
use super::{
    OnProgress, Result, Store, StoreError,
    ordered::{Batch, Engine, Ordered, Snapshot},
};

/// Writes that may wait for the writer. Further ones wait for a place.
const QUEUE: usize = 1024;

/// Opens the store in `path`, and creates it if there is none. It blocks.
pub(crate) fn open_sled(path: &Path) -> Result<Arc<dyn Store>> {
    let progress: &OnProgress = &(Arc::new(|progress| tracing::info!("{progress}")) as _);
    let (requests, queue) = mpsc::channel(QUEUE);
    let mut writer = Writer::open(path, requests.downgrade())?;
    writer.migrate(&**progress)?;
    let visible = writer.visible();
    // The thread ends on `close`, which waits for it, or when the store is dropped.
    thread::Builder::new().name("store-writer".to_owned()).spawn(move || writer.run(queue))?;
    Ok(Arc::new(Ordered::new(Disk { visible, requests })))
}

struct Disk {
    visible: Arc<RwLock<Visible>>,
    requests: mpsc::Sender<Request>,
}

impl Disk {
    async fn submit(&self, request: impl FnOnce(Reply) -> Request) -> Result<()> {
        let (reply, done) = oneshot::channel();
        self.requests.send(request(reply)).await.map_err(|_| closed())?;
        done.await.map_err(|_| closed())?
    }
}

impl Engine for Disk {
    fn identity(&self) -> Uuid {
        self.visible.read().identity
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        read(&*self.visible.read())
    }

    async fn write(&self, batch: Batch) -> Result<()> {
        self.submit(|reply| Request::Write(batch, reply)).await
    }

    async fn vacuum(&self) -> Result<()> {
        self.submit(Request::Vacuum).await
    }

    async fn close(&self) {
        if let Err(error) = self.submit(Request::Close).await {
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
