//! Keeping the search index in step with the store, and searching it.

mod feed;
mod files;
mod folder;
mod hits;
mod indexer;
mod items;
mod labels;
mod lists;
mod prompts;
mod scope;
mod state;
mod threads;
mod wait;

pub(crate) use self::{
    folder::IndexFolder, indexer::Indexer, items::search_items, lists::list_threads,
    threads::search_threads,
};
