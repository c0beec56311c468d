//! Commits and deletions, as calls of the functions in `functions.sql`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use deadpool_postgres::Client;
use tokio_postgres::types::ToSql;
use uuid::Uuid;

use super::{
    Postgres,
    database::query,
    failure::Failure,
    journal::kind_name,
    sql::{Id, Param, bigint, column, hash},
    tags,
};
use crate::{
    model::ThreadStartReason,
    model::{Json, Seq, ThreadId},
    store::*,
};

/// A call of a function that writes. Arguments go by name.
struct Call {
    function: &'static str,
    /// Tells this write from every other in the journal.
    token: Id,
    arguments: Vec<(&'static str, Box<dyn ToSql + Send + Sync>)>,
    /// A function to call if the write applies, and the first of the arguments that are its own.
    /// The first function keeps its signature, so that it can tell an older node to upgrade.
    next: Option<(&'static str, usize)>,
}

impl Postgres {
    pub(super) async fn write_commit(&self, commit: Commit) -> Result<()> {
        let Commit { before, after, started, source, lanes, entries, redacted, changes } = commit;
        let is_extension = changes.iter().all(|change| matches!(change, Change::Added { .. }));
        let kind = match &before {
            None => WriteKind::Created(started.unwrap_or(ThreadStartReason::Start)),
            Some(_) if is_extension => WriteKind::Extended,
            Some(_) => WriteKind::Changed,
        };
        let changes = vec![(after.id(), after.state.seq, changes)];
        let call = Call::new("threadle_commit", self.node())
            .with_kind(kind, before.as_ref(), &after)
            .with("_source", source.map(Id::from))
            .with_record(before.as_ref(), &after)
            .with_history(Fragment { family: after.info.family, lanes, entries, changes })
            .with_entries(
                ["_redacted_threads", "_redacted_lanes", "_redacted_depths", "_redacted"],
                redacted,
            );
        let is_in_place = before.is_some_and(|before| before.is_listed_as(&after));
        self.write(if is_in_place { call } else { call.with_tags(&after) }).await
    }

    pub(super) async fn write_fragment(&self, fragment: Fragment) -> Result<()> {
        self.write(Call::new("threadle_restore", self.node()).with_history(fragment)).await
    }

    pub(super) async fn write_deletion(&self, thread: &ThreadRecord) -> Result<()> {
        let call = Call::new("threadle_delete", self.node()).with_kind(
            WriteKind::Deleted,
            Some(thread),
            thread,
        );
        let mut call = call.with("_family", Id::from(thread.info.family));
        if let Some(owner) = thread.info.owner_id() {
            let token = call.token;
            call = call
                .then("threadle_note_owner")
                .with("_token", token)
                .with("_owner", owner.0.to_vec());
        }
        self.write(call).await
    }

    /// Makes a write take effect once, however often the connection breaks under it.
    async fn write(&self, call: Call) -> Result<()> {
        let (sql, params) = (call.sql(), call.params());
        let (was_sent, journal_end) = (AtomicBool::new(false), self.journal.read_up_to());
        let attempt = || async {
            let client = self.database.statements.get().await?;
            let is_repeat = was_sent.swap(true, Ordering::Relaxed);
            let happened = || async {
                Ok::<_, Failure>(is_repeat && call.is_in_journal(&client, journal_end).await?)
            };
            if happened().await? {
                return Ok(true);
            }
            let rows = query(&client, &sql, &params).await?;
            let applied = rows.first().map(|row| column(row, "applied")).transpose()?;
            // The earlier attempt may have been committing, and be what this one conflicts with.
            Ok(applied == Some(true) || happened().await?)
        };
        let outcome = self.database.patiently(attempt).await;
        self.journal.note_write();
        match outcome {
            Ok(true) => Ok(()),
            Ok(false) => Err(StoreError::Conflict),
            Err(StoreError::Unavailable(cause)) if was_sent.into_inner() => {
                Err(StoreError::Unavailable(format!(
                    "{cause}. The write may have been stored; a retry with the same ids is safe"
                )))
            }
            Err(error) => Err(error),
        }
    }
}

impl Call {
    fn new(function: &'static str, node: NodeId) -> Self {
        let token = Id(Uuid::new_v4());
        Self { function, token, arguments: Vec::new(), next: None }
            .with("_token", token)
            .with("_node", Id::from(node))
    }

    fn with(mut self, name: &'static str, value: impl ToSql + Send + Sync + 'static) -> Self {
        self.arguments.push((name, Box::new(value)));
        self
    }

    fn then(self, function: &'static str) -> Self {
        Self { next: Some((function, self.arguments.len())), ..self }
    }

    fn with_column<R, T>(self, name: &'static str, rows: &[R], cell: impl Fn(&R) -> T) -> Self
    where
        T: ToSql + Send + Sync + 'static,
    {
        self.with(name, rows.iter().map(cell).collect::<Vec<_>>())
    }

    /// The write's condition, and its line in the journal.
    fn with_kind(
        self,
        kind: WriteKind,
        before: Option<&ThreadRecord>,
        thread: &ThreadRecord,
    ) -> Self {
        self.with("_deed", kind_name(kind))
            .with("_thread", Id::from(thread.id()))
            .with(
                "_forked_from",
                thread.info.forked_from.as_ref().map(|origin| Id::from(origin.thread)),
            )
            .with("_state_before", before.map(|before| encode(&before.state)))
            .with("_seq_before", bigint(before.map_or(0, |before| before.state.seq)))
            .with("_seq", bigint(thread.state.seq + u64::from(kind == WriteKind::Deleted)))
    }

    fn with_record(self, before: Option<&ThreadRecord>, after: &ThreadRecord) -> Self {
        let ThreadRecord { info, state } = after;
        let info_is_new = before.is_none_or(|before| !Arc::ptr_eq(&before.info, info));
        self.with("_parent", info.parent.map(Id::from))
            .with("_created_at_ms", info.created_at_ms)
            .with("_updated_at_ms", state.updated_at_ms)
            .with("_archived", info.archived)
            .with("_cwd_hash", hash(&info.cwd))
            .with("_external_id_hash", info.session_key().map(Vec::from))
            .with("_state", encode(state))
            .with("_info", info_is_new.then(|| Json::of(info).as_str().as_bytes().to_vec()))
    }

    fn with_tags(self, thread: &ThreadRecord) -> Self {
        self.then("threadle_tag")
            .with("_thread", Id::from(thread.id()))
            .with("_tags", tags::numbers(thread))
            .with("_archived", thread.info.archived)
            .with("_created_at_ms", thread.info.created_at_ms)
            .with("_updated_slot", update_slot(thread.state.updated_at_ms))
    }

    fn with_history(self, Fragment { family, lanes, entries, changes }: Fragment) -> Self {
        self.with("_family", Id::from(family))
            .with_lanes(&lanes)
            .with_keys(&entries)
            .with_entries(["_entry_threads", "_entry_lanes", "_entry_depths", "_entries"], entries)
            .with_changes(&changes)
    }

    fn with_changes(self, runs: &[(ThreadId, Seq, Vec<Change>)]) -> Self {
        let changes: Vec<_> = runs
            .iter()
            .flat_map(|(thread, last, run)| {
                (1..=*last)
                    .rev()
                    .zip(run.iter().rev())
                    .map(move |(seq, change)| (*thread, seq, change))
            })
            .collect();
        self.with_column("_change_threads", &changes, |(thread, ..)| Id::from(*thread))
            .with_column("_seqs", &changes, |(_, seq, _)| bigint(*seq))
            .with_column("_changes", &changes, |(.., change)| encode(change))
    }

    fn with_lanes(self, lanes: &[(LaneId, Lane)]) -> Self {
        self.with_column("_lane_threads", lanes, |(id, _)| Id::from(id.thread))
            .with_column("_lanes", lanes, |(id, _)| bigint(id.number))
            .with_column("_places", lanes, |(_, lane)| encode(lane))
            .with_column("_parent_threads", lanes, |(_, lane)| {
                lane.parent.map(|at| Id::from(at.lane.thread))
            })
            .with_column("_parent_lanes", lanes, |(_, lane)| {
                lane.parent.map(|at| bigint(at.lane.number))
            })
            .with_column("_parent_depths", lanes, |(_, lane)| {
                lane.parent.map(|at| bigint(at.depth))
            })
    }

    fn with_entries(self, names: [&'static str; 4], rows: Vec<(Position, Entry)>) -> Self {
        let [threads, lanes, depths, entries] = names;
        self.with_column(threads, &rows, |(at, _)| Id::from(at.lane.thread))
            .with_column(lanes, &rows, |(at, _)| bigint(at.lane.number))
            .with_column(depths, &rows, |(at, _)| bigint(at.depth))
            .with_column(entries, &rows, |(_, entry)| entry.encode())
    }

    /// A key names its entry by that entry's place in the call, counted from 1.
    fn with_keys(self, entries: &[(Position, Entry)]) -> Self {
        let keys: Vec<_> = (1_i64..)
            .zip(entries)
            .flat_map(|(place, (_, entry))| {
                entry.keys().into_iter().map(move |(key, scope)| (place, key, scope))
            })
            .collect();
        self.with_column("_key_entries", &keys, |(place, ..)| *place)
            .with_column("_keys", &keys, |(_, key, _)| key.0.to_vec())
            .with_column("_scopes", &keys, |(.., scope)| bigint(*scope))
    }

    fn sql(&self) -> String {
        let arguments: Vec<_> = (1..)
            .zip(&self.arguments)
            .map(|(number, (name, _))| format!("{name} => ${number}"))
            .collect();
        let call =
            |function: &str, arguments: &[String]| format!("{function}({})", arguments.join(", "));
        let Some((next, first)) = self.next else {
            return format!("SELECT {} AS applied", call(self.function, &arguments));
        };
        let (write, next) =
            (call(self.function, &arguments[..first]), call(next, &arguments[first..]));
        format!("SELECT CASE WHEN {write} THEN {next} ELSE false END AS applied")
    }

    fn params(&self) -> Vec<Param<'_>> {
        self.arguments.iter().map(|(_, value)| value.as_ref() as Param<'_>).collect()
    }

    async fn is_in_journal(&self, client: &Client, after: u64) -> Result<bool, Failure> {
        let sql = "SELECT FROM threadle_inbox WHERE token = $1
                   UNION ALL SELECT FROM threadle_journal WHERE number > $2 AND token = $1";
        Ok(!query(client, sql, &[&self.token, &bigint(after)]).await?.is_empty())
    }
}
