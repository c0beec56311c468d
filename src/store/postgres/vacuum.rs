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

/// A search index needs each thread's last write. Recent ones stay for the nodes that lag.
const THIN_JOURNAL: &str = "
    DELETE FROM threadle_journal WHERE number IN (
        SELECT number FROM (
            SELECT number, max(number) OVER (PARTITION BY thread) AS last FROM threadle_journal
        ) writes
        WHERE number < last AND number < (SELECT max(number) - 100000 FROM threadle_journal))";

/// Only `FULL` writes new files. A plain vacuum leaves a dead row's bytes until they are reused.
const REWRITE: &str = "VACUUM (FULL) threadle_entries, threadle_threads, threadle_keys, threadle_changes, threadle_lanes";

/// Returns how many vacuums the store has now had.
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
    for sql in [THIN_JOURNAL, "VACUUM threadle_journal, threadle_inbox", REWRITE] {
        database.query(sql, &[]).await?;
    }
    let rows = database
        .query("UPDATE threadle_store SET vacuums = vacuums + 1 RETURNING vacuums", &[])
        .await?;
    count(rows.first().ok_or_else(|| StoreError::damaged("threadle_store is empty"))?, "vacuums")
}
