//! Connections, and riding out the moments when there are none.

use std::{sync::OnceLock, time::Duration};

use deadpool_postgres::{Client, Hook, HookError, Manager, Pool, Runtime};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_postgres::{Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    address::{Address, CONNECT_TIMEOUT, malformed},
    failure::Failure,
    sql::Param,
};
use crate::store::{FORMAT_VERSION, Result, StoreError};

/// Requests wait out this much of an outage. Once it has lasted longer, they fail at once.
const PATIENCE: Duration = Duration::from_secs(10);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(100);
const POOL_WAIT: Duration = Duration::from_secs(30);

/// What every connection needs, whatever the server's defaults are.
const SESSION: &str = "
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
    pub locks: Pool,
    down_since: Mutex<Option<Instant>>,
    newer_format: OnceLock<u32>,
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
            newer_format: OnceLock::new(),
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
        if let Some(&format) = self.newer_format.get() {
            return Err(StoreError::NewerFormat(format));
        }
        let mut failing_since = None;
        loop {
            let failure = match attempt().await {
                Ok(outcome) => {
                    self.note_contact();
                    return Ok(outcome);
                }
                Err(failure @ Failure::Final(_)) => return Err(self.explain(failure)),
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

    /// The error for a user. Once that says that the store has a newer format, every request does.
    pub fn explain(&self, failure: Failure) -> StoreError {
        if let Failure::Final(StoreError::NewerFormat(format)) = failure {
            self.newer_format.get_or_init(|| format);
        }
        failure.at(&self.place)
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

/// The statements that start a connection. `threadle_check_format` reads the format that they name.
pub(super) fn session() -> String {
    format!("{SESSION}; SET threadle.format = {FORMAT_VERSION}")
}

fn pool(address: &Address, tls: &MakeRustlsConnect) -> Result<Pool> {
    let set_up = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
        Box::pin(async move { client.batch_execute(&session()).await.map_err(HookError::Backend) })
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
