//! Compaction, asked for and automatic.
//!
//! It is planned on a snapshot, with no lock held, and recorded only if the snapshot still stands.

mod prepare;
mod summarise;

use std::sync::Arc;

use self::prepare::Order;
pub(super) use self::{prepare::planner, summarise::Summariser};
use super::{
    Caller, Control, Door, Live, Owner, Path, RunningTurn, Service,
    blocking::{crashed, off_thread},
    conflict,
};
use crate::{
    context::{self, Compaction, Policy, Request, Target},
    model::*,
    protocol::*,
};

/// How often a compaction is planned anew because the thread changed under it.
const ATTEMPTS: usize = 3;

impl Service {
    pub(crate) async fn thread_compact(
        &self,
        caller: &Caller,
        params: ThreadCompactParams,
    ) -> Result<ThreadCompactResponse> {
        let (live, door) = (self.thread(params.thread_id).await?, caller.peer().door());
        let (is_dry, expected) = (params.dry_run == Some(true), params.expected_seq);
        let order = Order::try_from(params)?;
        if !is_dry {
            // A refusal should come before a model is paid.
            live.edit().await?.expect_active(expected)?;
        }
        for _ in 0..ATTEMPTS {
            let prepared = self.prepare(live.path().await?, door, &order).await?;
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
            let mut draft = live.edit().await?;
            draft.expect_active(expected)?;
            // After a revert, the history that the caller meant is gone. Anything else is tried anew.
            if !draft.trail.contains(prepared.base.head()).await? {
                break;
            }
            if prepared.stands(&draft).await? {
                draft.compact(item, cut).await?;
                let window = draft.window().await?;
                response.tokens_after = context::tokens(&window, &context::view(&window));
                response.seq = draft.commit_for(caller).await?.seq();
                return Ok(response);
            }
        }
        Err(overtaken(live.id()))
    }

    pub(crate) async fn thread_compact_start(
        &self,
        caller: &Caller,
        params: ThreadCompactStartParams,
    ) -> Result<ThreadCompactStartResponse> {
        let (live, door) = (self.thread(params.thread_id).await?, caller.peer().door());
        let mut draft = live.edit().await?;
        draft.expect_active(params.expected_seq)?;
        // An agent may compact the turn that it is recording. Any other ends, as it does in Codex.
        if !live.is_owned_by(caller.peer().id()) && !matches!(live.owner(), Some(Owner::Nobody)) {
            draft.interrupt_turn().await?;
        }
        let by_model = Policy::new(&draft.settings, None).strategy() == CompactionStrategy::Model;
        let prepared = if !by_model {
            let strategy = Some(CompactionStrategy::Extractive);
            self.prepare(Path::clone(&draft), door, &Order { strategy, ..Order::default() }).await?
        } else if draft.running_turn().is_some() {
            // The model may take minutes, and an interrupt must not wait for it.
            drop(draft);
            let prepared = self.prepare(live.path().await?, door, &Order::default()).await?;
            draft = prepared.edit(&live).await?.ok_or_else(|| overtaken(live.id()))?;
            prepared
        } else {
            Summariser::new(door)?;
            let (id, control) = (TurnId::generate(), Arc::<Control>::default());
            draft.open_turn(id.clone(), Owner::Task(Arc::clone(&control))).await?;
            let seq = draft.commit_for(caller).await?.seq();
            RunningTurn { service: self.clone(), thread: live, id, door: door.clone(), control }
                .spawn(compact_in_turn);
            return Ok(ThreadCompactStartResponse { seq });
        };
        prepared.record(&mut draft).await?;
        Ok(ThreadCompactStartResponse { seq: draft.commit_for(caller).await?.seq() })
    }

    /// Compacts the thread if its policy says that the context is too full. It may be cancelled.
    pub(crate) async fn compact_if_needed(&self, live: &Arc<Live>, door: &Door) -> Result<()> {
        self.compact_unasked(live, door, Target::Policy).await.map(drop)
    }

    /// Compacts a context that a provider found too large, and says whether it got smaller.
    pub(crate) async fn compact_after_overflow(
        &self,
        live: &Arc<Live>,
        door: &Door,
    ) -> Result<bool> {
        self.compact_unasked(live, door, Target::Overflowed).await
    }

    async fn compact_unasked(&self, live: &Arc<Live>, door: &Door, target: Target) -> Result<bool> {
        let order = Order { request: Request { target, keep_recent: None }, ..Order::default() };
        for _ in 0..ATTEMPTS {
            let path = live.path().await?;
            let policy = Policy::new(&path.settings, door.context_window);
            let trigger = if target == Target::Overflowed {
                policy.is_automatic().then_some(0)
            } else {
                policy.trigger()
            };
            let Some(trigger) = trigger.filter(|_| !path.record.info.archived) else {
                return Ok(false);
            };
            let window = path.window().await?;
            let measure = move || context::tokens(&window, &context::view(&window));
            if off_thread(measure).await? <= trigger {
                return Ok(false);
            }
            let prepared = self.prepare(path, door, &order).await?;
            // When what must stay is itself too large, a compaction at every write would not help.
            let enough = trigger.max(prepared.tokens_before / 10 * 9);
            if prepared.compaction.as_ref().is_none_or(|planned| planned.tokens_after > enough) {
                return Ok(false);
            }
            // A commit must run to its end, even if the caller is interrupted.
            let recorded = self.tasks.spawn(prepared.commit_unasked(Arc::clone(live)));
            if recorded.await.map_err(crashed)?? {
                return Ok(true);
            }
        }
        Err(overtaken(live.id()))
    }
}

/// The work of a turn that `thread/compact/start` opened for a model to write in.
async fn compact_in_turn(turn: RunningTurn) -> Result<(), TurnError> {
    let compacted = async {
        let order = Order::default();
        let preparing = turn.service.prepare(turn.thread.path().await?, &turn.door, &order);
        let Some(prepared) = turn.control.ended.run_until_cancelled(preparing).await.transpose()?
        else {
            return Ok(());
        };
        let mut draft = turn.edit().await?;
        if !prepared.stands(&draft).await? {
            return Err(overtaken(draft.id()));
        }
        prepared.record(&mut draft).await?;
        draft.commit().await.map(drop)
    };
    compacted.await.map_err(|error| TurnError { message: error.message, ..TurnError::default() })
}

fn overtaken(thread: ThreadId) -> Error {
    conflict(format!(
        "the history of thread {thread} changed while it was being compacted, so the summary was \
         discarded; compact again"
    ))
}
