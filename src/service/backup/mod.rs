//! Backing up the whole store, restoring it, and verifying it.

mod block;
mod read;
mod received;
mod restore;
mod verify;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

pub(crate) use self::verify::verify;
use self::{read::Backup, restore::Restore};
use crate::{
    model::ThreadId,
    service::{background::Sweeper, connections::PeerId, thread::Threads},
    store::ThreadRecord,
};

/// The backups and restores under way, one of each for a connection, with when it last went on.
pub(crate) struct Backups {
    threads: Arc<Threads>,
    sweeper: Arc<Sweeper>,
    reading: Mutex<HashMap<PeerId, (Backup, Instant)>>,
    restoring: Mutex<HashMap<PeerId, (Restore, Instant)>>,
}

impl Backups {
    pub fn new(threads: Arc<Threads>, sweeper: Arc<Sweeper>) -> Self {
        Self { threads, sweeper, reading: Mutex::default(), restoring: Mutex::default() }
    }

    /// Ends those that have not gone on for `patience`, since each keeps a vacuum from running.
    pub fn end_abandoned(&self, patience: Duration) {
        self.reading.lock().retain(|_, (_, used)| used.elapsed() < patience);
        self.restoring.lock().retain(|_, (_, used)| used.elapsed() < patience);
    }

    /// Ends what a connection had under way.
    pub fn forget(&self, peer: PeerId) {
        self.reading.lock().remove(&peer);
        self.restoring.lock().remove(&peer);
    }
}

fn ids(threads: &[ThreadRecord]) -> Vec<ThreadId> {
    threads.iter().map(ThreadRecord::id).collect()
}
