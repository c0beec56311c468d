//! The stored threads that a request lists, in its order.

use super::check_metadata;
use crate::{
    model::{JsonObject, ThreadId},
    protocol::{CwdFilter, Result, SortDirection, ThreadListParams, ThreadSortKey, page_size},
    service::{
        connections::Caller,
        history::{Cursor, direction, foreign_cursor},
    },
    store::{Direction, ListOrder, ListQuery, ListScope, Store, ThreadRecord},
};

/// How many generations `ancestorThreadId` looks up. It also ends a cycle.
const GENERATIONS: usize = 64;

/// `thread/list`'s filters, ready to apply.
struct Filter<'a> {
    params: &'a ThreadListParams,
    folders: Vec<String>,
    metadata: JsonObject,
    term: Option<String>,
}

/// A walk through the threads that a request lists, from its cursor on.
pub(crate) struct Listing<'a> {
    filter: Filter<'a>,
    query: ListQuery,
}

impl<'a> Listing<'a> {
    pub fn new(caller: &Caller, params: &'a ThreadListParams) -> Result<Self> {
        let filter = Filter::new(caller, params)?;
        let by_update = !matches!(params.sort_key, None | Some(ThreadSortKey::CreatedAt));
        let order = if by_update { ListOrder::Updated } else { ListOrder::Created };
        let direction = direction(params.sort_direction.unwrap_or(SortDirection::Desc));
        let after = match params.cursor.as_deref().map(Cursor::decode).transpose()? {
            None => None,
            Some(Cursor::Threads { by_update: its, time, id }) if its == by_update => {
                Some((time, just_before(id, direction)))
            }
            Some(_) => return Err(foreign_cursor()),
        };
        let limit = page_size(params.limit) + 1;
        Ok(Self {
            query: ListQuery { scope: filter.scope(), order, direction, after, limit },
            filter,
        })
    }

    /// The next threads: a page and one more, if there are so many.
    pub async fn next(&mut self, store: &dyn Store) -> Result<Vec<ThreadRecord>> {
        let found = self.filter.matching(store, self.query.clone()).await?;
        self.query.after = found.last().map(|last| self.query.order.key(last)).or(self.query.after);
        Ok(found)
    }

    /// Those of `threads` that lie ahead and pass the filters on their own fields, in order.
    pub fn arrange(&self, mut threads: Vec<ThreadRecord>) -> Vec<ThreadRecord> {
        let ListQuery { order, direction, after, .. } = self.query;
        let compare = |a: (i64, ThreadId), b| {
            if direction == Direction::Forward { a.cmp(&b) } else { a.cmp(&b).reverse() }
        };
        threads.retain(|thread| {
            self.filter.admits(thread)
                && after.is_none_or(|after| compare(after, order.key(thread)).is_lt())
        });
        threads.sort_by(|a, b| compare(order.key(a), order.key(b)));
        threads
    }

    /// The cursor of a page that starts with `thread`.
    pub fn cursor_at(&self, thread: &ThreadRecord) -> Option<String> {
        let (time, id) = self.query.order.key(thread);
        Cursor::Threads { by_update: self.query.order == ListOrder::Updated, time, id }.encode()
    }
}

/// The id next to `id`, so that a page which starts after it starts with `id`.
fn just_before(id: ThreadId, direction: Direction) -> ThreadId {
    let number = u128::from_be_bytes(*id.as_bytes());
    let next = if direction == Direction::Forward {
        number.saturating_sub(1)
    } else {
        number.saturating_add(1)
    };
    ThreadId::from_bytes(next.to_be_bytes())
}

impl<'a> Filter<'a> {
    fn new(caller: &Caller, params: &'a ThreadListParams) -> Result<Self> {
        let folders = params
            .cwd
            .iter()
            .flat_map(CwdFilter::as_slice)
            .map(|cwd| caller.config().absolute(cwd));
        Ok(Self {
            params,
            folders: folders.collect(),
            metadata: params.metadata.as_ref().map(check_metadata).transpose()?.unwrap_or_default(),
            term: params.search_term.as_deref().map(str::to_lowercase),
        })
    }

    fn archived(&self) -> bool {
        self.params.archived == Some(true)
    }

    /// The smallest listing that holds every match.
    fn scope(&self) -> ListScope {
        match (self.params.parent_thread_id, self.folders.as_slice()) {
            (Some(parent), _) => ListScope::Children(parent),
            (None, [cwd]) => ListScope::Folder { cwd: cwd.clone(), archived: self.archived() },
            (None, _) => ListScope::All { archived: self.archived() },
        }
    }

    fn admits(&self, thread: &ThreadRecord) -> bool {
        let (params, info) = (self.params, &*thread.info);
        let among = |allowed: &Option<Vec<String>>, value: &str| {
            allowed
                .as_ref()
                .is_none_or(|allowed| allowed.is_empty() || allowed.iter().any(|one| one == value))
        };
        let mentions = |term: &String| {
            info.name.iter().chain([&info.preview]).any(|text| text.to_lowercase().contains(term))
        };
        info.archived == self.archived()
            && (self.folders.is_empty() || self.folders.contains(&info.cwd))
            && params.parent_thread_id.is_none_or(|parent| info.parent == Some(parent))
            && params
                .project_id
                .as_ref()
                .is_none_or(|project| info.project_id.as_ref() == Some(project))
            && params.included_thread_ids.as_ref().is_none_or(|ids| ids.contains(&info.id))
            && params.excluded_thread_ids.as_ref().is_none_or(|ids| !ids.contains(&info.id))
            && info
                .model_provider
                .as_ref()
                .is_none_or(|provider| among(&params.model_providers, provider))
            && among(&params.originators, info.originator.as_deref().unwrap_or_default())
            && self.term.as_ref().is_none_or(mentions)
            && self.has_source_kind(thread)
            && self.has_metadata(thread)
    }

    /// Codex's picker asks for `vscode`, and has no use for a thread with nothing in it.
    fn has_source_kind(&self, thread: &ThreadRecord) -> bool {
        let is = |kind: &String| match kind.as_str() {
            "vscode" => thread.state.turn_count > 0,
            "subAgent" | "subAgentThreadSpawn" => thread.info.parent.is_some(),
            _ => false,
        };
        self.params
            .source_kinds
            .as_ref()
            .is_none_or(|kinds| kinds.is_empty() || kinds.iter().any(is))
    }

    fn has_metadata(&self, thread: &ThreadRecord) -> bool {
        let has_all = |its: JsonObject| {
            self.metadata
                .iter()
                .all(|(key, value)| its.get(key).is_some_and(|its| its.same_value(value)))
        };
        self.metadata.is_empty()
            || thread.info.metadata.as_ref().is_some_and(|its| its.parse().is_ok_and(has_all))
    }

    /// Up to `query.limit` threads that pass the filter.
    async fn matching(&self, store: &dyn Store, mut query: ListQuery) -> Result<Vec<ThreadRecord>> {
        // Sections are not kept, so no thread is in one.
        if self.params.section_id.is_some() {
            return Ok(Vec::new());
        }
        if let Some(key) = &self.params.external_id {
            return Ok(store
                .thread_by_external_id(key)
                .await?
                .into_iter()
                .filter(|thread| self.admits(thread))
                .collect());
        }
        let (wanted, mut found) = (query.limit, Vec::new());
        loop {
            let batch = store.list(&query).await?;
            let is_last = batch.len() < query.limit;
            query.after = batch.last().map(|thread| query.order.key(thread));
            for thread in batch.into_iter().filter(|thread| self.admits(thread)) {
                if found.len() < wanted && self.descends(store, &thread).await? {
                    found.push(thread);
                }
            }
            if is_last || found.len() == wanted {
                return Ok(found);
            }
            query.limit = 256;
        }
    }

    async fn descends(&self, store: &dyn Store, thread: &ThreadRecord) -> Result<bool> {
        let Some(ancestor) = self.params.ancestor_thread_id else { return Ok(true) };
        let mut parent = thread.info.parent;
        for _ in 0..GENERATIONS {
            match parent {
                Some(id) if id != ancestor => {
                    parent = store.thread(id).await?.and_then(|thread| thread.info.parent)
                }
                _ => break,
            }
        }
        Ok(parent == Some(ancestor))
    }
}
