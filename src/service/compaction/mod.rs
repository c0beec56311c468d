//! Compaction, asked for and automatic.
//!
//! It is planned on a snapshot, with no lock held, and recorded only if the snapshot still stands.

mod consult;
mod handover;
mod prepare;
mod preview;
mod summarise;

use std::sync::Arc;

use self::prepare::Prepared;
pub(crate) use self::{
    consult::consult_on_compaction, handover::*, prepare::CompactionOrder, preview::preview,
    summarise::Summariser,
};
use crate::{
    config::ClientConfig,
    context::{self, Compaction, Policy, Request, Target},
    model::{CompactionStrategy, ItemId, ThreadId, ThreadItem},
    protocol::{Error, ErrorKind, Result, ThreadCompactParams, ThreadCompactResponse},
    service::{
        connections::Caller,
        error::conflict,
        tasks::{Tasks, crashed},
        thread::LoadedThread,
    },
};

/// How often a compaction is planned anew because the thread changed under it.
const ATTEMPTS: usize = 3;

#[derive(Clone)]
pub(crate) struct Compactor {
    tasks: Tasks,
}

impl Compactor {
    pub fn new(tasks: Tasks) -> Self {
        Self { tasks }
    }

    /// Compacts as a request asks.
    pub async fn compact(
        &self,
        caller: &Caller,
        loaded: &Arc<LoadedThread>,
        params: ThreadCompactParams,
    ) -> Result<ThreadCompactResponse> {
        let client = caller.config();
        let (is_dry, expected) = (params.dry_run == Some(true), params.expected_seq);
        let order = CompactionOrder::try_from(params)?;
        if !is_dry {
            // A refusal should come before a model is paid.
            loaded.edit().await?.expect_active(expected)?;
        }
        for _ in 0..ATTEMPTS {
            let base = loaded.snapshot().await?;
            let by_guard = match is_dry {
                true => None,
                false => consult_on_compaction(loaded, &base, client, Some(caller), &order).await?,
            };
            let prepared = match by_guard {
                Some(prepared) => prepared,
                None => self.prepare(base, client, &order).await?,
            };
            let mut response = ThreadCompactResponse {
                compaction: None,
                tokens_before: prepared.tokens_before,
                tokens_after: prepared.tokens_before,
                seq: prepared.base.seq(),
            };
            let Some(Compaction { body, cut, tokens_after }) = prepared.compaction.clone() else {
                return Ok(response);
            };
            let item = ThreadItem::new(ItemId::generate(), body);
            (response.compaction, response.tokens_after) = (Some(item.clone()), tokens_after);
            if is_dry {
                return Ok(response);
            }
            let mut draft = loaded.edit().await?;
            draft.expect_active(expected)?;
            // After a revert, the history that the caller meant is gone. Anything else is tried anew.
            if !draft.history().ancestry.contains(prepared.base.history.head()).await? {
                break;
            }
            if prepared.stands(draft.snapshot()).await? {
                draft.compact(item, cut).await?;
                let window = draft.snapshot().window().await?;
                response.tokens_after = context::tokens(&window, &context::view(&window));
                response.seq = draft.commit_for(caller).await?.seq();
                return Ok(response);
            }
        }
        Err(overtaken(loaded.id()))
    }

    /// Compacts the thread if its policy says that the context is too full. It may be cancelled.
    pub async fn compact_if_needed(
        &self,
        loaded: &Arc<LoadedThread>,
        client: &ClientConfig,
    ) -> Result<()> {
        self.compact_unasked(loaded, client, None, Target::Policy).await.map(drop)
    }

    /// [`compact_if_needed`](Self::compact_if_needed), for a request that reads the context.
    pub async fn compact_for_reader(
        &self,
        loaded: &Arc<LoadedThread>,
        caller: &Caller,
    ) -> Result<()> {
        self.compact_unasked(loaded, caller.config(), Some(caller), Target::Policy).await.map(drop)
    }

    /// Compacts a context that a provider found too large, and says whether it got smaller.
    pub async fn compact_after_overflow(
        &self,
        loaded: &Arc<LoadedThread>,
        client: &ClientConfig,
    ) -> Result<bool> {
        self.compact_unasked(loaded, client, None, Target::Overflowed).await
    }

    async fn compact_unasked(
        &self,
        loaded: &Arc<LoadedThread>,
        client: &ClientConfig,
        caller: Option<&Caller>,
        target: Target,
    ) -> Result<bool> {
        let order = CompactionOrder {
            request: Request { target, keep_recent: None },
            is_automatic: true,
            ..CompactionOrder::default()
        };
        for _ in 0..ATTEMPTS {
            let snapshot = loaded.snapshot().await?;
            let policy = Policy::new(&snapshot.settings, client.context_window);
            let trigger = if target == Target::Overflowed {
                policy.is_automatic().then_some(0)
            } else {
                policy.trigger()
            };
            // A guard that reads the context in order to answer must not be asked again for that.
            let is_held = snapshot.record.info.archived || loaded.awaits_guards_to_compact();
            let Some(trigger) = trigger.filter(|_| !is_held) else {
                return Ok(false);
            };
            if snapshot.context_tokens().await? <= trigger {
                return Ok(false);
            }
            // When what must stay is itself too large, a compaction at every write would not help.
            let helps = |prepared: &Prepared| {
                let enough = trigger.max(prepared.tokens_before / 10 * 9);
                prepared.compaction.as_ref().is_some_and(|planned| planned.tokens_after <= enough)
            };
            // Guards are asked before a model is paid, and not for a plan that is known not to help.
            let planned = match policy.strategy() {
                CompactionStrategy::Model => None,
                _ => Some(self.prepare(snapshot.clone(), client, &order).await?),
            };
            if planned.as_ref().is_some_and(|planned| !helps(planned)) {
                return Ok(false);
            }
            let by_guard =
                match consult_on_compaction(loaded, &snapshot, client, caller, &order).await {
                    Err(error) if error.kind == ErrorKind::Vetoed => return Ok(false),
                    answered => answered?.filter(helps),
                };
            let prepared = match by_guard.or(planned) {
                Some(prepared) => prepared,
                None => self.prepare(snapshot, client, &order).await?,
            };
            if !helps(&prepared) {
                return Ok(false);
            }
            // A commit must run to its end, even if the caller is interrupted.
            let recorded = self.tasks.spawn(prepared.commit_unasked(Arc::clone(loaded)));
            if recorded.await.map_err(crashed)?? {
                return Ok(true);
            }
        }
        Err(overtaken(loaded.id()))
    }
}

pub(crate) fn overtaken(thread: ThreadId) -> Error {
    conflict(format!(
        "the history of thread {thread} changed while it was being compacted, so the summary was \
         discarded; compact again"
    ))
}
