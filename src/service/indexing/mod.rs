//! Keeping the search index in step with the store, and searching it.

mod feed;
mod indexer;
mod items;
mod scope;
mod threads;

pub(crate) use self::{indexer::Indexer, items::search_items, threads::search_threads};
