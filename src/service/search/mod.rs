//! `item/search` and `thread/search`, and keeping the index in step with the store.

mod feed;
mod indexer;
mod items;
mod reach;
pub(crate) mod recall;
mod threads;

pub(super) use self::indexer::Indexer;
