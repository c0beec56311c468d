//! The rows of each [`Table`], in `threadle_rows` under its letter.

use bytes::Bytes;
use tokio_postgres::Row;

use super::{
    database::Database,
    sql::{bigint, column},
};
use crate::store::{Result, Select, StoreError, Table, TableRow, TableWrite};

fn key_in(table: Table, key: &[u8]) -> Vec<u8> {
    [&[table.letter()], key].concat()
}

pub(super) async fn read(
    database: &Database,
    table: Table,
    select: Select,
) -> Result<Vec<TableRow>> {
    let rows = match select {
        Select::Range(range, limit) => {
            let sql = "SELECT substr(key, 2) AS rest, value FROM threadle_rows
                       WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
            let (start, end) = (key_in(table, &range.start), key_in(table, &range.end));
            database.query(sql, &[&start, &end, &bigint(limit)]).await?
        }
        Select::Keys(keys) => {
            let sql =
                "SELECT substr(key, 2) AS rest, value FROM threadle_rows WHERE key = ANY ($1)";
            let keys: Vec<_> = keys.iter().map(|key| key_in(table, key)).collect();
            database.query(sql, &[&keys]).await?
        }
    };
    let read =
        |row: &Row| Ok((column(row, "rest")?, Bytes::copy_from_slice(column(row, "value")?)));
    rows.iter().map(read).collect()
}

pub(super) async fn write(database: &Database, table: Table, write: TableWrite) -> Result<()> {
    let TableWrite { expected: (key, value), rows } = write;
    let (keys, values): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|(key, value)| (key_in(table, &key), value)).unzip();
    let sql = "SELECT WHERE threadle_write_rows($1, $2, $3, $4)";
    let written =
        database.query(sql, &[&key_in(table, &key), &value.as_deref(), &keys, &values]).await?;
    if written.is_empty() { Err(StoreError::Conflict) } else { Ok(()) }
}
