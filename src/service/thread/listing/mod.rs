//! The stored threads that a request lists, in its order.
//!
//! Most filters have a listing in the store, in either order, so a page costs what it holds. The
//! others give a set of threads, which is read whole if it is small or a short walk does not fill
//! the page.

mod filter;

use std::collections::HashSet;

use self::filter::Filter;
pub(crate) use self::filter::file_filter;
use crate::{
    model::ThreadId,
    protocol::{Extended, Result, SortDirection, ThreadListParams, ThreadSortKey, page_size},
    service::{
        connections::Caller,
        history::{Cursor, direction, foreign_cursor},
    },
    store::{
        Direction, ListOrder, ListQuery, ListScope, Store, ThreadRecord, list_all, session_key,
    },
};

/// How many threads a short walk looks at.
const SHORT_WALK: usize = 256;

/// A place in a listing: a time, and a thread.
type Key = (i64, ThreadId);

/// A walk through the threads that a request lists, from its cursor on.
pub(crate) struct Listing<'a> {
    filter: Filter<'a>,
    order: ListOrder,
    direction: Direction,
    after: Option<Key>,
    /// A page and one more.
    wanted: usize,
}

impl<'a> Listing<'a> {
    pub fn new(caller: &Caller, request: &'a Extended<ThreadListParams>) -> Result<Self> {
        let (filter, params) = (Filter::new(caller, request)?, &request.base);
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
        Ok(Self { filter, order, direction, after, wanted: page_size(params.limit) + 1 })
    }

    /// The file that the threads must have changed. The caller [`restrict`](Self::restrict)s to them.
    pub fn file(&self) -> Option<&str> {
        self.filter.file.as_deref()
    }

    pub fn search_term(&self) -> Option<&str> {
        self.filter.params.search_term.as_deref()
    }

    /// Lists no thread but these.
    pub fn restrict(&mut self, mut threads: HashSet<ThreadId>) {
        if let Some(earlier) = &self.filter.among {
            threads.retain(|id| earlier.contains(id));
        }
        self.filter.among = Some(threads.into());
    }

    /// The next threads: a page and one more, if there are so many.
    pub async fn next(&mut self, store: &dyn Store) -> Result<Vec<ThreadRecord>> {
        match self.next_nearby(store).await? {
            Some(found) => Ok(found),
            None => self.next_anywhere(store).await,
        }
    }

    /// The same, if they are quick to find.
    pub async fn next_nearby(&mut self, store: &dyn Store) -> Result<Option<Vec<ThreadRecord>>> {
        let params = self.filter.params;
        // Sections are not kept, so no thread is in one.
        if params.section_id.is_some() {
            return Ok(Some(Vec::new()));
        }
        if let Some(ancestor) = params.ancestor_thread_id {
            self.restrict(descendants(store, ancestor).await?);
        }
        if let Some(id) = &params.external_id {
            let thread =
                store.thread_by_key(&session_key(self.filter.owner.as_deref(), id)).await?;
            return Ok(Some(thread.into_iter().filter(|it| self.filter.admits(it)).collect()));
        }
        if self.filter.among.as_ref().is_some_and(|ids| ids.len() <= SHORT_WALK) {
            return self.next_anywhere(store).await.map(Some);
        }
        let found = self.walk(store, self.query(), self.wanted, SHORT_WALK).await?;
        Ok(found.map(|found| self.pass(found)))
    }

    /// The same, once [`next_nearby`](Self::next_nearby) has given none.
    pub async fn next_anywhere(&mut self, store: &dyn Store) -> Result<Vec<ThreadRecord>> {
        let is_timed = self.filter.updated != (i64::MIN..i64::MAX);
        let found = if let Some(ids) = &self.filter.among {
            self.arrange(store.threads(&Vec::from_iter(ids.iter().copied())).await?)
        } else if is_timed && self.order == ListOrder::Created {
            let period = self.within_period(ListOrder::Updated, Direction::Forward, None);
            self.arrange(
                self.walk(store, period, usize::MAX, usize::MAX).await?.unwrap_or_default(),
            )
        } else {
            self.walk(store, self.query(), self.wanted, usize::MAX).await?.unwrap_or_default()
        };
        Ok(self.pass(found))
    }

    /// Keeps a page and one more of `found`, and moves on behind them.
    fn pass(&mut self, mut found: Vec<ThreadRecord>) -> Vec<ThreadRecord> {
        found.truncate(self.wanted);
        self.after = found.last().map(|last| self.order.key(last)).or(self.after);
        found
    }

    fn query(&self) -> ListQuery {
        self.within_period(self.order, self.direction, self.after)
    }

    /// A query that starts no sooner than the first thread that can have changed in the period.
    fn within_period(
        &self,
        order: ListOrder,
        direction: Direction,
        after: Option<Key>,
    ) -> ListQuery {
        let (period, lowest) = (&self.filter.updated, ThreadId::default());
        let after = match (order, direction) {
            // No thread changes before it is created.
            (_, Direction::Backward) => after.into_iter().chain([(period.end, lowest)]).min(),
            (ListOrder::Updated, Direction::Forward) => after.max(Some((period.start, lowest))),
            (ListOrder::Created, Direction::Forward) => after,
        };
        let scope = ListScope::All { archived: false };
        ListQuery { scope, order, direction, after, limit: self.wanted }
    }

    /// The first `wanted` threads that pass, from the filter's listings and not the query's. None
    /// if that takes a look at more than `patience`.
    async fn walk(
        &self,
        store: &dyn Store,
        mut query: ListQuery,
        wanted: usize,
        patience: usize,
    ) -> Result<Option<Vec<ThreadRecord>>> {
        let (scopes, mut found, mut seen) = (self.filter.scopes(), Vec::new(), 0);
        let (order, direction, period) = (query.order, query.direction, &self.filter.updated);
        let is_past_period = |(time, _): Key| match (order, direction) {
            (_, Direction::Forward) => time >= period.end,
            (ListOrder::Updated, Direction::Backward) => time < period.start,
            (ListOrder::Created, Direction::Backward) => false,
        };
        while seen < patience {
            let mut batch = Vec::new();
            for scope in &scopes {
                batch.extend(store.list(&ListQuery { scope: scope.clone(), ..query }).await?);
            }
            sort(&mut batch, order, direction);
            batch.dedup_by_key(|thread| thread.id());
            batch.truncate(query.limit);
            query.after = batch.get(query.limit - 1).map(|last| order.key(last));
            seen += batch.len();
            found.extend(batch.into_iter().filter(|thread| self.filter.admits(thread)));
            if found.len() >= wanted || query.after.is_none_or(is_past_period) {
                return Ok(Some(found));
            }
            query.limit = SHORT_WALK;
        }
        Ok(None)
    }

    /// Those of `threads` that lie ahead and pass the filters on their own fields, in order.
    pub fn arrange(&self, mut threads: Vec<ThreadRecord>) -> Vec<ThreadRecord> {
        let is_ahead = |key: Key| match (self.after, self.direction) {
            (None, _) => true,
            (Some(after), Direction::Forward) => key > after,
            (Some(after), Direction::Backward) => key < after,
        };
        threads.retain(|thread| self.filter.admits(thread) && is_ahead(self.order.key(thread)));
        sort(&mut threads, self.order, self.direction);
        threads
    }

    /// The cursor of a page that starts with `thread`.
    pub fn cursor_at(&self, thread: &ThreadRecord) -> Option<String> {
        let (time, id) = self.order.key(thread);
        Cursor::Threads { by_update: self.order == ListOrder::Updated, time, id }.encode()
    }
}

fn sort(threads: &mut [ThreadRecord], order: ListOrder, direction: Direction) {
    threads.sort_by_key(|thread| order.key(thread));
    if direction == Direction::Backward {
        threads.reverse();
    }
}

/// The threads of `ancestor`'s sub-agents, and of theirs.
async fn descendants(store: &dyn Store, ancestor: ThreadId) -> Result<HashSet<ThreadId>> {
    let (mut found, mut parents) = (HashSet::new(), vec![ancestor]);
    while let Some(parent) = parents.pop() {
        let children = list_all(store, ListScope::Children(parent)).await?;
        parents.extend(children.iter().map(ThreadRecord::id).filter(|id| found.insert(*id)));
    }
    Ok(found)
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
