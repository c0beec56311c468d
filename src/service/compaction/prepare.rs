//! Makes a compaction from a snapshot, by any strategy, and records it if the snapshot still stands.

use std::sync::Arc;

use super::{Compactor, Summariser};
use crate::{
    config::ClientConfig,
    context::{Compaction, Planner, Policy, Request, Target, Unreachable},
    model::{CompactionStrategy, ItemId, ThreadItem, Window},
    protocol::{Error, ErrorKind, Result, ThreadCompactParams},
    service::{
        error::invalid,
        history::ThreadSnapshot,
        tasks::off_thread,
        thread::{Draft, LoadedThread},
    },
};

/// A compaction to make.
#[derive(Default)]
pub(crate) struct CompactionOrder {
    pub request: Request,
    pub strategy: Option<CompactionStrategy>,
    pub summary: Option<String>,
    pub instructions: Option<String>,
    /// Whether the thread's policy calls for it, and no request.
    pub is_automatic: bool,
}

/// A compaction, and what it was made from.
pub(crate) struct Prepared {
    pub base: ThreadSnapshot,
    pub(super) window: Arc<Window>,
    pub tokens_before: u64,
    /// None when nothing can be saved.
    pub compaction: Option<Compaction>,
}

impl Compactor {
    pub async fn prepare(
        &self,
        base: ThreadSnapshot,
        client: &ClientConfig,
        order: &CompactionOrder,
    ) -> Result<Prepared> {
        let policy = Policy::new(&base.settings, client.context_window);
        let strategy = order.strategy.unwrap_or(policy.strategy());
        let summariser =
            (strategy == CompactionStrategy::Model).then(|| Summariser::new(client)).transpose()?;
        let window = base.window().await?;
        let planner = planner(&base, policy.clone(), order.request).await?;
        let tokens_before = planner.tokens_before();
        let compaction = match (summariser, order.summary.clone()) {
            (Some(summariser), _) => {
                let summariser =
                    summariser.instructed(policy.prompt(), order.instructions.as_deref());
                self.compact_by_model(planner, &summariser).await?
            }
            (None, Some(summary)) => off_thread(move || planner.provided(summary)).await??,
            (None, None) if strategy == CompactionStrategy::Provided => {
                return Err(invalid("the strategy `provided` needs a `summary`"));
            }
            (None, None) => off_thread(move || planner.extractive()).await??,
        };
        Ok(Prepared { base, window, tokens_before, compaction })
    }

    async fn compact_by_model(
        &self,
        planner: Planner,
        summariser: &Summariser<'_>,
    ) -> Result<Option<Compaction>> {
        let (planner, folded) = off_thread(move || {
            let folded =
                planner.fold().map(|fold| fold.map(|fold| (planner.transcript(&fold), fold)));
            (planner, folded)
        })
        .await?;
        let Some((transcript, fold)) = folded? else { return Ok(None) };
        let summary = self.summarise(summariser, transcript, fold.summary_tokens).await?;
        Ok(off_thread(move || planner.written(fold, &summary)).await??)
    }
}

/// Measures the context at `path`.
pub(super) async fn planner(
    snapshot: &ThreadSnapshot,
    policy: Policy,
    request: Request,
) -> Result<Planner> {
    let window = snapshot.window().await?;
    let history = match Planner::needs_history(&window) {
        true => Some(snapshot.history.steps(1..=snapshot.history.depth()).await?),
        false => None,
    };
    off_thread(move || Planner::new(window, history, policy, request)).await
}

impl Prepared {
    /// Whether the thread has only grown since. A revert, a redaction or another compaction would
    /// each make the summary wrong.
    pub async fn stands(&self, now: &ThreadSnapshot) -> Result<bool> {
        let state = |snapshot: &ThreadSnapshot| {
            (snapshot.history.marks.compaction, snapshot.record.info.redactions.count)
        };
        Ok(state(now) == state(&self.base)
            && now.history.ancestry.contains(self.base.history.head()).await?)
    }

    /// A draft to record it in, if it still stands.
    pub async fn edit(&self, loaded: &Arc<LoadedThread>) -> Result<Option<Draft>> {
        let draft = loaded.edit().await?;
        Ok(self.stands(draft.snapshot()).await?.then_some(draft))
    }

    /// Records the compaction. If there is none, it records one that leaves the context as it is.
    pub async fn record(self, draft: &mut Draft) -> Result<()> {
        let Compaction { body, cut, .. } =
            self.compaction.unwrap_or_else(|| Compaction::idle(&self.window, self.tokens_before));
        draft.compact(ThreadItem::new(ItemId::generate(), body), cut).await
    }

    /// Commits a compaction that nobody asked for, and says whether it still stood.
    pub async fn commit_unasked(self, loaded: Arc<LoadedThread>) -> Result<bool> {
        let Some(mut draft) = self.edit(&loaded).await? else { return Ok(false) };
        // Only the last turn can be continued, so an interrupted one must not be followed by another.
        let ending = draft.reopen_interrupted_turn().await?;
        self.record(&mut draft).await?;
        if let Some(ending) = ending {
            draft.end_turn_again(ending).await?;
        }
        draft.commit().await?;
        Ok(true)
    }
}

impl TryFrom<ThreadCompactParams> for CompactionOrder {
    type Error = Error;

    fn try_from(params: ThreadCompactParams) -> Result<Self> {
        let ThreadCompactParams { summary, instructions, .. } = params;
        let strategy = params.strategy.or(summary.as_ref().map(|_| CompactionStrategy::Provided));
        match &summary {
            Some(_) if strategy != Some(CompactionStrategy::Provided) => {
                return Err(invalid(
                    "summary: it goes only with the strategy `provided`; leave one of them out",
                ));
            }
            Some(summary) if summary.trim().is_empty() => {
                return Err(invalid(
                    "summary: it is empty; write one, or leave it out to have one made",
                ));
            }
            _ => {}
        }
        let target = params.target_tokens.map_or(Target::Policy, Target::Exactly);
        let request = Request { target, keep_recent: params.keep_recent_tokens };
        Ok(Self { request, strategy, summary, instructions, is_automatic: false })
    }
}

impl From<Unreachable> for Error {
    fn from(cause: Unreachable) -> Self {
        let message =
            format!("{cause}; raise targetTokens, or leave it out to get as near as can be");
        Self::new(ErrorKind::CannotCompact, message).with("leastTokens", cause.least)
    }
}
