//! Connections, and riding out the moments when there are none.

use std::time::Duration;

use deadpool_postgres::{Client, Hook, HookError, Manager, Pool, Runtime};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_postgres::{Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    address::{Address, CONNECT_TIMEOUT, malformed},
    failure::Failure,
    sql::Param,
};
use crate::store::{Claim, Result, SharedLock};

/// Requests wait out this much of an outage. Once it has lasted longer, they fail at once.
const PATIENCE: Duration = Duration::from_secs(10);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(100);
const POOL_WAIT: Duration = Duration::from_secs(30);

/// What every connection needs, whatever the server's defaults are.
pub(super) const SESSION: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    -- A node that hangs loses its locks on threads.
    SET idle_in_transaction_session_timeout = '10s';
    -- Plans are kept, and one made while a table was small must still serve when it is large.
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off";

pub(super) struct Database {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pub place: String,
    pub statements: Pool,
    /// Apart from the others, since whoever holds a lock needs one of those to get done.
    locks: Pool,
    down_since: Mutex<Option<Instant>>,
}

impl Database {
    /// Connects to nothing yet.
    pub fn new(address: Address) -> Result<Self> {
        let (place, tls) = (address.place(), address.tls.connector()?);
        let (statements, locks) = (pool(&address, &tls)?, pool(&address, &tls)?);
        Ok(Self {
            config: address.config,
            tls,
            place,
            statements,
            locks,
            down_since: Mutex::default(),
        })
    }

    /// Runs a statement that is safe to run twice.
    pub async fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.patiently(|| async { query(&self.statements.get().await?, sql, params).await }).await
    }

    /// Repeats `attempt` until it has an outcome, or patience runs out.
    pub async fn patiently<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut failing_since = None;
        loop {
            let failure = match attempt().await {
                Ok(outcome) => {
                    self.note_contact();
                    return Ok(outcome);
                }
                Err(Failure::Final(error)) => return Err(error),
                Err(failure) => failure,
            };
            let mut since = *failing_since.get_or_insert_with(Instant::now);
            if matches!(failure, Failure::Lost(_)) {
                since = since.min(*self.down_since.lock().get_or_insert(since));
            }
            if since.elapsed() > PATIENCE {
                return Err(failure.at(&self.place));
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Counts an outage as over.
    pub fn note_contact(&self) {
        *self.down_since.lock() = None;
    }

    /// Waits for an advisory lock. Nodes get it in the order in which they asked.
    pub async fn lock(&self, job: SharedLock) -> Result<Claim> {
        let sql = match job {
            SharedLock::Write(thread) => {
                format!("BEGIN; SELECT pg_advisory_xact_lock(uuid_hash_extended('{thread}', 0))")
            }
            SharedLock::Redact => "BEGIN; SELECT threadle_take_turn('threadle_entries')".to_owned(),
        };
        let attempt = || async {
            let transaction = Transaction(self.locks.get().await?);
            transaction.0.batch_execute(&sql).await?;
            Ok(Claim::new(transaction))
        };
        self.patiently(attempt).await
    }

    pub fn close(&self) {
        self.statements.close();
        self.locks.close();
    }
}

pub(super) async fn query(
    client: &Client,
    sql: &str,
    params: &[Param<'_>],
) -> Result<Vec<Row>, Failure> {
    Ok(client.query(&client.prepare_cached(sql).await?, params).await?)
}

fn pool(address: &Address, tls: &MakeRustlsConnect) -> Result<Pool> {
    let set_up = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
        Box::pin(async move { client.batch_execute(SESSION).await.map_err(HookError::Backend) })
    });
    let per_host = address.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
    let hosts = u32::try_from(address.config.get_hosts().len()).unwrap_or(u32::MAX);
    Pool::builder(Manager::new(address.config.clone(), tls.clone()))
        .max_size(address.pool_size)
        .runtime(Runtime::Tokio1)
        .wait_timeout(Some(POOL_WAIT))
        .create_timeout(Some(per_host.saturating_mul(hosts.max(1))))
        .post_create(set_up)
        .build()
        .map_err(malformed)
}

/// A transaction that exists to hold a lock. Unlike the driver's, it owns its connection.
struct Transaction(Client);

impl Drop for Transaction {
    fn drop(&mut self) {
        // The first poll queues the statement, ahead of those of the connection's next user.
        let _ = tokio::task::coop::unconstrained(self.0.batch_execute("ROLLBACK")).now_or_never();
    }
}
