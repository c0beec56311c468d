//! Values of any size, kept in rows of at most [`ROW_BYTES`].
//!
//! The first row starts with the number of further rows.

use bytes::Bytes;

use super::{Batch, ROW_BYTES, Snapshot, keys};
use crate::store::{Result, StoreError};

const CHUNK: usize = ROW_BYTES - 2;

pub(super) fn insert(batch: &mut Batch, key: Vec<u8>, value: &[u8]) -> Result<()> {
    let (first, rest) = value.split_at(value.len().min(CHUNK));
    let further = u16::try_from(rest.len().div_ceil(CHUNK))
        .map_err(|_| StoreError::Unavailable("a value is larger than 250 MiB".to_owned()))?;
    for (number, chunk) in (0..further).zip(rest.chunks(CHUNK)) {
        batch.insert(keys::chunk(&key, number), chunk.to_vec());
    }
    batch.insert(key, [&further.to_be_bytes(), first].concat());
    Ok(())
}

/// The row of a value that needs no more than one.
pub(super) fn only_row(value: &[u8]) -> Vec<u8> {
    [&[0, 0], value].concat()
}

/// Returns whether there was a value to remove.
pub(super) fn remove(batch: &mut Batch, stored: &dyn Snapshot, key: Vec<u8>) -> Result<bool> {
    let Some(first) = stored.get(&key)? else { return Ok(false) };
    for number in 0..further(&first)? {
        batch.remove(keys::chunk(&key, number));
    }
    batch.remove(key);
    Ok(true)
}

/// The whole value whose first row is `first`.
pub(super) fn join(stored: &dyn Snapshot, key: &[u8], first: &Bytes) -> Result<Bytes> {
    let further = further(first)?;
    if further == 0 {
        return Ok(first.slice(2..));
    }
    let mut value = Vec::with_capacity((usize::from(further) + 1) * CHUNK);
    value.extend_from_slice(&first[2..]);
    for number in 0..further {
        let chunk = stored.get(&keys::chunk(key, number))?;
        value.extend_from_slice(
            &chunk.ok_or_else(|| StoreError::damaged("a chunk of a value is missing"))?,
        );
    }
    Ok(value.into())
}

fn further(first: &[u8]) -> Result<u16> {
    let count = first.first_chunk().ok_or_else(|| StoreError::damaged("a value is cut short"))?;
    Ok(u16::from_be_bytes(*count))
}
