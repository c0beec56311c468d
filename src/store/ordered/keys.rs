//! The keys of the ordered layout. Numbers are big-endian, so that keys sort as they do.

use uuid::Uuid;

pub(in crate::store) use crate::store::with_prefix as under;
use crate::{
    model::{Depth, Seq, ThreadId},
    store::{Key, LaneId, ListOrder, ListScope, Position, Result, SessionKey, StoreError},
};

pub(in crate::store) const IDENTITY: &[u8] = b"I";
pub(in crate::store) const JOURNAL: &[u8] = b"J";
pub(in crate::store) const FORMAT: &[u8] = b"V";
pub(super) const INFOS: &[u8] = b"N";
pub(super) const LOOKUPS: &[u8] = b"K";
pub(super) const STATES: &[u8] = b"T";
pub(super) const REDACTIONS: &[u8] = b"R";
pub(super) const SWEEPS: &[u8] = b"S";

/// Depths and sequence numbers take six bytes.
const COUNT: usize = 6;

/// A key under construction.
struct K(Vec<u8>);

impl K {
    fn new(table: u8) -> Self {
        let mut bytes = Vec::with_capacity(64);
        bytes.push(table);
        Self(bytes)
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn id(self, id: ThreadId) -> Self {
        self.bytes(id.as_bytes())
    }

    fn count(self, count: u64) -> Self {
        self.bytes(&count.min((1 << (8 * COUNT)) - 1).to_be_bytes()[8 - COUNT..])
    }

    fn lane(self, lane: LaneId) -> Self {
        self.id(lane.thread).bytes(&lane.number.to_be_bytes())
    }

    fn position(self, position: Position) -> Self {
        self.lane(position.lane).count(position.depth)
    }
}

pub(super) fn state(thread: ThreadId) -> Vec<u8> {
    K(STATES.to_vec()).id(thread).0
}

pub(super) fn info(thread: ThreadId) -> Vec<u8> {
    K(INFOS.to_vec()).id(thread).0
}

pub(super) fn external_id(key: &SessionKey) -> Vec<u8> {
    K::new(b'X').bytes(key).0
}

pub(super) fn listing(scope: &ListScope, order: ListOrder) -> Vec<u8> {
    let key = K::new(if order == ListOrder::Created { b'O' } else { b'U' });
    match scope {
        ListScope::All { archived } | ListScope::Among { archived, .. } => {
            key.bytes(&[b'a', u8::from(*archived)])
        }
        ListScope::Folder { cwd, archived } => key
            .bytes(&[b'd', u8::from(*archived)])
            .bytes(&blake3::hash(cwd.as_bytes()).as_bytes()[..16]),
        ListScope::Tagged { tag, archived } => {
            key.bytes(&[b't', u8::from(*archived)]).bytes(&tag.0)
        }
        ListScope::Children(parent) => key.bytes(b"c").id(*parent),
        ListScope::Family(family) => key.bytes(b"f").id(*family),
    }
    .0
}

/// A thread's row in a listing. Flipping the sign bit makes times before 1970 sort first.
pub(super) fn listed(listing: &[u8], time: i64, thread: ThreadId) -> Vec<u8> {
    K(listing.to_vec()).bytes(&(time ^ i64::MIN).to_be_bytes()).id(thread).0
}

pub(super) fn lanes(thread: ThreadId) -> Vec<u8> {
    K::new(b'L').id(thread).0
}

pub(super) fn lane(lane: LaneId) -> Vec<u8> {
    K::new(b'L').lane(lane).0
}

pub(super) fn holds(lane: LaneId) -> Vec<u8> {
    K::new(b'H').lane(lane).0
}

/// Says that `holder` branches off at `position`.
pub(super) fn hold(position: Position, holder: LaneId) -> Vec<u8> {
    K::new(b'H').position(position).lane(holder).0
}

pub(super) fn entries_of(thread: ThreadId) -> Vec<u8> {
    K::new(b'E').id(thread).0
}

pub(super) fn entries(lane: LaneId) -> Vec<u8> {
    K::new(b'E').lane(lane).0
}

pub(super) fn entry(position: Position) -> Vec<u8> {
    K::new(b'E').position(position).0
}

pub(super) fn lookups_from(family: ThreadId, prefix: [u8; 4]) -> Vec<u8> {
    K::new(b'K').id(family).bytes(&prefix).0
}

pub(super) fn lookups(family: ThreadId, key: Key, scope: Option<Depth>) -> Vec<u8> {
    let prefix = K(LOOKUPS.to_vec()).id(family).bytes(&key.0);
    match scope {
        Some(scope) => prefix.count(scope).0,
        None => prefix.0,
    }
}

pub(super) fn lookup(family: ThreadId, key: Key, scope: Depth, position: Position) -> Vec<u8> {
    K(lookups(family, key, Some(scope))).position(position).0
}

pub(super) fn changes(thread: ThreadId) -> Vec<u8> {
    K::new(b'C').id(thread).0
}

/// The changes of one commit, under the last of their numbers.
pub(super) fn change(thread: ThreadId, seq: Seq) -> Vec<u8> {
    K(changes(thread)).count(seq).0
}

pub(in crate::store) fn journal(commit: u64) -> Vec<u8> {
    K(JOURNAL.to_vec()).count(commit).0
}

pub(super) fn sweep(thread: ThreadId) -> Vec<u8> {
    K(SWEEPS.to_vec()).id(thread).0
}

pub(super) fn redaction(id: Uuid) -> Vec<u8> {
    K(REDACTIONS.to_vec()).bytes(id.as_bytes()).0
}

/// A further chunk of a large value.
pub(super) fn chunk(key: &[u8], number: u16) -> Vec<u8> {
    K::new(b'Z').bytes(key).bytes(&number.to_be_bytes()).0
}

fn tail<const N: usize>(key: &[u8]) -> Result<(&[u8], [u8; N])> {
    let (rest, tail) =
        key.split_last_chunk().ok_or_else(|| StoreError::damaged("a key is cut short"))?;
    Ok((rest, *tail))
}

pub(in crate::store) fn last_count(key: &[u8]) -> Result<u64> {
    Ok(tail::<COUNT>(key)?.1.iter().fold(0, |count, byte| count << 8 | u64::from(*byte)))
}

pub(super) fn last_id(key: &[u8]) -> Result<ThreadId> {
    Ok(ThreadId::from_bytes(tail(key)?.1))
}

pub(super) fn last_lane(key: &[u8]) -> Result<LaneId> {
    let (rest, number) = tail(key)?;
    Ok(LaneId { thread: last_id(rest)?, number: u32::from_be_bytes(number) })
}

pub(super) fn last_position(key: &[u8]) -> Result<Position> {
    Ok(last_lane(tail::<COUNT>(key)?.0)?.at(last_count(key)?))
}

pub(super) fn lookup_family(key: &[u8]) -> Result<ThreadId> {
    last_id(key.get(..LOOKUPS.len() + 16).unwrap_or_default())
}

pub(super) fn listed_time(key: &[u8]) -> Result<i64> {
    Ok(i64::from_be_bytes(tail(tail::<16>(key)?.0)?.1) ^ i64::MIN)
}

/// The depth at which a hold's holder branches off.
pub(super) fn held_depth(key: &[u8]) -> Result<Depth> {
    last_count(tail::<20>(key)?.0)
}
