//! `item/search`: the index ranks, and each hit is then read from the store and checked.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use super::{
    Indexer,
    feed::{Feed, unless_damaged},
    indexer::blocking,
    scope::{Holder, SearchScope},
    wait::Waiter,
};
use crate::{
    context,
    model::{Depth, Part, Step, ThreadId, ThreadItem, Window},
    protocol::{ItemSearchHit, ItemSearchParams, ItemSearchResponse, Result, page_size},
    search::{Candidate, Checkpoint, Index, Query, Snapshot},
    service::{
        connections::Peer,
        error::invalid,
        history::{History, ThreadSnapshot},
    },
    store::{EntryKind, Key},
};

/// One search under way.
struct Search {
    query: Query,
    scope: SearchScope,
    /// Whether the caller may see the types that Codex lacks.
    extended: bool,
    /// Each thread's compaction and pins, without its steps.
    windows: HashMap<ThreadId, Window>,
}

/// With no `asker`, the search is the built-in runner's, which sees every type of item.
pub(crate) async fn search_items(
    indexer: &Indexer,
    params: ItemSearchParams,
    asker: Option<&Peer>,
) -> Result<ItemSearchResponse> {
    let extended = asker.is_none_or(Peer::extended_items);
    let (scope, unstored) = scope_of(indexer, &params).await?;
    let (query, lanes, types) =
        (Query::parse(&params.query), scope.in_index(), params.types.unwrap_or_default());
    let (mut passed, limit) = (parse_cursor(params.cursor.as_deref())?, page_size(params.limit));
    let mut data = Vec::new();
    if query.is_empty() {
        return Ok(ItemSearchResponse { data, next_cursor: None });
    }
    let mut search = Search { query: query.clone(), scope, extended, windows: HashMap::new() };
    let waiter = Waiter::new(&lanes, asker);
    let rank = move |stored: Arc<Snapshot>| {
        let snapshot =
            unstored.map_or_else(|| Arc::clone(&stored), |own| Arc::new(stored.join(&own)));
        snapshot.rank(&query, &lanes, &types)
    };
    let ranking = indexer.read_index(waiter, rank).await?;
    let mut wanted = passed.saturating_add(2 * limit + 8);
    loop {
        let candidates = ranking.best(wanted);
        for candidate in candidates.iter().skip(passed) {
            if let Some(hit) = unless_damaged(search.check(candidate).await)?.flatten() {
                if data.len() == limit {
                    return Ok(ItemSearchResponse {
                        data,
                        next_cursor: Some(format!("rank:{passed}")),
                    });
                }
                data.push(hit);
            }
            passed += 1;
            tokio::task::coop::consume_budget().await;
        }
        if candidates.len() < wanted {
            return Ok(ItemSearchResponse { data, next_cursor: None });
        }
        wanted = wanted.saturating_mul(8);
    }
}

/// The threads to search, and for an ephemeral one an index of what is not stored.
async fn scope_of(
    indexer: &Indexer,
    params: &ItemSearchParams,
) -> Result<(SearchScope, Option<Arc<Snapshot>>)> {
    let Some(id) = params.thread_id else {
        return Ok(match &params.cwd {
            Some(cwd) => (SearchScope::folder(&indexer.threads.store, cwd).await?, None),
            None => (SearchScope::everything(&indexer.threads.store), None),
        });
    };
    let (loaded, mut scope) =
        (indexer.threads.load(id).await?, SearchScope::nothing(&indexer.threads.store));
    let snapshot = loaded.snapshot().await?;
    if params.cwd.as_ref().is_some_and(|cwd| *cwd != snapshot.record.info.cwd) {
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

/// A cursor counts the candidates that earlier pages have passed.
fn parse_cursor(cursor: Option<&str>) -> Result<usize> {
    let Some(cursor) = cursor else { return Ok(0) };
    let passed = cursor.strip_prefix("rank:").and_then(|count| count.parse().ok());
    passed.ok_or_else(|| {
        invalid("invalid cursor; pass the nextCursor of an earlier item/search, or none")
    })
}

impl Search {
    /// The hit, if a living thread has the candidate and its stored text matches.
    async fn check(&mut self, candidate: &Candidate) -> Result<Option<ItemSearchHit>> {
        let Some(holder) = self.scope.holder(candidate.position).await? else { return Ok(None) };
        let depth = candidate.position.depth;
        let entry = holder.ancestry.entry(depth).await?;
        let Some(reference) = entry.items().get(candidate.part).cloned() else { return Ok(None) };
        let turn = reference.finishes.map_or(entry.marks.turn, |origin| origin.turn);
        // The entry that finishes an item holds all of it, and stands for it alone.
        if reference.open
            && holder.ancestry.find(Key::item(&reference.id), Some(turn)).await?.last()
                > Some(&depth)
        {
            return Ok(None);
        }
        let history = History { ancestry: holder.ancestry.clone(), marks: entry.marks };
        let Some(part) = history.parts(&entry).await?.into_iter().nth(candidate.part) else {
            return Ok(None);
        };
        let item = part.item().clone();
        let is_visible = self.extended || !item.body().is_extended();
        let Some(snippet) = self.snippet(&item).filter(|_| is_visible) else { return Ok(None) };
        // A window's steps hold no compaction: the view adds the one in force.
        let parts = if matches!(entry.kind, EntryKind::Compaction { .. }) {
            Vec::new()
        } else {
            vec![part]
        };
        let shown = self
            .as_in_context(&holder, depth, parts)
            .await?
            .filter(|shown| shown.id() == item.id());
        Ok(Some(ItemSearchHit {
            thread_id: holder.thread,
            turn_id: history.turn_id(turn).await?,
            item_id: reference.id,
            r#type: item.body().type_name().to_owned(),
            in_context: shown.is_some_and(|shown| {
                shown.json() == item.json() || self.still_shows(&shown, &snippet)
            }),
            snippet,
            score: candidate.score,
        }))
    }

    fn snippet(&self, item: &ThreadItem) -> Option<String> {
        self.query.snippet(&context::item_text(item))
    }

    /// Whether a masked or clipped item has kept as much of the query as `snippet` holds.
    fn still_shows(&self, reduced: &ThreadItem, snippet: &str) -> bool {
        let matches = |text: &str| self.query.highlights(text).len();
        self.snippet(reduced).is_some_and(|kept| matches(&kept) >= matches(snippet))
    }

    /// What the holder's context has of the entry at `depth`, found by viewing that step alone.
    async fn as_in_context(
        &mut self,
        holder: &Holder,
        depth: Depth,
        parts: Vec<Part>,
    ) -> Result<Option<ThreadItem>> {
        if !holder.is_on_path {
            return Ok(None);
        }
        let window = match self.windows.entry(holder.thread) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let history = History::load(holder.ancestry.clone()).await?;
                let compaction = history.compaction().await?.map(Arc::new);
                let pinned =
                    if compaction.is_some() { history.pinned().await? } else { Vec::new() };
                unknown.insert(Window { compaction, pinned, ..Window::default() })
            }
        };
        window.steps = vec![Arc::new(Step::new(depth, None, parts, None))];
        let steps = context::view(window).steps;
        let mut parts =
            steps.iter().filter(|step| step.depth == depth).flat_map(|step| &step.parts);
        Ok(parts.next().map(|part| part.item().clone()))
    }
}
