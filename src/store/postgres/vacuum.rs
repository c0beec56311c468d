//! Giving back space, and with it the old versions of rows that were swept or redacted.

use super::{
    database::Database,
    sql::{Id, count},
};
use crate::store::{NodeId, Result, StoreError};

/// PostgreSQL passes over the tables of another owner with no more than a warning.
const IS_OWNER: &str = "
    SELECT FROM pg_class WHERE oid = 'threadle_entries'::regclass AND pg_has_role(relowner, 'USAGE')";

const IS_HELD_UP: &str = "SELECT FROM threadle_nodes WHERE id <> $1 AND holds_all AND EXISTS (SELECT FROM threadle_sweeps)";

/// By the clock, so that a count which a failover lost is not given out again.
const COUNT: &str = "
    UPDATE threadle_store SET vacuums = greatest(vacuums + 1, extract(epoch FROM now())::bigint)
    RETURNING vacuums";

/// Only `FULL` writes new files. A plain vacuum leaves a dead row's bytes until they are reused.
const REWRITE: &str = "
    VACUUM (FULL) threadle_entries, threadle_threads, threadle_keys, threadle_changes, threadle_lanes,
        threadle_redactions, threadle_bindings, threadle_tags, threadle_rows";

/// Returns a number that each vacuum of the store raises.
pub(super) async fn run(database: &Database, node: NodeId) -> Result<u64> {
    if !database.query(IS_HELD_UP, &[&Id::from(node)]).await?.is_empty() {
        let cause =
            "a backup, restore or verify is under way on another node; try again when it ends";
        return Err(StoreError::Unavailable(cause.to_owned()));
    }
    if database.query(IS_OWNER, &[]).await?.is_empty() {
        let cause = "only the owner of its tables can vacuum it; put that user in THREADLE_STORE";
        return Err(StoreError::Unavailable(cause.to_owned()));
    }
    for sql in ["VACUUM threadle_journal, threadle_inbox", REWRITE] {
        database.query(sql, &[]).await?;
    }
    let rows = database.query(COUNT, &[]).await?;
    count(rows.first().ok_or_else(|| StoreError::damaged("threadle_store is empty"))?, "vacuums")
}
