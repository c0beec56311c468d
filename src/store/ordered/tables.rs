//! The rows of each [`Table`], under its letter.

use super::{Batch, Guard, Snapshot, chunks};
use crate::store::*;

fn key_in(table: Table, key: &[u8]) -> Vec<u8> {
    [&[table.letter()], key].concat()
}

pub(super) fn read(stored: &dyn Snapshot, table: Table, select: &Select) -> Result<Vec<TableRow>> {
    let whole = |row: Result<TableRow>| {
        let (key, first) = row?;
        Ok((key[1..].to_vec(), chunks::join(stored, &key, &first)?))
    };
    match select {
        Select::Range(range, _) if range.is_empty() => Ok(Vec::new()),
        Select::Range(range, limit) => {
            let range = key_in(table, &range.start)..key_in(table, &range.end);
            stored.scan(range, Direction::Forward).take(*limit).map(whole).collect()
        }
        Select::Keys(keys) => {
            let get = |key: Vec<u8>| Ok(stored.get(&key)?.map(|first| (key, first)));
            keys.iter().filter_map(|key| get(key_in(table, key)).transpose()).map(whole).collect()
        }
    }
}

pub(super) fn write(stored: &dyn Snapshot, table: Table, write: TableWrite) -> Result<Batch> {
    let TableWrite { expected: (key, value), rows } = write;
    // A token must be revoked on a full disk too.
    let frees_space = rows.iter().all(|(_, value)| value.is_none());
    let mut batch = Batch { frees_space, ..Batch::default() };
    let guard = value.map_or(Guard::Absent, |value| Guard::Equals(chunks::only_row(&value)));
    batch.guards.push((key_in(table, &key), guard));
    for (key, value) in rows {
        chunks::remove(&mut batch, stored, key_in(table, &key))?;
        if let Some(value) = value {
            chunks::insert(&mut batch, key_in(table, &key), &value)?;
        }
    }
    Ok(batch)
}
