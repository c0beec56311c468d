//! Bindings, by their session's key, with an index by thread.

use bytes::Bytes;

use super::{Batch, Snapshot, chunks, keys};
use crate::{model::ThreadId, store::*};

const ROWS: &[u8] = b"B";
/// Each value is the session's key.
const BY_THREAD: &[u8] = b"A";

fn row_key(key: &[u8]) -> Vec<u8> {
    [ROWS, key].concat()
}

fn index_key(thread: ThreadId, key: &[u8]) -> Vec<u8> {
    [BY_THREAD, thread.as_bytes(), key].concat()
}

fn join(stored: &dyn Snapshot, key: &[u8], first: &Bytes) -> Result<BindingRow> {
    decode(&chunks::join(stored, key, first)?)
}

pub(super) fn get(stored: &dyn Snapshot, key: &[u8]) -> Result<Option<BindingRow>> {
    let key = row_key(key);
    stored.get(&key)?.map(|first| join(stored, &key, &first)).transpose()
}

pub(super) fn list(stored: &dyn Snapshot, thread: Option<ThreadId>) -> Result<Vec<BindingRow>> {
    let Some(thread) = thread else {
        let rows = stored.scan(keys::under(ROWS), Direction::Forward);
        return rows.map(|row| row.and_then(|(key, first)| join(stored, &key, &first))).collect();
    };
    let mut found = Vec::new();
    for indexed in stored.scan(keys::under(&index_key(thread, &[])), Direction::Forward) {
        // Of two threads that bind one session at once, the loser's index row stays.
        found.extend(get(stored, &indexed?.1)?.filter(|row| row.thread == thread));
    }
    Ok(found)
}

pub(super) fn set(stored: &dyn Snapshot, row: &BindingRow) -> Result<Batch> {
    // A deletion writes the rows with no details, and must work on a full disk.
    let mut batch = Batch { frees_space: row.details.is_none(), ..Batch::default() };
    if let Some(old) = get(stored, &row.key)? {
        chunks::remove(&mut batch, stored, row_key(&row.key))?;
        batch.remove(index_key(old.thread, &row.key));
    }
    chunks::insert(&mut batch, row_key(&row.key), &encode(row))?;
    batch.insert(index_key(row.thread, &row.key), row.key.to_vec());
    Ok(batch)
}
