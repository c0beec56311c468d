//! Making a sound store from the rows of a damaged one.
//!
//! Every thread is read and written again, so its indexes are made anew. An entry that cannot be
//! read gets a stand-in at its depth, which keeps the entries after it where they are.

mod family;
mod lanes;

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bytes::Bytes;

use self::family::Family;
use super::{Batch, Snapshot, keys, read};
use crate::{
    model::{ThreadId, now_ms},
    store::{Direction, Result, Salvaged, ThreadInfo},
};

/// The tables that are made anew, or that a new store has of its own. Any other is copied.
const REBUILT: &[u8] = b"CEGHIJKLNOSTUVXZ";
/// Those in which a row too many is damage.
const LISTINGS: &[u8] = b"OUX";
/// Those in which a row too few is damage.
const INDEXES: &[u8] = b"HKLOUX";

/// Gives `write` the batches of a store that holds all that can be read of `from`.
pub(in crate::store) fn salvage(
    from: &dyn Snapshot,
    write: &mut dyn FnMut(Batch) -> Result<()>,
) -> Result<Salvaged> {
    let (source, mut salvaged) =
        (ReadableRows { from, has_gaps: Cell::new(false) }, Salvaged::default());
    let (mut listed, mut has_wrong_index) = (0, false);
    let mut write = |batch: Batch| {
        for (key, value) in batch.writes.iter().filter(|(key, _)| INDEXES.contains(&key[0])) {
            listed += usize::from(LISTINGS.contains(&key[0]));
            has_wrong_index = has_wrong_index || from.get(key).as_ref() != Ok(value);
        }
        write(batch)
    };
    for (family, threads) in source.families()? {
        Family::new(&source, family, &mut write).rebuild(threads, &mut salvaged)?;
    }
    for table in (0..u8::MAX).filter(|table| !REBUILT.contains(table)) {
        for row in source.rows(&[table]).chain(source.rows(&[b'Z', table])) {
            write(Batch { writes: vec![(row.0, Some(row.1))], ..Batch::default() })?;
        }
    }
    let stored: usize = LISTINGS.iter().map(|table| source.rows(&[*table]).count()).sum();
    salvaged.has_wrong_index = has_wrong_index || stored != listed;
    salvaged.has_unreadable_pages = source.has_gaps.get();
    Ok(salvaged)
}

/// Rows, any of which may be missing or unreadable.
struct ReadableRows<'a> {
    from: &'a dyn Snapshot,
    has_gaps: Cell<bool>,
}

/// A thread's metadata, and whether it is the stored one.
struct Info {
    info: Arc<ThreadInfo>,
    is_lost: bool,
}

impl ReadableRows<'_> {
    /// The rows under a prefix. Those behind a page that cannot be read come from the other end.
    fn rows(&self, prefix: &[u8]) -> impl Iterator<Item = (Vec<u8>, Bytes)> + use<'_> {
        let mut range = keys::under(prefix);
        let (mut rows, mut is_backward) =
            (self.from.scan(range.clone(), Direction::Forward), false);
        std::iter::from_fn(move || {
            loop {
                match rows.next()? {
                    Ok((key, value)) => {
                        range.start = [&key[..], &[0]].concat();
                        return Some((key, value));
                    }
                    Err(_) if is_backward => return None,
                    Err(_) => {
                        self.has_gaps.set(true);
                        (rows, is_backward) =
                            (self.from.scan(range.clone(), Direction::Backward), true);
                    }
                }
            }
        })
    }

    /// The living threads, by family.
    fn families(&self) -> Result<BTreeMap<ThreadId, Vec<Info>>> {
        let rows = self.rows(keys::STATES).chain(self.rows(keys::INFOS));
        // A change to a page whose prefix is lost has a key of the wrong length.
        let rows = rows.filter(|(key, _)| key.len() == keys::state(ThreadId::default()).len());
        let ids = rows.map(|(key, _)| keys::last_id(&key)).collect::<Result<BTreeSet<_>>>()?;
        let (mut families, mut unknown) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for id in ids {
            match read::info(self.from, id) {
                Ok(info) => {
                    families.entry(info.family).or_default().push(Info { info, is_lost: false });
                }
                Err(_) => drop(unknown.insert(id, id)),
            }
        }
        // Only the look-ups still say which family such a thread is of.
        if !unknown.is_empty() {
            for (key, _) in self.rows(keys::LOOKUPS) {
                if let Ok(position) = keys::last_position(&key)
                    && let Some(family) = unknown.get_mut(&position.lane.thread)
                {
                    *family = keys::lookup_family(&key)?;
                }
            }
        }
        for (id, family) in unknown {
            let state = read::state(self.from, id).ok().flatten();
            let created_at_ms = state.map_or_else(now_ms, |state| state.updated_at_ms);
            let cwd = "/".to_owned();
            let info = ThreadInfo { id, family, created_at_ms, cwd, ..ThreadInfo::default() };
            families.entry(family).or_default().push(Info { info: Arc::new(info), is_lost: true });
        }
        Ok(families)
    }
}
