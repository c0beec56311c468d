//! The thread that takes writes from the write-ahead log to sled, while commits go on.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use super::{closed, database::Database};
use crate::store::{Result, ordered::Writes};

/// It makes one checkpoint at a time, and its thread ends when it is dropped.
pub(super) struct Checkpointer {
    requests: mpsc::Sender<(Arc<Database>, Writes)>,
    outcomes: mpsc::Receiver<Result<Writes>>,
    is_busy: bool,
}

impl Checkpointer {
    /// `wake` is called after each checkpoint.
    pub fn start(wake: impl Fn() + Send + 'static) -> Result<Self> {
        let (requests, requested) = mpsc::channel::<(Arc<Database>, Writes)>();
        let (finished, outcomes) = mpsc::channel();
        thread::Builder::new().name("store-checkpointer".to_owned()).spawn(move || {
            for (database, writes) in requested {
                let outcome = database.apply(&writes).map(|()| writes);
                // Whoever has the outcome may close the database, and open it again.
                drop(database);
                drop(finished.send(outcome));
                wake();
            }
        })?;
        Ok(Self { requests, outcomes, is_busy: false })
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn begin(&mut self, database: &Arc<Database>, writes: Writes) -> Result<()> {
        self.requests.send((Arc::clone(database), writes)).map_err(|_| closed())?;
        self.is_busy = true;
        Ok(())
    }

    /// The writes that sled has synced since the last call, if any.
    pub fn outcome(&mut self, wait: bool) -> Option<Result<Writes>> {
        let outcome = match self.is_busy {
            false => None,
            true if wait => Some(self.outcomes.recv().unwrap_or_else(|_| Err(closed()))),
            true => self.outcomes.try_recv().ok(),
        };
        self.is_busy &= outcome.is_none();
        outcome
    }
}
