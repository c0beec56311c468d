//! Finding threads by what they are called, and not by what is in them.

use std::cmp::Reverse;

use indexmap::IndexSet;
use tantivy::{DocSet, TERMINATED, TantivyDocument, Term, schema::IndexRecordOption};

use super::{
    Result, escapes,
    postings::{Lookup, Narrowing},
    query::Query,
    schema::{LABEL, PAIRS, SAID, THREAD, THREAD_HIGH, THREAD_LOW, TIME, TITLE},
    snapshot::{Slots, Snapshot},
    substring,
    terms::Analyzer,
};
use crate::model::ThreadId;

/// What a thread is known by. It has a document of its own.
#[derive(Debug, Clone)]
pub(crate) struct Label {
    pub thread: ThreadId,
    pub title: String,
    /// It is found only as a substring, as the title is too.
    pub preview: String,
    /// The title, and whatever else may name the thread.
    pub text: String,
    /// In Unix seconds.
    pub created_at: i64,
}

impl Label {
    /// A term of this label alone, which tells whether the index has it as it is now.
    fn fingerprint(&self) -> Vec<u8> {
        let hash = blake3::Hasher::new()
            .update(self.text.as_bytes())
            .update(self.preview.as_bytes())
            .finalize();
        [&self.thread.as_bytes()[..], &hash.as_bytes()[..8]].concat()
    }

    pub(super) fn fields(&self, analyzer: &mut Analyzer) -> TantivyDocument {
        let (mut fields, id) = (TantivyDocument::new(), self.thread.as_bytes());
        let terms = analyzer.terms(&escapes::shown(&self.text));
        fields.add_text(TITLE, analyzer.terms(&escapes::shown(&self.title)).words);
        let listed = format!("{}\n{}", self.title, self.preview);
        fields.add_text(SAID, substring::terms(&escapes::shown(&listed)));
        fields.add_text(LABEL, terms.words);
        terms.pairs.into_iter().for_each(|pair| fields.add_u64(PAIRS, pair.into()));
        fields.add_bytes(THREAD, id);
        fields.add_bytes(THREAD, &self.fingerprint());
        fields.add_u64(THREAD_HIGH, (u128::from_be_bytes(*id) >> 64) as u64);
        fields.add_u64(THREAD_LOW, u128::from_be_bytes(*id) as u64);
        fields.add_i64(TIME, self.created_at);
        fields
    }
}

impl Snapshot {
    /// Whether the thread has a label here, of whatever age.
    pub fn is_labelled(&self, thread: ThreadId) -> Result<bool> {
        self.has_thread_term(thread.as_bytes())
    }

    pub fn has_label(&self, label: &Label) -> Result<bool> {
        self.has_thread_term(&label.fingerprint())
    }

    fn has_thread_term(&self, term: &[u8]) -> Result<bool> {
        let term = Term::from_field_bytes(THREAD, term);
        for segment in &self.segments {
            let index = segment.reader.inverted_index(THREAD)?;
            let Some(mut postings) = index.read_postings(&term, IndexRecordOption::Basic)? else {
                continue;
            };
            while postings.doc() != TERMINATED {
                if !segment.reader.is_deleted(postings.doc()) {
                    return Ok(true);
                }
                postings.advance();
            }
        }
        Ok(false)
    }

    /// The threads whose labels may hold all of the query: first those that have it in their
    /// titles, and then the rest, each the newest first.
    pub fn labelled(&self, query: &Query) -> Result<IndexSet<ThreadId>> {
        let mut threads = IndexSet::new();
        for field in [TITLE, LABEL] {
            let mut dated = Vec::new();
            for segment in &self.segments {
                let scope = [Slots { docs: 0..segment.reader.max_doc(), first: 0 }];
                let (lookup, mut found) =
                    (Lookup { segment, field, scope: &scope }, Narrowing::default());
                for clause in &query.clauses {
                    found.keep(|among| lookup.clause(clause, among))?;
                }
                let docs = found.0.iter().flatten().map(|posting| posting.doc);
                let living = docs.filter(|doc| !segment.reader.is_deleted(*doc));
                dated.extend(living.map(|doc| Reverse((segment.time(doc), segment.thread(doc)))));
            }
            dated.sort_unstable();
            threads.extend(dated.into_iter().filter_map(|Reverse((_, thread))| thread));
        }
        Ok(threads)
    }
}
