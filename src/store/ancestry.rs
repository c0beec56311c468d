//! Walking a path of entries, and staging additions to it.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ops::RangeInclusive,
    sync::Arc,
};

use parking_lot::Mutex;

use super::{
    Direction, Entry, EntryKind, Key, Lane, LaneId, Position, Receipt, Result, Segment, Store,
    StoreError,
};
use crate::model::{Depth, ThreadId};

/// The entries from a family's root to a head. Entries never change, so an ancestry is a snapshot.
#[derive(Clone)]
pub(crate) struct Ancestry {
    store: Arc<dyn Store>,
    family: ThreadId,
    head: Position,
    known_lanes: Arc<Mutex<HashMap<LaneId, Lane>>>,
    staged: Arc<Staged>,
}

/// What has been added to an ancestry and is not yet committed. The ancestry reads it as if it were.
#[derive(Clone, Default)]
pub(crate) struct Staged {
    pub lanes: BTreeMap<LaneId, Lane>,
    pub entries: BTreeMap<Position, Entry>,
    /// Stored entries with new bodies.
    pub rewritten: BTreeMap<Position, Entry>,
    keys: HashMap<Key, Vec<(Depth, Position)>>,
}

impl Ancestry {
    pub fn new(store: Arc<dyn Store>, family: ThreadId, head: Position) -> Self {
        Self { store, family, head, known_lanes: Arc::default(), staged: Arc::default() }
    }

    /// The ancestry to another entry of the family.
    pub fn at(&self, head: Position) -> Self {
        Self { head, ..self.clone() }
    }

    pub fn head(&self) -> Position {
        self.head
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    pub async fn lane(&self, id: LaneId) -> Result<Lane> {
        let known = self
            .staged
            .lanes
            .get(&id)
            .copied()
            .or_else(|| self.known_lanes.lock().get(&id).copied());
        if let Some(lane) = known {
            return Ok(lane);
        }
        let missing = || {
            StoreError::damaged(format!("lane {} of thread {} is missing", id.number, id.thread))
        };
        let lane = self.store.lane(id).await?.ok_or_else(missing)?;
        self.known_lanes.lock().insert(id, lane);
        Ok(lane)
    }

    /// A thread's lanes as [`Store::lanes`] gives them, with what is staged.
    pub async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
        let mut lanes = self.store.lanes(thread).await?;
        lanes.extend(self.staged.lanes.iter().map(|(id, lane)| (*id, *lane, lane.first() - 1)));
        for (id, _, last) in &mut lanes {
            let staged = self.staged.entries.range(id.at(0)..=id.at(Depth::MAX)).next_back();
            *last = staged.map_or(*last, |(position, _)| position.depth);
        }
        Ok(lanes)
    }

    /// The stretch of the path that holds `depth`, found in a logarithmic number of reads.
    async fn segment(&self, depth: Depth) -> Result<Segment> {
        let (mut id, mut last) = (self.head.lane, self.head.depth);
        loop {
            let lane = self.lane(id).await?;
            match (lane.parent, lane.jump) {
                (_, Some(jump)) if jump.first > depth.max(1) => id = jump.lane,
                (Some(parent), _) if parent.depth >= depth => {
                    (id, last) = (parent.lane, parent.depth)
                }
                _ => return Ok(Segment { lane: id, first: lane.first(), last }),
            }
        }
    }

    /// The whole path, newest stretch first.
    pub async fn segments(&self) -> Result<Vec<Segment>> {
        let mut segments = Vec::new();
        let mut next = Some(self.head);
        while let Some(end) = next {
            let lane = self.lane(end.lane).await?;
            segments.push(Segment { lane: end.lane, first: lane.first(), last: end.depth });
            next = lane.parent;
        }
        Ok(segments)
    }

    pub async fn position(&self, depth: Depth) -> Result<Position> {
        Ok(self.segment(depth).await?.lane.at(depth))
    }

    pub async fn contains(&self, position: Position) -> Result<bool> {
        Ok(position.depth <= self.head.depth && self.position(position.depth).await? == position)
    }

    pub async fn entry(&self, depth: Depth) -> Result<Entry> {
        let Position { lane, depth } = self.position(depth).await?;
        let mut found =
            self.read(Segment { lane, first: depth, last: depth }, Direction::Forward, 1).await?;
        found.pop().map(|(_, entry)| entry).ok_or_else(|| missing(lane.at(depth)))
    }

    /// Reads the entries at `depths` one by one. Depths off the path are left out.
    pub fn scan(&self, depths: RangeInclusive<Depth>, direction: Direction) -> Scan<'_> {
        let (first, last) = ((*depths.start()).max(1), (*depths.end()).min(self.head.depth));
        Scan { ancestry: self, first, last, direction, batch: 8, ready: VecDeque::new() }
    }

    /// Where the family's entries with this key are, on any branch.
    pub async fn find_anywhere(&self, key: Key, scope: Option<Depth>) -> Result<Vec<Position>> {
        let mut found = self.store.find(self.family, key, scope).await?;
        let staged = self.staged.keys.get(&key).into_iter().flatten();
        found.extend(
            staged.filter(|(its, _)| scope.is_none_or(|scope| scope == *its)).map(|(_, at)| *at),
        );
        Ok(found)
    }

    /// The depths of the path's entries with this key, in order.
    pub async fn find(&self, key: Key, scope: Option<Depth>) -> Result<Vec<Depth>> {
        let mut depths = Vec::new();
        for position in self.find_anywhere(key, scope).await? {
            if self.contains(position).await? {
                depths.push(position.depth);
            }
        }
        depths.sort_unstable();
        depths.dedup();
        Ok(depths)
    }

    /// Reads the last `count` entries in one call, if the head ends its lane and many of them will be
    /// wanted. They are kept, and miss any redaction, until [`take_staged`](Self::take_staged).
    pub async fn read_ahead(&mut self, count: usize) -> Result<()> {
        const MOST: usize = 64;
        let Position { lane, depth } = self.head;
        let segment = Segment { lane, first: 1, last: depth };
        let entries = self.store.entries(segment, Direction::Backward, count.min(MOST)).await?;
        let entries = entries.into_iter().map(|(depth, entry)| (lane.at(depth), entry));
        Arc::make_mut(&mut self.staged).entries.extend(entries);
        Ok(())
    }

    /// Stages a lane that branches off at the head. A head at depth 0 makes it a root.
    pub async fn stage_lane(&mut self, id: LaneId) -> Result<()> {
        let mut lane = Lane::default();
        if self.head.depth > 0 {
            let above = self.lane(self.head.lane).await?;
            let near = match above.jump {
                Some(near) => Some(self.lane(near.lane).await?),
                None => None,
            };
            lane = Lane::child(self.head, above, near);
        }
        Arc::make_mut(&mut self.staged).lanes.insert(id, lane);
        Ok(())
    }

    /// Stages an entry after the head, in a lane that ends or branches off there.
    pub fn stage_entry(&mut self, lane: LaneId, entry: Entry) {
        self.head = lane.at(self.head.depth + 1);
        let staged = Arc::make_mut(&mut self.staged);
        for (key, scope) in entry.keys() {
            staged.keys.entry(key).or_default().push((scope, self.head));
        }
        staged.entries.insert(self.head, entry);
    }

    /// Stages a new body for a stored entry.
    pub fn stage_rewrite(&mut self, position: Position, entry: Entry) {
        Arc::make_mut(&mut self.staged).rewritten.insert(position, entry);
    }

    /// Adds a receipt to a staged message.
    pub fn stage_receipt(&mut self, position: Position, receipt: Receipt) {
        let staged = Arc::make_mut(&mut self.staged);
        if let Some(Entry { kind: EntryKind::Message(head), .. }) =
            staged.entries.get_mut(&position)
        {
            staged.keys.entry(receipt.key).or_default().push((0, position));
            head.receipts.push(receipt);
        }
    }

    /// Hands over what is staged. The ancestry can be read again once that is committed.
    pub fn take_staged(&mut self) -> Staged {
        Arc::unwrap_or_clone(std::mem::take(&mut self.staged))
    }

    /// The same ancestry, read through another store that holds it.
    pub fn through(&self, store: Arc<dyn Store>) -> Self {
        Self { store, ..self.clone() }
    }

    async fn read(
        &self,
        segment: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>> {
        let Segment { lane, first, last } = segment;
        // Staged entries come after the stored ones of their lane.
        let staged = self.staged.entries.range(lane.at(first)..=lane.at(last));
        let own = |(position, entry): (&Position, &Entry)| (position.depth, entry.clone());
        match (staged.clone().next(), direction) {
            (Some(_), Direction::Backward) => Ok(staged.rev().take(limit).map(own).collect()),
            (Some((start, _)), _) if start.depth == first => {
                Ok(staged.take(limit).map(own).collect())
            }
            _ => {
                let mut stored = self.store.entries(segment, direction, limit).await?;
                for (depth, entry) in &mut stored {
                    if let Some(rewritten) = self.staged.rewritten.get(&lane.at(*depth)) {
                        entry.clone_from(rewritten);
                    }
                }
                Ok(stored)
            }
        }
    }
}

/// A cursor over a path. It reads ahead in growing batches.
pub(crate) struct Scan<'a> {
    ancestry: &'a Ancestry,
    first: Depth,
    last: Depth,
    direction: Direction,
    batch: usize,
    ready: VecDeque<(Depth, Entry)>,
}

impl Scan<'_> {
    const LARGEST_BATCH: usize = 512;

    pub async fn next(&mut self) -> Result<Option<(Depth, Entry)>> {
        if self.first > self.last {
            return Ok(None);
        }
        // sled never makes a reader wait, so a long scan would keep its thread from other calls.
        tokio::task::coop::consume_budget().await;
        let wanted = if self.direction == Direction::Forward { self.first } else { self.last };
        if self.ready.is_empty() {
            let Segment { lane, first, last } = self.ancestry.segment(wanted).await?;
            let segment = Segment { lane, first: first.max(self.first), last: last.min(self.last) };
            self.ready = self.ancestry.read(segment, self.direction, self.batch).await?.into();
            self.batch = (self.batch * 2).min(Self::LARGEST_BATCH);
        }
        let Some(next) = self.ready.pop_front().filter(|(depth, _)| *depth == wanted) else {
            return Err(missing(self.ancestry.position(wanted).await?));
        };
        match self.direction {
            Direction::Forward => self.first += 1,
            Direction::Backward => self.last -= 1,
        }
        Ok(Some(next))
    }
}

fn missing(position: Position) -> StoreError {
    StoreError::damaged(format!("{position} is missing"))
}
