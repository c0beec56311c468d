//! Finding items and threads.

use crate::{
    protocol::*,
    service::{
        Service,
        connections::Caller,
        indexing::{search_items, search_threads},
    },
};

pub(crate) async fn item_search(
    service: &Service,
    caller: &Caller,
    mut params: ItemSearchParams,
) -> Result<ItemSearchResponse> {
    params.cwd = params.cwd.map(|cwd| caller.config().absolute(&cwd));
    search_items(&service.indexer, params, Some(caller.peer())).await
}

pub(crate) async fn thread_search(
    service: &Service,
    caller: &Caller,
    params: ThreadSearchParams,
) -> Result<ThreadSearchResponse> {
    search_threads(&service.indexer, caller, params).await
}
