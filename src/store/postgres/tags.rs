//! The listings by tag, in `threadle_tags`.

use deadpool_postgres::Transaction;

use super::{
    database::Database,
    failure::Failure,
    read::{record, sql_order},
    sql::{Id, Param, bigint},
};
use crate::{model::ThreadId, store::*};

const MIGRATION_BATCH: i64 = 1000;

/// A thread's tags, as they are stored.
pub(super) fn numbers(thread: &ThreadRecord) -> Vec<i64> {
    thread.tags().into_iter().map(number).collect()
}

fn number(tag: Tag) -> i64 {
    i64::from_be_bytes(tag.0)
}

pub(super) async fn list(
    database: &Database,
    tag: Tag,
    archived: bool,
    query: &ListQuery,
) -> Result<Vec<ThreadRecord>> {
    let (beyond, start) = match query.direction {
        Direction::Forward => (">", i64::MIN),
        Direction::Backward => ("<", i64::MAX),
    };
    let (after, after_id) = query.after.unwrap_or((start, ThreadId::default()));
    let (slot, time, after_slot) = match query.order {
        ListOrder::Created => ("created_at_ms", "created_at_ms", after),
        ListOrder::Updated => ("updated_slot", "updated_at_ms", update_slot(after)),
    };
    // `OFFSET 0` keeps the planner to one look-up for each tag row, in the order of their index.
    let order = sql_order(query.direction);
    let sql = format!(
        "SELECT state, info FROM threadle_tags g,
             LATERAL (SELECT * FROM threadle_threads WHERE id = g.thread OFFSET 0) t
         WHERE g.tag = $1 AND g.archived = $2 AND g.{slot} {beyond}= $3
             AND (t.{time}, t.id) {beyond} ($4, $5)
         ORDER BY g.{slot} {order}, t.{time} {order}, t.id {order} LIMIT $6"
    );
    let params: [Param<'_>; 6] =
        [&number(tag), &archived, &after_slot, &after, &Id::from(after_id), &bigint(query.limit)];
    database.query(&sql, &params).await?.iter().map(record).collect()
}

/// Tags the next threads of a store of format 2, and gives how many are left. Every thread has a
/// tag, so the last one with any shows how far this has got.
pub(super) async fn migrate(setup: &Transaction<'_>) -> Result<i64, Failure> {
    const UNTAGGED: &str = "FROM threadle_threads WHERE id > coalesce(
        (SELECT thread FROM threadle_tags ORDER BY thread DESC LIMIT 1),
        '00000000-0000-0000-0000-000000000000')";
    let next = format!("SELECT state, info {UNTAGGED} ORDER BY id LIMIT {MIGRATION_BATCH}");
    let (mut threads, mut tags, mut slots) = (Vec::new(), Vec::new(), Vec::new());
    for row in setup.query(&next, &[]).await? {
        let thread = record(&row)?;
        for tag in numbers(&thread) {
            threads.push(Id::from(thread.id()));
            tags.push(tag);
            slots.push(update_slot(thread.state.updated_at_ms));
        }
    }
    let insert = "
        INSERT INTO threadle_tags SELECT id, tag, archived, created_at_ms, slot
        FROM unnest($1::uuid[], $2::bigint[], $3::bigint[]) AS tags (id, tag, slot)
        JOIN threadle_threads USING (id)";
    setup.execute(insert, &[&threads, &tags, &slots]).await?;
    Ok(setup.query_one(&format!("SELECT count(*) {UNTAGGED}"), &[]).await?.try_get(0)?)
}
