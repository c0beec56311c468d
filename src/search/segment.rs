//! One of tantivy's segments, and where its documents lie in the store.

use std::{ops::Range, sync::OnceLock};

use tantivy::{
    DocId, DocSet, SegmentReader, TERMINATED, columnar::Column, fieldnorm::FieldNormReader,
    schema::IndexRecordOption,
};

use super::{
    Result, Source,
    schema::{LANE, PROGRESS, SAID, WORDS, parse_lane, parse_progress},
};
use crate::{
    model::{Depth, Seq, ThreadId},
    store::{LaneId, Position},
};

/// Consecutive living documents of one lane, in the lane's order.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub lane: LaneId,
    pub docs: Range<DocId>,
    pub depths: Range<Depth>,
}

pub(super) struct Segment {
    pub reader: SegmentReader,
    pub lengths: FieldNormReader,
    /// In the order of their documents.
    pub runs: Vec<Run>,
    /// How many of its documents are items, deleted or not.
    pub items: u32,
    depths: Column<u64>,
    parts: Column<u64>,
    times: Option<Column<i64>>,
    /// Unpacked, since every posting needs its document's.
    sources: Vec<Source>,
    /// The halves of the thread id of each label.
    threads: [Column<u64>; 2],
    vocabulary: OnceLock<Vec<u8>>,
}

impl Segment {
    pub fn open(reader: SegmentReader) -> Result<Self> {
        let column = |name| -> Result<Column<u64>> {
            let column = reader.fast_fields().column_opt(name)?;
            Ok(column.unwrap_or_else(|| Column::build_empty_column(reader.max_doc())))
        };
        let (depths, sources) = (column("depth")?, column("source")?);
        let source = |doc| Source::from_number(sources.first(doc).unwrap_or_default());
        let mut segment = Self {
            items: depths.values.num_vals(),
            depths,
            parts: column("part")?,
            times: reader.fast_fields().column_opt("time")?,
            sources: (0..reader.max_doc()).map(source).collect(),
            threads: [column("thread_high")?, column("thread_low")?],
            lengths: reader.get_fieldnorms_reader(WORDS)?,
            runs: Vec::new(),
            vocabulary: OnceLock::new(),
            reader,
        };
        segment.runs = segment.find_runs()?;
        Ok(segment)
    }

    fn find_runs(&self) -> Result<Vec<Run>> {
        let index = self.reader.inverted_index(LANE)?;
        let mut runs: Vec<Run> = Vec::new();
        let mut lanes = index.terms().stream()?;
        while let Some((term, info)) = lanes.next() {
            let Some(lane) = parse_lane(term) else { continue };
            let mut postings = index.read_postings_from_terminfo(info, IndexRecordOption::Basic)?;
            while postings.doc() != TERMINATED {
                let (doc, depth) = (postings.doc(), self.depth(postings.doc()));
                match runs.last_mut() {
                    _ if self.reader.is_deleted(doc) => {}
                    Some(run)
                        if run.lane == lane
                            && run.docs.end == doc
                            && run.depths.end <= depth + 1 =>
                    {
                        (run.docs.end, run.depths.end) = (doc + 1, depth + 1);
                    }
                    _ => runs.push(Run { lane, docs: doc..doc + 1, depths: depth..depth + 1 }),
                }
                postings.advance();
            }
        }
        runs.sort_unstable_by_key(|run| run.docs.start);
        Ok(runs)
    }

    pub fn depth(&self, doc: DocId) -> Depth {
        self.depths.first(doc).unwrap_or_default()
    }

    pub fn part(&self, doc: DocId) -> usize {
        self.parts.first(doc).unwrap_or_default() as usize
    }

    /// In Unix seconds.
    pub fn time(&self, doc: DocId) -> i64 {
        self.times.as_ref().and_then(|times| times.first(doc)).unwrap_or_default()
    }

    pub fn source(&self, doc: DocId) -> Source {
        self.sources[doc as usize]
    }

    /// The thread whose label this document is, if it is one.
    pub fn thread(&self, doc: DocId) -> Option<ThreadId> {
        let [high, low] = self.threads.each_ref().map(|half| half.first(doc).map(u128::from));
        Some(ThreadId::from_bytes((high? << 64 | low?).to_be_bytes()))
    }

    /// None for a deleted document.
    pub fn position(&self, doc: DocId) -> Option<Position> {
        let run = self.runs.get(self.runs.partition_point(|run| run.docs.end <= doc))?;
        run.docs.contains(&doc).then(|| Position { lane: run.lane, depth: self.depth(doc) })
    }

    /// The documents of `run` that lie no deeper than `last`.
    pub fn up_to(&self, run: &Run, last: Depth) -> Range<DocId> {
        if run.depths.end - 1 <= last {
            return run.docs.clone();
        }
        let Range { start: mut low, end: mut high } = run.docs;
        while low < high {
            let middle = low.midpoint(high);
            if self.depth(middle) <= last { low = middle + 1 } else { high = middle }
        }
        run.docs.start..low
    }

    /// The latest of the thread's changes that this segment accounts for.
    pub fn progress(&self, thread: ThreadId) -> Result<Option<Seq>> {
        let index = self.reader.inverted_index(PROGRESS)?;
        let mut terms = index.terms().range().ge(thread.as_bytes()).into_stream()?;
        Ok(terms.next().and_then(|(term, _)| parse_progress(thread, term)))
    }

    /// Every word of its messages, one a line. Scanning this is far quicker than walking the terms.
    pub fn vocabulary(&self) -> Result<&[u8]> {
        if let Some(vocabulary) = self.vocabulary.get() {
            return Ok(vocabulary);
        }
        let index = self.reader.inverted_index(SAID)?;
        let mut terms = index.terms().stream()?;
        let mut vocabulary = Vec::new();
        while terms.advance() {
            vocabulary.extend_from_slice(terms.key());
            vocabulary.push(b'\n');
        }
        Ok(self.vocabulary.get_or_init(|| vocabulary))
    }
}
