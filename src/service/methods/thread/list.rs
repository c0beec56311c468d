//! Lists of threads, and of one thread's turns and items.

use crate::{
    model::{ThreadId, ThreadStatus},
    protocol::*,
    service::{
        Service,
        connections::Caller,
        history::{fitting_a_page, foreign_cursor},
        indexing::list_threads,
        thread::Listing,
    },
};

pub(crate) async fn thread_list(
    service: &Service,
    caller: &Caller,
    params: Extended<ThreadListParams>,
) -> Result<Extended<ThreadListResponse>> {
    let mut listing = Listing::new(caller, &params)?;
    let found = list_threads(&service.indexer, caller.peer(), &mut listing).await?;
    let size = page_size(params.base.limit).min(fitting_a_page(&found));
    let page = ThreadListResponse {
        data: Vec::new(),
        next_cursor: found.get(size).and_then(|thread| listing.cursor_at(thread)),
        backwards_cursor: found.first().and_then(|thread| listing.cursor_at(thread)),
    };
    Ok(page.listing(found.iter().take(size).map(|thread| service.threads.describe(thread))))
}

pub(crate) async fn thread_list_subscribe(
    service: &Service,
    caller: &Caller,
    _: ThreadListSubscribeParams,
) -> Result<ThreadListSubscribeResponse> {
    service.hub.watch_list(caller.peer().id(), true);
    Ok(ThreadListSubscribeResponse {})
}

pub(crate) async fn thread_list_unsubscribe(
    service: &Service,
    caller: &Caller,
    _: ThreadListUnsubscribeParams,
) -> Result<ThreadListUnsubscribeResponse> {
    service.hub.watch_list(caller.peer().id(), false);
    Ok(ThreadListUnsubscribeResponse {})
}

pub(crate) async fn thread_loaded_list(
    service: &Service,
    caller: &Caller,
    params: ThreadLoadedListParams,
) -> Result<ThreadLoadedListResponse> {
    let after: Option<ThreadId> =
        params.cursor.map(|cursor| cursor.parse().map_err(|_| foreign_cursor())).transpose()?;
    let loaded = service.threads.all_in_memory().into_iter().filter(|loaded| {
        caller.peer().sees(loaded.owner_id())
            && loaded.status() != ThreadStatus::NotLoaded
            && loaded.last_seen().is_some()
    });
    let mut data: Vec<_> =
        loaded.map(|loaded| loaded.id()).filter(|id| Some(*id) > after).collect();
    data.sort_unstable();
    let size = params.limit.map_or(usize::MAX, |limit| limit.max(1) as usize);
    let next_cursor = (data.len() > size).then(|| data[size - 1].to_string());
    data.truncate(size);
    Ok(ThreadLoadedListResponse { data, next_cursor })
}

pub(crate) async fn thread_turns_list(
    service: &Service,
    caller: &Caller,
    params: ThreadTurnsListParams,
) -> Result<ThreadTurnsListResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    snapshot.turns_page(params, caller.peer().extended_items()).await
}

pub(crate) async fn thread_items_list(
    service: &Service,
    caller: &Caller,
    params: ThreadItemsListParams,
) -> Result<ThreadItemsListResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    snapshot.items_page(params, caller.peer().extended_items()).await
}

pub(crate) async fn thread_messages_list(
    service: &Service,
    caller: &Caller,
    params: ThreadMessagesListParams,
) -> Result<ThreadMessagesListResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    snapshot.messages_page(params, caller.peer().extended_items()).await
}
