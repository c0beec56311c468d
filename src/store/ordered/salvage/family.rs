//! Salvaging one family: which lanes it has and how far they reach, then its threads.

use std::collections::BTreeMap;

use uuid::Uuid;

use super::{
    Info, ReadableRows,
    lanes::{Extent, Lanes},
};
use crate::{
    model::{Seq, ThreadId},
    store::{
        ordered::{Batch, chunks, keys, read, write},
        *,
    },
};

const CHANGES_PER_ROW: Seq = 256;

pub(super) struct Family<'a> {
    source: &'a ReadableRows<'a>,
    id: ThreadId,
    extents: BTreeMap<LaneId, Extent>,
    write: &'a mut dyn FnMut(Batch) -> Result<()>,
}

/// A thread, as far as its rows can be read.
struct FoundThread {
    info: Info,
    state: Option<ThreadState>,
    newest: LaneId,
}

impl<'a> Family<'a> {
    pub fn new(
        source: &'a ReadableRows<'a>,
        id: ThreadId,
        write: &'a mut dyn FnMut(Batch) -> Result<()>,
    ) -> Self {
        Self { source, id, extents: BTreeMap::new(), write }
    }

    pub fn rebuild(mut self, infos: Vec<Info>, salvaged: &mut Salvaged) -> Result<()> {
        let mut threads = Vec::new();
        for info in infos {
            let (id, from) = (info.info.id, self.source.from);
            let state = read::state(from, id).ok().flatten();
            let stored = self.source.rows(&keys::lanes(id));
            let stored = stored.filter_map(|(key, _)| Some(keys::last_lane(&key).ok()?.number));
            let newest = stored.max().max(state.map(|state| state.lanes.saturating_sub(1)));
            let newest = LaneId { thread: id, number: newest.unwrap_or(0) };
            let is_left = |prefix: Vec<u8>| self.source.rows(&prefix).next().is_some();
            if is_left(keys::lanes(id)) || is_left(keys::entries_of(id)) {
                threads.push(FoundThread { info, state, newest });
            } else {
                salvaged.lost.push(info.info);
            }
        }
        threads.iter().for_each(|thread| self.survey(thread));

        let cwd = threads.first().map_or("/", |thread| &thread.info.info.cwd);
        let mut lanes = Lanes::new(self.source.from, self.id, cwd);
        lanes.rebuild(&self.extents, self.write)?;
        salvaged.entries += lanes.kept();
        for thread in threads {
            let loss = self.rebuild_thread(thread, &lanes)?;
            salvaged.threads += 1;
            salvaged.damaged.extend(Some(loss).filter(|loss| !loss.is_empty()));
        }
        Ok(())
    }

    /// Notes a thread's own lanes in full, and those that it inherits as far as it does.
    fn survey(&mut self, FoundThread { state, newest, .. }: &FoundThread) {
        let mut reached = Vec::new();
        for number in 0..=newest.number {
            let lane = LaneId { number, ..*newest };
            let mut rows =
                self.source.from.scan(keys::under(&keys::entries(lane)), Direction::Backward);
            let last = rows.next().and_then(|row| keys::last_count(&row.ok()?.0).ok());
            reached.push(lane.at(last.unwrap_or(0)));
        }
        reached.extend(state.iter().flat_map(|state| [state.head, state.tip]));
        while let Some(Position { lane, depth }) = reached.pop() {
            let extent = self.extents.entry(lane).or_insert_with(|| {
                let stored = self.source.from.get(&keys::lane(lane)).ok().flatten();
                let stored: Option<Lane> = stored.and_then(|stored| decode(&stored).ok());
                reached.extend(stored.and_then(|stored| stored.parent));
                Extent { stored, last: 0 }
            });
            extent.last = extent.last.max(depth);
        }
    }

    fn rebuild_thread(&mut self, thread: FoundThread, lanes: &Lanes<'_>) -> Result<ThreadLoss> {
        let FoundThread { info: Info { info, is_lost }, state: stored, newest } = thread;
        let tip = lanes.end(newest);
        let head = stored.filter(|state| state.head != state.tip).map_or(tip, |state| state.head);
        let marks = lanes.marks(head);
        // No server has this id, so the turn is interrupted when the thread is next used.
        let abandoned = Lease::Node(NodeId(Uuid::nil()));
        let lease = stored.and_then(|state| state.open_turn).unwrap_or(abandoned);
        let logged = self.source.rows(&keys::changes(info.id));
        let logged = logged.filter_map(|(key, _)| keys::last_count(&key).ok()).max();
        let state = ThreadState {
            seq: stored.map(|state| state.seq).max(logged).unwrap_or(0),
            head,
            lanes: newest.number + 1,
            tip,
            updated_at_ms: stored.map_or(info.created_at_ms, |state| state.updated_at_ms),
            turn_count: marks.turn_count,
            open_turn: marks.turn_is_open().then_some(lease),
        };
        let lost_changes = self.rebuild_changes(info.id, state.seq, lanes)?;
        let record = ThreadRecord { info, state };
        (self.write)(write::create(&record)?)?;
        Ok(ThreadLoss {
            entries: lanes.lost_by(newest, head),
            has_lost_metadata: is_lost,
            has_lost_changes: lost_changes > 0 || stored != Some(state),
            info: record.info,
        })
    }

    /// Writes a change log with no gaps, and counts the changes that could not be kept.
    fn rebuild_changes(&mut self, thread: ThreadId, last: Seq, lanes: &Lanes<'_>) -> Result<u64> {
        let mut lost = 0;
        for after in (0..last).step_by(CHANGES_PER_ROW as usize) {
            let end = last.min(after + CHANGES_PER_ROW);
            let stored = read::changes(self.source.from, thread, after, CHANGES_PER_ROW as usize);
            let mut stored: BTreeMap<_, _> = stored.into_iter().flatten().collect();
            stored.retain(|_, change| match *change {
                Change::Added { lane, depth, .. } => {
                    lanes.is_kept(LaneId { thread, number: lane }.at(depth))
                }
                _ => true,
            });
            let mut change = |seq| {
                stored.remove(&seq).unwrap_or_else(|| {
                    lost += 1;
                    Change::MetadataUpdated
                })
            };
            let run: Vec<_> = (after + 1..=end).map(&mut change).collect();
            let mut batch = Batch::default();
            chunks::insert(&mut batch, keys::change(thread, end), &encode(&run))?;
            (self.write)(batch)?;
        }
        Ok(lost)
    }
}
