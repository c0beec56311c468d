//! `item/search`: the index ranks, and each hit is then read from the store and checked.

use std::{collections::HashMap, sync::Arc};

use super::{
    Indexer,
    feed::{Feed, unless_damaged},
    hits::{Checker, Hit},
    indexer::blocking,
    labels,
    scope::{Place, SearchScope},
    wait::Waiter,
};
use crate::{
    model::{ThreadId, path::normal_path},
    protocol::*,
    search::{Checkpoint, Filter, Index, Query, Ranking, Snapshot},
    service::{connections::Peer, error::invalid, history::ThreadSnapshot, thread::file_filter},
};

/// With no `asker`, the search is the built-in runner's, which sees every type of item.
pub(crate) async fn search_items(
    indexer: &Indexer,
    Extended { base: params, ext }: Extended<ItemSearchParams>,
    asker: Option<&Peer>,
) -> Result<Extended<ItemSearchResponse>> {
    let (filter, page) = (filter_of(&params, &ext)?, Page::of(&params, &ext)?);
    let place = Place {
        cwd: params.cwd.clone(),
        under: ext.under.as_deref().map(normal_path),
        owner: ext.owner.clone(),
    };
    let (scope, unstored) = scope_of(indexer, &params, &place).await?;
    let (query, lanes) = (Query::parse(&params.query), scope.in_index());
    let is_listing =
        params.query.trim().is_empty() && (filter.file.is_some() || filter.period.is_some());
    if query.is_empty() && !is_listing {
        return Ok(Extended::default());
    }
    let wants_threads = ext.include_threads == Some(true)
        && page.passed == 0
        && params.thread_id.is_none()
        && filter.types.is_empty()
        && filter.file.is_none();
    let waiter = Waiter::new(&lanes, asker);
    let wanted = filter.clone();
    let rank = move |stored: Arc<Snapshot>| {
        let snapshot =
            unstored.map_or_else(|| Arc::clone(&stored), |own| Arc::new(stored.join(&own)));
        if is_listing {
            return Ok((snapshot.by_time(&lanes, &wanted)?, Vec::new()));
        }
        let ranking = snapshot.rank(&query, &lanes, &wanted)?;
        // The query as it was typed may name a thread, though no item has its words.
        let (mut named, mut queries) = (Vec::new(), vec![query, ranking.query.clone()]);
        queries.dedup();
        for query in queries.into_iter().filter(|_| wants_threads) {
            named.push((snapshot.labelled(&query)?, query));
        }
        Ok((ranking, named))
    };
    let (ranking, named) = indexer.read_index(waiter, rank).await?;
    let mut thread_ids = Vec::new();
    for (candidates, query) in &named {
        if thread_ids.is_empty() {
            thread_ids = labels::check(&scope, candidates, query, &filter).await?;
        }
    }
    let extended = asker.is_none_or(Peer::extended_items);
    let checker = Checker::new(ranking.query.clone(), filter, extended);
    let (hits, next_cursor) = page.fill(&ranking, scope, checker).await?;
    let (data, more) = hits.into_iter().unzip();
    Ok(ItemSearchResponse { data, next_cursor }.extended(|ext| {
        (ext.data, ext.thread_ids, ext.corrections) = (more, thread_ids, ranking.corrections);
    }))
}

fn filter_of(params: &ItemSearchParams, ext: &ItemSearchParamsExt) -> Result<Filter> {
    let (since, until) = (ext.since.unwrap_or(i64::MIN), ext.until.unwrap_or(i64::MAX));
    if since > until {
        return Err(invalid(format!("since ({since}) is after until ({until})")));
    }
    let file = ext.file.as_deref().map(file_filter).transpose()?;
    Ok(Filter {
        types: params.types.clone().unwrap_or_default(),
        period: ext.since.or(ext.until).map(|_| since..until),
        file,
    })
}

/// The threads to search, and for an ephemeral one an index of what is not stored.
async fn scope_of(
    indexer: &Indexer,
    params: &ItemSearchParams,
    place: &Place,
) -> Result<(SearchScope, Option<Arc<Snapshot>>)> {
    let Some(id) = params.thread_id else {
        return Ok((SearchScope::of(&indexer.threads.store, place).await?, None));
    };
    let (loaded, mut scope) =
        (indexer.threads.load(id).await?, SearchScope::nothing(&indexer.threads.store));
    let snapshot = loaded.snapshot().await?;
    if !place.has(&snapshot.record.info) {
        return Ok((scope, None));
    }
    scope.admit(id, snapshot.history.ancestry.clone()).await?;
    if params.include_children == Some(true) {
        scope.admit_children(id).await?;
    }
    let unstored =
        if loaded.is_ephemeral() { Some(index_in_memory(indexer, &snapshot).await?) } else { None };
    Ok((scope, unstored))
}

async fn index_in_memory(indexer: &Indexer, snapshot: &ThreadSnapshot) -> Result<Arc<Snapshot>> {
    let nothing = Snapshot::default();
    let mut feed = Feed::new(snapshot.history.ancestry.store(), &nothing, usize::MAX);
    for segment in snapshot.history.ancestry.segments().await? {
        if indexer.threads.store.lane(segment.lane).await?.is_none() {
            feed.segment(segment).await?;
        }
    }
    let edits = feed.edits;
    blocking(move || {
        let mut index = Index::in_memory()?;
        index.commit(edits, Checkpoint::default())?;
        Ok(Arc::clone(index.snapshot()))
    })
    .await
}

/// The part of a ranking that one call gives.
struct Page {
    /// How many candidates the earlier pages have passed, which is all that a cursor says.
    passed: usize,
    size: usize,
    per_thread: Option<u32>,
}

impl Page {
    fn of(params: &ItemSearchParams, ext: &ItemSearchParamsExt) -> Result<Self> {
        if ext.per_thread == Some(0) {
            return Err(invalid("perThread must be 1 or more; leave it out for no limit"));
        }
        let count = |cursor: &str| cursor.strip_prefix("rank:")?.parse().ok();
        let passed = params.cursor.as_deref().map_or(Some(0), count).ok_or_else(|| {
            invalid("invalid cursor; pass the nextCursor of an earlier item/search, or none")
        })?;
        Ok(Self { passed, size: page_size(params.limit), per_thread: ext.per_thread })
    }

    /// The hits, and the cursor of the next page.
    async fn fill(
        &self,
        ranking: &Ranking,
        mut scope: SearchScope,
        mut checker: Checker,
    ) -> Result<(Vec<Hit>, Option<String>)> {
        let (mut hits, mut taken) = (Vec::new(), HashMap::<ThreadId, u32>::new());
        // What each thread has had is found by going over the earlier pages again.
        let mut next = if self.per_thread.is_some() { 0 } else { self.passed };
        let mut wanted = self.passed.saturating_add(2 * self.size + 8);
        loop {
            let candidates = ranking.best(wanted);
            for (number, candidate) in candidates.iter().enumerate().skip(next) {
                tokio::task::coop::consume_budget().await;
                let holder = unless_damaged(scope.holder(candidate.position).await)?;
                let Some(holder) = holder.flatten() else { continue };
                let taken = taken.entry(holder.thread).or_default();
                if Some(*taken) == self.per_thread {
                    continue;
                }
                let hit = unless_damaged(checker.check(&holder, candidate).await)?;
                let Some(hit) = hit.flatten() else { continue };
                if hits.len() == self.size {
                    return Ok((hits, Some(format!("rank:{number}"))));
                }
                *taken += 1;
                hits.extend((number >= self.passed).then_some(hit));
            }
            if candidates.len() < wanted {
                return Ok((hits, None));
            }
            (next, wanted) = (wanted, wanted.saturating_mul(8));
        }
    }
}
