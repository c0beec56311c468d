//! Reads of threads and their history. Each is one statement on one index.

use bytes::Bytes;
use tokio_postgres::Row;

use super::{
    database::Database,
    sql::{Id, Param, bigint, column, count, hash},
};
use crate::{
    model::{Depth, Seq, ThreadId},
    store::*,
};

pub(super) const THREAD: &str = "SELECT state, info FROM threadle_threads WHERE id = $1";

impl Database {
    pub async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>> {
        self.query(THREAD, &[&Id::from(id)]).await?.first().map(record).transpose()
    }

    pub async fn threads(&self, ids: &[ThreadId]) -> Result<Vec<ThreadRecord>> {
        let sql = "SELECT state, info FROM threadle_threads WHERE id = ANY ($1)";
        let ids: Vec<_> = ids.iter().copied().map(Id::from).collect();
        self.query(sql, &[&ids]).await?.iter().map(record).collect()
    }

    pub async fn thread_by_key(&self, key: &SessionKey) -> Result<Option<ThreadRecord>> {
        let sql = "SELECT state, info FROM threadle_threads WHERE external_id_hash = $1";
        self.query(sql, &[&key.as_slice()]).await?.first().map(record).transpose()
    }

    pub async fn list(&self, query: &ListQuery) -> Result<Vec<ThreadRecord>> {
        let time = match query.order {
            ListOrder::Created => "created_at_ms",
            ListOrder::Updated => "updated_at_ms",
        };
        let (beyond, start) = match query.direction {
            Direction::Forward => (">", i64::MIN),
            Direction::Backward => ("<", i64::MAX),
        };
        let (after, after_id) = query.after.unwrap_or((start, ThreadId::default()));
        let (after_id, limit) = (Id::from(after_id), bigint(query.limit));
        let (scope, scope_params): (_, &[Param<'_>]) = match &query.scope {
            ListScope::All { archived } => ("archived = $4", &[archived]),
            ListScope::Folder { cwd, archived } => {
                ("archived = $4 AND cwd_hash = $5", &[archived, &hash(cwd)])
            }
            &ListScope::Tagged { tag, archived } => {
                return super::tags::list(self, tag, archived, query).await;
            }
            ListScope::Among { threads, archived } => (
                "archived = $4 AND id IN (SELECT unnest($5::uuid[]))",
                &[archived, &threads.iter().copied().map(Id::from).collect::<Vec<_>>()],
            ),
            ListScope::Children(parent) => ("parent = $4", &[&Id::from(*parent)]),
            ListScope::Family(family) => ("family = $4", &[&Id::from(*family)]),
        };
        let order = sql_order(query.direction);
        let sql = format!(
            "SELECT state, info FROM threadle_threads WHERE {scope} AND ({time}, id) {beyond} ($1, $2)
             ORDER BY {time} {order}, id {order} LIMIT $3"
        );
        let params = [&[&after as Param<'_>, &after_id, &limit], scope_params].concat();
        self.query(&sql, &params).await?.iter().map(record).collect()
    }

    pub async fn lane(&self, id: LaneId) -> Result<Option<Lane>> {
        let sql = "SELECT place FROM threadle_lanes WHERE thread = $1 AND lane = $2";
        let rows = self.query(sql, &[&Id::from(id.thread), &bigint(id.number)]).await?;
        rows.first().map(|row| decode(column(row, "place")?)).transpose()
    }

    pub async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
        let sql = "
            SELECT lane, place, coalesce(
                (SELECT max(depth) FROM threadle_entries e WHERE e.thread = l.thread AND e.lane = l.lane),
                parent_depth, 0) AS depth
            FROM threadle_lanes l WHERE thread = $1 ORDER BY lane";
        let lane = |row: &Row| {
            let id = LaneId { thread, number: count(row, "lane")? };
            Ok((id, decode(column(row, "place")?)?, count(row, "depth")?))
        };
        self.query(sql, &[&Id::from(thread)]).await?.iter().map(lane).collect()
    }

    pub async fn entries(
        &self,
        Segment { lane, first, last }: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>> {
        // `octet_length` reads no body, so those past the bound cost nothing.
        let order = sql_order(direction);
        let sql = format!(
            "SELECT depth, entry FROM (
                SELECT depth, entry, sum(octet_length(entry))
                    OVER (ORDER BY depth {order} ROWS UNBOUNDED PRECEDING) AS bytes
                FROM threadle_entries WHERE thread = $1 AND lane = $2 AND depth BETWEEN $3 AND $4
                ORDER BY depth {order} LIMIT $5
             ) page WHERE bytes - octet_length(entry) < {SCAN_BYTES} ORDER BY depth {order}"
        );
        let params: [Param<'_>; 5] = [
            &Id::from(lane.thread),
            &bigint(lane.number),
            &bigint(first),
            &bigint(last),
            &bigint(limit),
        ];
        let entry = |row: &Row| {
            let stored = Bytes::copy_from_slice(column(row, "entry")?);
            Ok((count(row, "depth")?, Entry::decode(&stored)?))
        };
        self.query(&sql, &params).await?.iter().map(entry).collect()
    }

    pub async fn find(
        &self,
        family: ThreadId,
        key: Key,
        scope: Option<Depth>,
    ) -> Result<Vec<Position>> {
        let sql = "SELECT thread, lane, depth FROM threadle_keys
                   WHERE family = $1 AND key = $2 AND scope BETWEEN $3 AND $4
                   ORDER BY scope, thread, lane, depth";
        let (least, most) = (scope.map_or(0, bigint), scope.map_or(i64::MAX, bigint));
        let params: [Param<'_>; 4] = [&Id::from(family), &key.0.as_slice(), &least, &most];
        self.query(sql, &params).await?.iter().map(position).collect()
    }

    pub async fn find_by_prefix(&self, family: ThreadId, prefix: [u8; 4]) -> Result<Vec<Position>> {
        let sql = "SELECT thread, lane, depth FROM threadle_keys
                   WHERE family = $1 AND key BETWEEN $2 AND $3";
        let last = [&prefix[..], &[u8::MAX; size_of::<Key>()]].concat();
        let params: [Param<'_>; 3] = [&Id::from(family), &prefix.as_slice(), &last];
        self.query(sql, &params).await?.iter().map(position).collect()
    }

    pub async fn changes(
        &self,
        thread: ThreadId,
        after: Seq,
        limit: usize,
    ) -> Result<Vec<(Seq, Change)>> {
        let sql = "SELECT seq, change FROM threadle_changes WHERE thread = $1 AND seq > $2 ORDER BY seq LIMIT $3";
        let rows = self.query(sql, &[&Id::from(thread), &bigint(after), &bigint(limit)]).await?;
        rows.iter().map(|row| Ok((count(row, "seq")?, decode(column(row, "change")?)?))).collect()
    }
}

pub(super) fn record(row: &Row) -> Result<ThreadRecord> {
    let info = serde_json::from_slice(column(row, "info")?).map_err(StoreError::damaged)?;
    Ok(ThreadRecord { info, state: decode(column(row, "state")?)? })
}

pub(super) fn sql_order(direction: Direction) -> &'static str {
    match direction {
        Direction::Forward => "ASC",
        Direction::Backward => "DESC",
    }
}

fn position(row: &Row) -> Result<Position> {
    let lane = LaneId { thread: column::<Id>(row, "thread")?.into(), number: count(row, "lane")? };
    Ok(lane.at(count(row, "depth")?))
}
