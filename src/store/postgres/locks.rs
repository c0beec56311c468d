//! Advisory locks, taken so that those who wait for one hold up nobody else.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use deadpool_postgres::Client;
use futures_util::{FutureExt, TryFutureExt, future::try_join};
use tokio::{
    sync::{Mutex, Semaphore},
    time::{sleep, timeout},
};
use tokio_postgres::{Row, SimpleQueryMessage};
use tokio_util::task::AbortOnDropHandle;

use super::{
    database::{Database, query},
    failure::Failure,
    read::{THREAD, record},
    sql::Id,
};
use crate::store::{Claim, Result, SharedLock};

/// How often a lock is tried by one who has no place to wait for it in the database.
const POLL: Duration = Duration::from_millis(50);
/// How often the holder of a long lock shows that it does not hang.
const RENEWAL: Duration = Duration::from_secs(2);

pub(super) struct Locks {
    database: Arc<Database>,
    /// This node's callers line up here, so that a lock takes one connection however many want it.
    queues: parking_lot::Mutex<HashMap<String, Weak<Mutex<()>>>>,
    /// Half of the pool may wait in the database. The rest stays for the locks that are free.
    waiting: Semaphore,
}

impl Locks {
    pub fn new(database: Arc<Database>) -> Self {
        let waiting = Semaphore::new(database.locks.status().max_size / 2);
        Self { database, queues: Default::default(), waiting }
    }

    /// Waits for a lock. Nodes that wait in the database get it in the order in which they asked.
    pub async fn take(&self, lock: SharedLock) -> Result<Claim> {
        let key = match lock {
            SharedLock::Write(thread) => format!("uuid_hash_extended('{thread}', 0)"),
            SharedLock::Redact => "'threadle_entries'::regclass::oid::integer, 0".to_owned(),
        };
        let turn = self.queue(&key).lock_owned().await;
        let (transaction, thread) = self.database.patiently(|| self.acquire(lock, &key)).await?;
        Ok(match lock {
            SharedLock::Write(_) => {
                let mut claim = Claim::new((transaction, turn));
                claim.thread = thread.first().map(record).transpose()?;
                claim
            }
            // A redaction of the whole store outlasts the time that a transaction may be idle.
            SharedLock::Redact => {
                Claim::new((AbortOnDropHandle::new(tokio::spawn(transaction.keep_busy())), turn))
            }
        })
    }

    fn queue(&self, key: &str) -> Arc<Mutex<()>> {
        let mut queues = self.queues.lock();
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(key).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(key.to_owned(), Arc::downgrade(&queue));
        queue
    }

    async fn acquire(&self, lock: SharedLock, key: &str) -> Result<Held, Failure> {
        let mut place = self.waiting.try_acquire().ok();
        loop {
            let sql = match place {
                Some(_) => format!("SELECT pg_advisory_xact_lock({key})"),
                None => format!("SELECT WHERE pg_try_advisory_xact_lock({key})"),
            };
            let client = self.database.locks.get().await?;
            if let Some(held) = Transaction::begin(client, &sql, lock).await? {
                return Ok(held);
            }
            place = timeout(POLL, self.waiting.acquire()).await.ok().and_then(Result::ok);
        }
    }
}

/// A lock, and the row of the thread that it is for.
type Held = (Transaction, Vec<Row>);

/// A transaction that exists to hold a lock. Unlike the driver's, it owns its connection.
struct Transaction {
    /// None only while it is dropped.
    client: Option<Client>,
    is_answered: bool,
}

impl Transaction {
    /// The transaction, if `sql` gives a row in it.
    async fn begin(client: Client, sql: &str, lock: SharedLock) -> Result<Option<Held>, Failure> {
        let mut transaction = Self { client: None, is_answered: false };
        let client = transaction.client.insert(client);
        let begin = format!("BEGIN; {sql}");
        // Sent behind the lock without waiting for it, which saves each write a round trip.
        let read = async {
            match lock {
                SharedLock::Write(thread) => query(client, THREAD, &[&Id::from(thread)]).await,
                SharedLock::Redact => Ok(Vec::new()),
            }
        };
        let (answers, thread) = try_join(client.simple_query(&begin).err_into(), read).await?;
        transaction.is_answered = true;
        let has_row = answers.iter().any(|answer| matches!(answer, SimpleQueryMessage::Row(_)));
        Ok(has_row.then_some((transaction, thread)))
    }

    /// Ends only if the connection does.
    async fn keep_busy(self) {
        while let Some(client) = &self.client {
            sleep(RENEWAL).await;
            if client.batch_execute("SELECT").await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else { return };
        if self.is_answered {
            // The first poll queues the statement, ahead of those of the connection's next user.
            let _ =
                tokio::task::coop::unconstrained(client.batch_execute("ROLLBACK")).now_or_never();
        } else {
            // The pool would give a connection that still waits to someone who need not.
            drop(Client::take(client));
        }
    }
}
