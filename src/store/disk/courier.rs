//! The thread that takes writes from the write-ahead log to sled, while commits go on.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use super::{closed, database::Database};
use crate::store::{Result, ordered::Writes};

/// It carries one delivery at a time, and its thread ends when it is dropped.
pub(super) struct Courier {
    orders: mpsc::Sender<(Arc<Database>, Writes)>,
    receipts: mpsc::Receiver<Result<Writes>>,
    is_out: bool,
}

impl Courier {
    /// `wake` is called after each delivery.
    pub fn start(wake: impl Fn() + Send + 'static) -> Result<Self> {
        let (orders, ordered) = mpsc::channel::<(Arc<Database>, Writes)>();
        let (delivered, receipts) = mpsc::channel();
        thread::Builder::new().name("store-courier".to_owned()).spawn(move || {
            for (database, writes) in ordered {
                let receipt = database.apply(&writes).map(|()| writes);
                // Whoever has the receipt may close the database, and open it again.
                drop(database);
                drop(delivered.send(receipt));
                wake();
            }
        })?;
        Ok(Self { orders, receipts, is_out: false })
    }

    pub fn is_out(&self) -> bool {
        self.is_out
    }

    pub fn send(&mut self, database: &Arc<Database>, writes: Writes) -> Result<()> {
        self.orders.send((Arc::clone(database), writes)).map_err(|_| closed())?;
        self.is_out = true;
        Ok(())
    }

    /// The writes that sled has synced since the last call, if any.
    pub fn receipt(&mut self, wait: bool) -> Option<Result<Writes>> {
        let receipt = match self.is_out {
            false => None,
            true if wait => Some(self.receipts.recv().unwrap_or_else(|_| Err(closed()))),
            true => self.receipts.try_recv().ok(),
        };
        self.is_out &= receipt.is_none();
        receipt
    }
}
