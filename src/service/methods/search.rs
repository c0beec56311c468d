//! Finding items and threads, and summing their tokens.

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
    mut params: Extended<ItemSearchParams>,
) -> Result<Extended<ItemSearchResponse>> {
    for folder in [&mut params.base.cwd, &mut params.ext.under].into_iter().flatten() {
        *folder = caller.config().absolute(folder);
    }
    params.ext.owner = caller.peer().acting_for(params.ext.owner)?;
    search_items(&service.indexer, params, Some(caller.peer())).await
}

pub(crate) async fn thread_search(
    service: &Service,
    caller: &Caller,
    Extended { base: params, .. }: Extended<ThreadSearchParams>,
) -> Result<Extended<ThreadSearchResponse>> {
    search_threads(&service.indexer, caller, params).await
}

pub(crate) async fn usage_read(
    service: &Service,
    caller: &Caller,
    mut params: UsageReadParams,
) -> Result<UsageReadResponse> {
    params.owner = caller.peer().acting_for(params.owner)?;
    params.under = params.under.map(|folder| caller.config().absolute(&folder));
    Ok(UsageReadResponse { data: service.ledger.report(params).await? })
}
