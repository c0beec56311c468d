//! The search index. It is derived from the store, holds no text, and can always be rebuilt.
//!
//! Each item is indexed once, by its entry's lane and depth, however many forks share it. The
//! index proposes candidates, and the caller checks each against the text in the store.

mod directory;
mod escapes;
mod index;
mod labels;
mod postings;
mod query;
mod rank;
mod schema;
mod scores;
mod segment;
mod snapshot;
mod snippet;
mod spelling;
mod substring;
mod terms;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use self::{
    index::{Checkpoint, Document, Edit, Index},
    labels::Label,
    query::Query,
    rank::{Candidate, Filter, Ranking},
    scores::Source,
    snapshot::{Scope, Snapshot},
    snippet::opening,
    substring::Substring,
};

/// Why the index cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Index(#[from] tantivy::TantivyError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Unusable(&'static str),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
