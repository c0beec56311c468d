//! Bindings, in `threadle_bindings`.

use tokio_postgres::Row;

use super::{
    database::Database,
    sql::{Id, column},
};
use crate::{
    model::ThreadId,
    store::{BindingRow, Result, SessionKey, StoreError},
};

pub(super) async fn get(database: &Database, key: &SessionKey) -> Result<Option<BindingRow>> {
    let sql = "SELECT key, thread, driven, details FROM threadle_bindings WHERE key = $1";
    database.query(sql, &[&key.as_slice()]).await?.first().map(read).transpose()
}

pub(super) async fn list(database: &Database, thread: Option<ThreadId>) -> Result<Vec<BindingRow>> {
    let all = "SELECT key, thread, driven, details FROM threadle_bindings ORDER BY key";
    let own =
        "SELECT key, thread, driven, details FROM threadle_bindings WHERE thread = $1 ORDER BY key";
    let rows = match thread {
        Some(thread) => database.query(own, &[&Id::from(thread)]).await?,
        None => database.query(all, &[]).await?,
    };
    rows.iter().map(read).collect()
}

pub(super) async fn set(database: &Database, row: &BindingRow) -> Result<()> {
    let sql = "INSERT INTO threadle_bindings VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
               SET thread = excluded.thread, driven = excluded.driven, details = excluded.details";
    let (key, thread) = (row.key.as_slice(), Id::from(row.thread));
    database.query(sql, &[&key, &thread, &row.is_driven, &row.details]).await.map(drop)
}

fn read(row: &Row) -> Result<BindingRow> {
    Ok(BindingRow {
        key: column::<&[u8]>(row, "key")?.try_into().map_err(StoreError::damaged)?,
        thread: column::<Id>(row, "thread")?.into(),
        is_driven: column(row, "driven")?,
        details: column(row, "details")?,
    })
}
