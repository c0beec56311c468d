//! Creating the tables, and bringing those of an older format up to date.
//!
//! Each transaction does one step, or one batch of a step, and records that it did. So a node can
//! be killed at any point, and nodes that start together share the work. The first transaction
//! raises the format, which shuts older nodes out, and no node serves before the last.

use deadpool_postgres::{Client, Transaction};
use uuid::Uuid;

use super::{failure::Failure, sql::Id};
use crate::store::{FORMAT_VERSION, OnProgress, Progress, StoreError};

/// A released step never changes, and new ones go at the end: the store counts those it has had.
static STEPS: [(u32, Step); 5] = [
    (2, Step::Once(include_str!("migrations/2-tables.sql"))),
    (2, Step::Once("CREATE INDEX ON threadle_journal (thread, number)")),
    (2, Step::Batches("SELECT threadle_trim_journal()")),
    (3, Step::Once(include_str!("migrations/3-tables.sql"))),
    (3, Step::Tags),
];
const _: () = assert!(STEPS[STEPS.len() - 1].0 == FORMAT_VERSION, "each format needs a step");

const FIRST_TABLES: &str = concat!(
    include_str!("migrations/1-tables.sql"),
    "INSERT INTO threadle_store VALUES (1, gen_random_uuid())"
);
const FUNCTIONS: &str = concat!(include_str!("functions.sql"), include_str!("background.sql"));

/// The advisory lock under which nodes of every version take turns to start.
const SETTING_UP: i64 = i64::from_be_bytes(*b"threadle");

const HAS_TABLES: &str = "
    SELECT FROM pg_tables WHERE tablename = 'threadle_store' AND schemaname = ANY (current_schemas(false))";

/// Other formats have other columns, and all have `format`.
const STATE: &str = "
    SELECT format, coalesce((to_jsonb(store) ->> 'steps_done')::integer, 0) FROM threadle_store store";

/// Where the nodes are that hold the lock of `threadle_beat`.
const CONNECTED: &str = "
    SELECT coalesce(host(client_addr), 'an unknown address')
    FROM threadle_nodes node, pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND datname = current_database()
        AND classid::bigint << 32 | objid::bigint = uuid_hash_extended(node.id, 0)
    ORDER BY 1";

enum Step {
    Once(&'static str),
    /// A query that does a bounded share of the work, and gives how much is left.
    Batches(&'static str),
    /// Gives every thread its tags.
    Tags,
}

/// Makes the database ready for use, and gives the identity that the store was created with.
pub(super) async fn prepare(client: &mut Client, report: &OnProgress) -> Result<Uuid, Failure> {
    // Told before the lock, so that a node which waits for another's step says why.
    let found = state(&client.transaction().await?).await?;
    let mut progress = found.and_then(|state| state.next()).map(|&(format, _)| Progress {
        format,
        done: 0,
        total: 0,
    });
    loop {
        progress.inspect(|progress| report(*progress));
        let setup = client.transaction().await?;
        setup.batch_execute("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0").await?;
        setup.execute("SELECT pg_advisory_xact_lock($1)", &[&SETTING_UP]).await?;
        let state = match state(&setup).await? {
            Some(state) => state,
            None => {
                setup.batch_execute(FIRST_TABLES).await?;
                State { format: 1, steps_done: 0 }
            }
        };
        let Some((format, step)) = state.next() else {
            let Id(identity) =
                setup.query_one("SELECT identity FROM threadle_store", &[]).await?.try_get(0)?;
            setup.commit().await?;
            return Ok(identity);
        };
        if state.format < FORMAT_VERSION {
            raise_format(&setup, state.format).await?;
        }
        let left = step.advance(&setup).await?;
        setup.commit().await?;
        if let Some(progress) = &mut progress {
            let total = if progress.format == *format { progress.total.max(left) } else { left };
            *progress = Progress { format: *format, done: total - left, total };
        }
    }
}

struct State {
    format: u32,
    steps_done: usize,
}

impl State {
    fn next(&self) -> Option<&'static (u32, Step)> {
        STEPS.get(self.steps_done)
    }
}

/// None if there are no tables.
async fn state(setup: &Transaction<'_>) -> Result<Option<State>, Failure> {
    if setup.query(HAS_TABLES, &[]).await?.is_empty() {
        return Ok(None);
    }
    let row = setup.query_one(STATE, &[]).await?;
    let format = row.try_get::<_, i32>(0)?.cast_unsigned();
    if format > FORMAT_VERSION {
        return Err(StoreError::NewerFormat(format).into());
    }
    let steps_done = usize::try_from(row.try_get::<_, i32>(1)?).map_err(StoreError::damaged)?;
    Ok(Some(State { format, steps_done }))
}

/// Shuts out the nodes of older formats, unless one is at work.
async fn raise_format(setup: &Transaction<'_>, from: u32) -> Result<(), Failure> {
    let rows = setup.query(CONNECTED, &[]).await?;
    let places = rows.iter().map(|row| row.try_get(0)).collect::<Result<Vec<&str>, _>>()?;
    if !places.is_empty() {
        return Err(StoreError::Unavailable(format!(
            "it has format version {from}, which this threadle must upgrade to {FORMAT_VERSION}, \
             and older nodes still use it (from {}); stop them, each with `threadle daemon stop`, \
             and start again. Nothing was changed",
            places.join(", ")
        ))
        .into());
    }
    // Format 1 left the table without an identity, which a publication asks for before an update.
    let raise = format!(
        "ALTER TABLE threadle_store REPLICA IDENTITY FULL;
         UPDATE threadle_store SET format = {FORMAT_VERSION}; {FUNCTIONS}"
    );
    Ok(setup.batch_execute(&raise).await?)
}

impl Step {
    /// Does the step or its next batch, and records that. Returns how much of it is left.
    async fn advance(&self, setup: &Transaction<'_>) -> Result<u64, Failure> {
        let left: i64 = match *self {
            Self::Once(sql) => setup.batch_execute(sql).await.map(|()| 0)?,
            Self::Batches(sql) => setup.query_one(sql, &[]).await?.try_get(0)?,
            Self::Tags => super::tags::migrate(setup).await?,
        };
        let record = "UPDATE threadle_store SET steps_done = steps_done + $1";
        setup.execute(record, &[&i32::from(left == 0)]).await?;
        Ok(left.unsigned_abs())
    }
}
