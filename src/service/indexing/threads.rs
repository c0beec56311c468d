//! `thread/search`: `thread/list`, less the threads whose messages lack a substring.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    Indexer,
    feed::{is_message, unless_damaged},
    scope::{ancestry_of, family},
    wait::Waiter,
};
use crate::{
    context,
    model::Depth,
    protocol::*,
    search::{Scope, Substring},
    service::{connections::Caller, history::History, thread::Listing},
    store::{LaneId, Store, ThreadRecord},
};

/// With candidates in more lanes than this, walking the list fills a page sooner than finding
/// and sorting every thread that they lead to.
const FEW_LANES: usize = 128;

type Candidates = BTreeMap<LaneId, Vec<Depth>>;

pub(crate) async fn search_threads(
    indexer: &Indexer,
    caller: &Caller,
    params: ThreadSearchParams,
) -> Result<Extended<ThreadSearchResponse>> {
    let ThreadSearchParams {
        search_term,
        cursor,
        limit,
        sort_key,
        sort_direction,
        source_kinds,
        archived,
    } = params;
    if search_term.trim().is_empty() {
        let message = "searchTerm is blank; give the text to look for, or use thread/list";
        return Err(Error::new(ErrorKind::InvalidRequest, message));
    }
    let params = ThreadListParams {
        cursor,
        limit,
        sort_key,
        sort_direction,
        source_kinds,
        archived,
        ..Default::default()
    }
    .into();
    let store = &indexer.threads.store;
    let mut listing = Listing::new(caller, &params)?;
    let substring = Substring::new(search_term.trim());
    let wanted = substring.clone();
    let waiter = Waiter::new(&Scope::Everything, Some(caller.peer()));
    let candidates = indexer.read_index(waiter, move |index| index.candidates(&wanted)).await?;

    let (size, is_few, mut found) = (page_size(limit), candidates.len() <= FEW_LANES, Vec::new());
    while found.len() <= size {
        let threads = match is_few {
            true => listing.arrange(relatives(store, &candidates).await?),
            false => listing.next(&**store).await?,
        };
        let is_last = is_few || threads.is_empty();
        for thread in threads {
            if found.len() <= size {
                let snippet =
                    unless_damaged(first_match(store, &thread, &candidates, &substring).await)?;
                found.extend(snippet.flatten().map(|snippet| (thread, snippet)));
            }
        }
        if is_last {
            break;
        }
    }
    let page = ThreadSearchResponse {
        next_cursor: found.get(size).and_then(|(thread, _)| listing.cursor_at(thread)),
        backwards_cursor: found.first().and_then(|(thread, _)| listing.cursor_at(thread)),
        data: Vec::new(),
    };
    Ok(page.listing(found.into_iter().take(size).map(|(record, snippet)| {
        let Extended { base: thread, ext } = indexer.threads.describe(&record);
        ThreadSearchResult { thread, snippet }.owned_by(ext.owner.as_deref())
    })))
}

/// The threads that wrote or may have inherited a candidate, once each.
async fn relatives(store: &Arc<dyn Store>, candidates: &Candidates) -> Result<Vec<ThreadRecord>> {
    let (mut threads, mut seen) = (Vec::new(), HashSet::new());
    for &lane in candidates.keys() {
        if !seen.contains(&lane.thread) {
            let family = family(store, lane).await?;
            threads.extend(family.into_iter().filter(|thread| seen.insert(thread.id())));
        }
    }
    Ok(threads)
}

/// A snippet of the earliest message on the thread's path that holds `substring`.
async fn first_match(
    store: &Arc<dyn Store>,
    thread: &ThreadRecord,
    candidates: &Candidates,
    substring: &Substring,
) -> Result<Option<String>> {
    let ancestry = ancestry_of(store, thread);
    for segment in ancestry.segments().await?.into_iter().rev() {
        let depths = candidates.get(&segment.lane).map_or(&[][..], Vec::as_slice);
        for &depth in &depths[..depths.partition_point(|depth| *depth <= segment.last)] {
            let entry = ancestry.entry(depth).await?;
            let parts =
                History { ancestry: ancestry.clone(), marks: entry.marks }.parts(&entry).await?;
            let mut messages = parts.iter().map(|part| part.item()).filter(|item| is_message(item));
            if let Some(snippet) =
                messages.find_map(|item| substring.snippet(&context::item_text(item)))
            {
                return Ok(Some(snippet));
            }
        }
    }
    Ok(None)
}
