//! The index as one commit left it, and the part of it that a search covers.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    sync::{Arc, OnceLock},
};

use tantivy::{
    Directory, DocId, DocSet, SegmentReader, TERMINATED, Term, directory::META_LOCK,
    schema::IndexRecordOption,
};

use super::{
    Result,
    schema::{FILE, WORDS},
    segment::{Run, Segment},
};
use crate::{
    model::{Depth, Seq, ThreadId},
    store::{LaneId, Position},
};

/// Empty slots around each lane, so that no item is credited for another lane's matches.
pub(super) const MARGIN: usize = 2;

/// Which items a search covers.
#[derive(Debug, Clone)]
pub(crate) enum Scope {
    Everything,
    Some {
        /// Lanes, each up to and including a depth.
        lanes: BTreeMap<LaneId, Depth>,
        /// Threads, with all that they wrote.
        writers: Vec<ThreadId>,
    },
}

/// An unchanging view of the index.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(super) segments: Vec<Arc<Segment>>,
    /// Every run with the number of its segment, by lane and depth.
    runs: Vec<(usize, Run)>,
    everything: OnceLock<Arc<Layout>>,
}

/// The items of a scope, given slots such that neighbours in a conversation are neighbours here.
pub(super) struct Layout {
    /// In the order of their slots.
    stretches: Vec<Stretch>,
    /// For each segment, the slots of its documents, in their order.
    pub by_segment: Vec<Vec<Slots>>,
    pub items: usize,
    pub slots: usize,
}

/// A part of a lane that lies in one segment.
struct Stretch {
    lane: LaneId,
    segment: usize,
    slots: Slots,
}

/// Consecutive documents in consecutive slots.
#[derive(Clone)]
pub(super) struct Slots {
    pub docs: Range<DocId>,
    pub first: usize,
}

impl Slots {
    pub fn of(&self, doc: DocId) -> u32 {
        self.first as u32 + (doc - self.docs.start)
    }

    /// Each document with its slot.
    pub fn each(&self) -> impl Iterator<Item = (DocId, u32)> {
        self.docs.clone().map(move |doc| (doc, self.of(doc)))
    }
}

impl Snapshot {
    /// Opens the last commit, sharing the segments that have not changed since `self`.
    pub(super) fn reload(&self, index: &tantivy::Index) -> Result<Self> {
        // Keeps a merge from deleting the files that are about to be opened.
        let _files =
            index.directory().acquire_lock(&META_LOCK).map_err(tantivy::TantivyError::from)?;
        let mut segments = Vec::new();
        for segment in index.searchable_segments()? {
            let unchanged = self.segments.iter().find(|open| {
                open.reader.segment_id() == segment.id()
                    && open.reader.delete_opstamp() == segment.meta().delete_opstamp()
            });
            segments.push(match unchanged {
                Some(open) => Arc::clone(open),
                None => Arc::new(Segment::open(SegmentReader::open(&segment)?)?),
            });
        }
        Ok(Self::of(segments))
    }

    /// The items of both, which have no lane in common.
    pub fn join(&self, other: &Self) -> Self {
        Self::of([&self.segments[..], &other.segments].concat())
    }

    fn of(segments: Vec<Arc<Segment>>) -> Self {
        let mut runs = Vec::new();
        for (number, segment) in segments.iter().enumerate() {
            runs.extend(segment.runs.iter().map(|run| (number, run.clone())));
        }
        runs.sort_by_key(|(_, run)| (run.lane, run.depths.start));
        Self { segments, runs, everything: OnceLock::new() }
    }

    /// The latest of the thread's changes that is indexed.
    pub fn progress(&self, thread: ThreadId) -> Result<Option<Seq>> {
        self.segments
            .iter()
            .try_fold(None, |latest, segment| Ok(latest.max(segment.progress(thread)?)))
    }

    /// The lanes that `thread` wrote, each with the depth of its last item here.
    pub fn lanes(&self, thread: ThreadId) -> BTreeMap<LaneId, Depth> {
        let runs = &self.runs[self.runs.partition_point(|(_, run)| run.lane.thread < thread)..];
        let mut lanes = BTreeMap::new();
        for (_, run) in runs.iter().take_while(|(_, run)| run.lane.thread == thread) {
            let last = lanes.entry(run.lane).or_default();
            *last = run.depths.end.saturating_sub(1).max(*last);
        }
        lanes
    }

    /// The threads that wrote what is indexed, some more than once.
    pub fn threads(&self) -> impl Iterator<Item = ThreadId> {
        self.runs.iter().map(|(_, run)| run.lane.thread)
    }

    /// The threads that changed the file with this path, or with a path that ends so.
    pub fn changers(&self, file: &str) -> Result<HashSet<ThreadId>> {
        let (term, mut threads) = (Term::from_field_text(FILE, file), HashSet::new());
        for segment in &self.segments {
            let index = segment.reader.inverted_index(FILE)?;
            let Some(mut edits) = index.read_postings(&term, IndexRecordOption::Basic)? else {
                continue;
            };
            while edits.doc() != TERMINATED {
                threads.extend(segment.position(edits.doc()).map(|at| at.lane.thread));
                edits.advance();
            }
        }
        Ok(threads)
    }

    /// The mean number of terms in an item.
    pub(super) fn mean_length(&self) -> Result<f32> {
        let (mut terms, mut items) = (0, 0);
        for segment in &self.segments {
            terms += segment.reader.inverted_index(WORDS)?.total_num_tokens();
            items += segment.items;
        }
        Ok((terms as f32 / items.max(1) as f32).max(1.0))
    }

    pub(super) fn layout(&self, scope: &Scope) -> Arc<Layout> {
        match scope {
            Scope::Everything => Arc::clone(self.everything.get_or_init(|| {
                self.lay_out(self.runs.iter().map(|(segment, run)| (*segment, run, Depth::MAX)))
            })),
            Scope::Some { lanes, writers } => {
                let mut lanes = lanes.clone();
                lanes.extend(writers.iter().flat_map(|&thread| self.lanes(thread)));
                self.lay_out(lanes.into_iter().flat_map(|(lane, last)| {
                    let runs = &self.runs[self.runs.partition_point(|(_, run)| run.lane < lane)..];
                    let runs = runs.iter().take_while(move |(_, run)| run.lane == lane);
                    runs.map(move |(segment, run)| (*segment, run, last))
                }))
            }
        }
    }

    fn lay_out<'a>(&self, runs: impl Iterator<Item = (usize, &'a Run, Depth)>) -> Arc<Layout> {
        let mut stretches: Vec<Stretch> = Vec::new();
        let mut by_segment = vec![Vec::new(); self.segments.len()];
        let (mut items, mut slots) = (0, 0);
        for (segment, run, last) in runs {
            let docs = self.segments[segment].up_to(run, last);
            if docs.is_empty() {
                continue;
            }
            if stretches.last().is_none_or(|previous| previous.lane != run.lane) {
                slots += MARGIN;
            }
            let own = Slots { docs, first: slots };
            items += own.docs.len();
            slots += own.docs.len();
            by_segment[segment].push(own.clone());
            stretches.push(Stretch { lane: run.lane, segment, slots: own });
        }
        for slots in &mut by_segment {
            slots.sort_unstable_by_key(|slots| slots.docs.start);
        }
        Arc::new(Layout { stretches, by_segment, items, slots: slots + MARGIN })
    }

    /// The entry of the item in `slot`, and the item's place in it.
    pub(super) fn locate(&self, layout: &Layout, slot: usize) -> (Position, usize) {
        let stretch = &layout.stretches
            [layout.stretches.partition_point(|next| next.slots.first <= slot) - 1];
        let (segment, doc) = (
            &self.segments[stretch.segment],
            stretch.slots.docs.start + (slot - stretch.slots.first) as DocId,
        );
        (Position { lane: stretch.lane, depth: segment.depth(doc) }, segment.part(doc))
    }
}
