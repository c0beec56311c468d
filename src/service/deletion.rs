//! Deleting threads: one, or all of an owner or of an age.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    thread::{Draft, Threads},
    transfer,
};
use crate::{
    model::{Seq, ThreadId, seconds},
    protocol::{ErrorKind, Result},
    store::{ListOrder, ListQuery, ListScope, Tag, ThreadRecord, list_all},
};

/// How many deletions are under way at once, so that they share their syncs.
const WIDTH: usize = 128;
const PAGE: usize = 512;

/// Deletes the draft's thread, and gives its last `seq`. `stored` is called before anyone is told.
pub(super) async fn delete(threads: &Threads, draft: Draft, stored: impl FnOnce()) -> Result<Seq> {
    let draft = draft.with_no_running_turn().await?;
    let (loaded, seq) = (draft.thread(), draft.seq() + 1);
    let store = Arc::clone(draft.history().ancestry.store());
    transfer::delete(&*store, draft.record()).await.inspect_err(|_| loaded.doubt())?;
    loaded.mark_unloaded();
    stored();
    loaded.publish_deletion(seq);
    let source = draft.record().info.forked_from.as_ref().map(|origin| origin.thread);
    threads.announce_gap(&*store, loaded.id(), source, loaded.owner_id()).await;
    Ok(seq)
}

/// Which threads to delete, with their sub-agents' threads.
pub(super) struct Pruning {
    pub owner: Option<String>,
    /// In Unix seconds.
    pub updated_before: Option<i64>,
}

impl Pruning {
    /// Gives how many were deleted. Children go before their parents, so one that is cut short
    /// leaves nothing that the next would not find.
    pub async fn run(&self, threads: &Threads, dry_run: bool) -> Result<u64> {
        let generations = self.generations(threads).await?;
        if dry_run {
            return Ok(generations.iter().map(|generation| generation.len() as u64).sum());
        }
        let mut deleted = 0;
        for (depth, generation) in generations.into_iter().enumerate().rev() {
            let delete = |id| self.delete(threads, id, depth == 0);
            // Every deletion that has begun is awaited, since only it tells the subscribers.
            let outcomes: Vec<_> =
                stream::iter(generation).map(delete).buffer_unordered(WIDTH).collect().await;
            deleted += outcomes.into_iter().sum::<Result<u64>>()?;
        }
        Ok(deleted)
    }

    fn matches(&self, thread: &ThreadRecord) -> bool {
        (self.owner.is_none() || self.owner == thread.info.owner) && self.is_old(thread)
    }

    fn is_old(&self, thread: &ThreadRecord) -> bool {
        self.updated_before.is_none_or(|before| seconds(thread.state.updated_at_ms) < before)
    }

    /// Counts 0 for a thread that is gone, or that `must_match` and has been written to meanwhile.
    async fn delete(&self, threads: &Threads, id: ThreadId, must_match: bool) -> Result<u64> {
        match threads.edit(id).await {
            Ok(draft) if must_match && !self.matches(draft.record()) => Ok(0),
            Ok(draft) => delete(threads, draft, || ()).await.map(|_| 1),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(0),
            Err(error) => Err(error),
        }
    }

    /// The matches whose parents stay, then their children, and so on.
    async fn generations(&self, threads: &Threads) -> Result<Vec<Vec<ThreadId>>> {
        let ephemeral = threads.all_in_memory().into_iter().filter(|it| it.is_ephemeral());
        let ephemeral: Vec<_> = ephemeral.filter_map(|it| Some(it.last_seen()?.record)).collect();
        let mut parents = self.stored_matches(threads).await?;
        let matching = ephemeral.iter().filter(|thread| self.matches(thread));
        parents.extend(matching.map(|thread| (thread.id(), thread.info.parent)));

        let is_first =
            |parent: Option<ThreadId>| parent.is_none_or(|it| !parents.contains_key(&it));
        let firsts = parents.iter().filter(|(_, parent)| is_first(**parent));
        let mut generations = vec![firsts.map(|(id, _)| *id).collect::<Vec<_>>()];
        let mut seen: HashSet<_> = generations[0].iter().copied().collect();
        while let Some(latest) = generations.last().filter(|latest| !latest.is_empty()) {
            let mut children = Vec::new();
            let list = |parent| async move {
                list_all(&*threads.store, ListScope::Children(parent)).await.map(|it| (parent, it))
            };
            let mut lists = stream::iter(latest.clone()).map(list).buffered(WIDTH);
            while let Some((parent, stored)) = lists.try_next().await? {
                let own = ephemeral.iter().filter(|thread| thread.info.parent == Some(parent));
                let ids = stored.iter().chain(own).map(ThreadRecord::id);
                children.extend(ids.filter(|id| seen.insert(*id)));
            }
            generations.push(children);
        }
        Ok(generations)
    }

    /// Each with its parent.
    async fn stored_matches(
        &self,
        threads: &Threads,
    ) -> Result<HashMap<ThreadId, Option<ThreadId>>> {
        let mut found = HashMap::new();
        for archived in [false, true] {
            let scope = match &self.owner {
                Some(owner) => ListScope::Tagged { tag: Tag::owner(owner), archived },
                None => ListScope::All { archived },
            };
            let mut query =
                ListQuery { order: ListOrder::Updated, limit: PAGE, ..ListQuery::all(scope) };
            loop {
                let page = threads.store.list(&query).await?;
                let matching = page.iter().filter(|thread| self.matches(thread));
                found.extend(matching.map(|thread| (thread.id(), thread.info.parent)));
                match page.get(PAGE - 1).filter(|last| self.is_old(last)) {
                    Some(last) => query.after = Some(query.order.key(last)),
                    None => break,
                }
            }
        }
        Ok(found)
    }
}
