//! Keeping the search index in step with the store, and searching it.

mod feed;
mod folder;
mod indexer;
mod items;
mod scope;
mod state;
mod threads;
mod wait;

pub(crate) use self::{
    folder::IndexFolder, indexer::Indexer, items::search_items, threads::search_threads,
};
