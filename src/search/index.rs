//! Opening and writing the index. Every call blocks.

use std::{
    fs, io,
    ops::{Bound, RangeInclusive},
    path::Path,
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use tantivy::{
    IndexSettings, IndexWriter, TantivyDocument, Term,
    directory::{Directory, RamDirectory},
    indexer::{IndexWriterOptions, LogMergePolicy},
    query::{BooleanQuery, RangeQuery, TermQuery},
    schema::IndexRecordOption,
};

use uuid::Uuid;

use super::{
    Error, Label, Result, Source, directory::Unsynced, escapes, schema::*, snapshot::Snapshot,
    substring, terms::Analyzer,
};
use crate::{
    model::{Depth, Json, Seq, ThreadId},
    store::{LaneId, Position},
};

/// One item, as the index sees it.
#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub position: Position,
    /// The item's place among those of its entry.
    pub part: usize,
    pub r#type: String,
    pub text: String,
    /// Whether the user or the agent said it, so that it is found by its substrings too.
    pub is_message: bool,
    pub source: Source,
    /// When it was written, in Unix seconds.
    pub time: i64,
    /// Each path, and each end of one, that names a file which it changed.
    pub files: Vec<String>,
}

/// One change to the index.
#[derive(Debug, Clone)]
pub(crate) enum Edit {
    /// The items of a lane are to be added in its order.
    Add(Document),
    /// Removes the items that were added at these depths so far.
    Remove(LaneId, RangeInclusive<Depth>),
    /// Notes that the thread's changes are indexed up to this one.
    Progress(ThreadId, Seq),
    Label(Label),
    /// Removes the label that the thread was given so far.
    Unlabel(ThreadId),
}

/// What the index has caught up with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// Tells the store that the index was made from.
    pub store: Uuid,
    /// The place in that store's list of touched threads.
    pub cursor: u64,
}

/// The index, open for writing.
pub(crate) struct Index {
    writer: IndexWriter,
    snapshot: Arc<Snapshot>,
    checkpoint: Checkpoint,
}

impl Index {
    /// Opens the index in `folder`. One that is missing, damaged or of another version is
    /// replaced by an empty one.
    pub fn open(folder: &Path) -> Result<Self> {
        if folder.join("meta.json").exists() {
            match Self::reopen(folder) {
                Ok(index) => return Ok(index),
                Err(error) => tracing::warn!("rebuilding the search index: {error}"),
            }
        }
        Self::erase(folder)?;
        Self::create(Unsynced::open(folder)?)
    }

    /// An empty index that never touches the disk.
    pub fn in_memory() -> Result<Self> {
        Self::create(RamDirectory::create())
    }

    /// Removes the files of the index in `folder`, which must be closed.
    pub fn erase(folder: &Path) -> Result<()> {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                Ok(fs::remove_file(folder)?)
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn create(directory: impl Directory) -> Result<Self> {
        let settings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        Self::start(&tantivy::Index::create(directory, schema(), settings)?, Checkpoint::default())
    }

    fn reopen(folder: &Path) -> Result<Self> {
        let index = tantivy::Index::open(Unsynced::open(folder)?)?;
        let checkpoint = match index.load_metas()?.payload.map(|text| serde_json::from_str(&text)) {
            Some(Ok((VERSION, checkpoint))) if index.schema() == schema() => checkpoint,
            Some(_) => return Err(Error::Unusable("another version made it")),
            None => return Err(Error::Unusable("it is empty")),
        };
        // This takes each file whole, which is cheaper mapped than read.
        if !tantivy::Index::open_in_dir(folder)?.validate_checksum()?.is_empty() {
            return Err(Error::Unusable("a file is damaged"));
        }
        Self::start(&index, checkpoint)
    }

    fn start(index: &tantivy::Index, checkpoint: Checkpoint) -> Result<Self> {
        let snapshot = Arc::new(Snapshot::default().reload(index)?);
        let options =
            IndexWriterOptions::builder().num_worker_threads(1).num_merge_threads(1).build();
        let writer = index.writer_with_options(options)?;
        // A search after each write makes tiny segments, which must not rewrite the larger ones.
        let mut merges = LogMergePolicy::default();
        merges.set_min_layer_size(64);
        merges.set_level_log_size(2.0);
        merges.set_del_docs_ratio_before_merge(0.3);
        writer.set_merge_policy(Box::new(merges));
        Ok(Self { writer, snapshot, checkpoint })
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint
    }

    /// Applies `edits` in order, and moves the checkpoint, as one atomic change.
    pub fn commit(&mut self, edits: Vec<Edit>, checkpoint: Checkpoint) -> Result<()> {
        if edits.is_empty() {
            // Not worth a write: after a restart, the same threads are found unchanged again.
            self.checkpoint = checkpoint;
            return Ok(());
        }
        let mut analyzer = Analyzer::default();
        for edit in edits {
            match edit {
                Edit::Add(document) => self.writer.add_document(document.fields(&mut analyzer))?,
                Edit::Remove(lane, depths) => {
                    self.writer.delete_query(Box::new(items_at(lane, depths)))?
                }
                Edit::Progress(thread, seq) => {
                    let mut fields = TantivyDocument::new();
                    fields.add_bytes(PROGRESS, &progress_term(thread, seq));
                    self.writer.add_document(fields)?
                }
                Edit::Label(label) => self.writer.add_document(label.fields(&mut analyzer))?,
                Edit::Unlabel(thread) => {
                    self.writer.delete_term(Term::from_field_bytes(THREAD, thread.as_bytes()))
                }
            };
        }
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(Json::of(&(VERSION, &checkpoint)).as_str());
        commit.commit()?;
        self.snapshot = Arc::new(self.snapshot.reload(self.writer.index())?);
        self.checkpoint = checkpoint;
        Ok(())
    }

    /// Waits for the merges under way, after which nothing writes to the folder.
    pub fn close(self) -> Result<()> {
        Ok(self.writer.wait_merging_threads()?)
    }
}

impl Document {
    fn fields(&self, analyzer: &mut Analyzer) -> TantivyDocument {
        let (mut fields, text) = (TantivyDocument::new(), escapes::shown(&self.text));
        let terms = analyzer.terms(&text);
        fields.add_text(WORDS, terms.words);
        if self.is_message {
            fields.add_text(SAID, substring::terms(&text));
        }
        fields.add_text(TYPE, &self.r#type);
        fields.add_bytes(LANE, &lane_term(self.position.lane));
        fields.add_u64(DEPTH, self.position.depth);
        fields.add_u64(PART, self.part as u64);
        terms.pairs.into_iter().for_each(|pair| fields.add_u64(PAIRS, pair.into()));
        fields.add_i64(TIME, self.time);
        fields.add_u64(SOURCE, self.source as u64);
        self.files.iter().for_each(|file| fields.add_text(FILE, file));
        fields
    }
}

fn items_at(lane: LaneId, depths: RangeInclusive<Depth>) -> BooleanQuery {
    let bound = |depth: &Depth| Bound::Included(Term::from_field_u64(DEPTH, *depth));
    BooleanQuery::intersection(vec![
        Box::new(TermQuery::new(
            Term::from_field_bytes(LANE, &lane_term(lane)),
            IndexRecordOption::Basic,
        )),
        Box::new(RangeQuery::new(bound(depths.start()), bound(depths.end()))),
    ])
}
