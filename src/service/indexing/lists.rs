//! `thread/list`, with the filters that the index serves: `file` and `searchTerm`.

use super::{Indexer, wait::Waiter};
use crate::{
    protocol::Result,
    search::{Scope, Substring},
    service::{connections::Peer, thread::Listing},
    store::ThreadRecord,
};

/// The listing's next page, and one thread more.
pub(crate) async fn list_threads(
    indexer: &Indexer,
    asker: &Peer,
    listing: &mut Listing<'_>,
) -> Result<Vec<ThreadRecord>> {
    if let Some(file) = listing.file().map(str::to_owned) {
        let waiter = Waiter::new(&Scope::Everything, Some(asker));
        listing.restrict(indexer.read_index(waiter, move |index| index.changers(&file)).await?);
    }
    let store = &*indexer.threads.store;
    if let Some(found) = listing.next_nearby(store).await? {
        return Ok(found);
    }
    // A list does not wait for the index, since a walk of all threads gives the same.
    if let Some(term) = listing.search_term().map(Substring::new)
        && let Some((mut titled, unindexed)) = indexer.peek(move |index| index.titled(&term)).await
    {
        titled.extend(unindexed);
        listing.restrict(titled);
    }
    listing.next_anywhere(store).await
}
