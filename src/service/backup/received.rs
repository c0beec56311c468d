//! Checks that a family arrives whole, so that a backup with a part left out makes no thread.

use std::collections::HashMap;

use super::block::Record;
use crate::{
    model::{Depth, Seq, ThreadId},
    store::{Change, LaneId, Position, ThreadRecord, ThreadState},
};

/// How much of one family has arrived.
pub(super) struct Received {
    family: ThreadId,
    /// Each thread's state, and the number of its last change so far.
    threads: HashMap<ThreadId, (ThreadState, Seq)>,
    /// The depth that each lane has been filled to.
    lanes: HashMap<LaneId, Depth>,
}

impl Received {
    pub fn new(family: ThreadId, threads: &[ThreadRecord]) -> Self {
        let threads = threads.iter().map(|thread| (thread.id(), (thread.state, 0))).collect();
        Self { family, threads, lanes: HashMap::new() }
    }

    /// Takes note of the next record. False unless it follows from those before.
    pub fn admit(&mut self, record: &Record) -> bool {
        match record {
            Record::Lane(id, lane) => {
                self.lanes.insert(*id, lane.first() - 1);
                lane.parent.map_or(id.thread == self.family, |parent| self.has(parent))
            }
            Record::Entry(position, _) => self.lanes.get_mut(&position.lane).is_some_and(|last| {
                *last += 1;
                *last == position.depth
            }),
            Record::Changes(thread, seq, run) => {
                let points_at_entry = |change: &Change| match *change {
                    Change::Added { lane, depth, .. } => {
                        self.has(LaneId { thread: *thread, number: lane }.at(depth))
                    }
                    _ => true,
                };
                run.iter().all(points_at_entry)
                    && self.threads.get_mut(thread).is_some_and(|(_, last)| {
                        *last += run.len() as Seq;
                        last == seq
                    })
            }
            Record::FamilyEnd => self.threads.iter().all(|(&thread, (state, seq))| {
                let has_lane = |number| self.lanes.contains_key(&LaneId { thread, number });
                *seq == state.seq
                    && (0..state.lanes).all(has_lane)
                    && self.has(state.head)
                    && self.has(state.tip)
            }),
            _ => false,
        }
    }

    fn has(&self, position: Position) -> bool {
        self.lanes.get(&position.lane).is_some_and(|last| position.depth <= *last)
    }
}
