//! What a compaction would do, with nothing changed and no model called.

use super::{CompactionOrder, prepare::planner};
use crate::{
    context::{self, Policy},
    model::CompactionStrategy,
    protocol::{Extended, Result, ThreadCompactPreviewResponse, Verdict},
    service::{history::ThreadSnapshot, tasks::off_thread},
};

pub(crate) async fn preview(
    snapshot: &ThreadSnapshot,
    policy: Policy,
    order: CompactionOrder,
) -> Result<Extended<ThreadCompactPreviewResponse>> {
    let window = snapshot.window().await?;
    let planner = planner(snapshot, policy.clone(), order.request).await?;
    off_thread(move || {
        let (tokens, steps) = (planner.tokens_before(), context::view(&window).steps);
        let mut preview = Extended::from(ThreadCompactPreviewResponse {
            tokens,
            context_window: policy.window(),
            limit_tokens: policy.limit(),
            tokens_after: tokens,
            pending_tool_calls: context::pending_calls(&steps),
            ..Default::default()
        });
        let strategy = order.strategy.unwrap_or(policy.strategy());
        let is_unwritten = order.summary.is_none() && strategy != CompactionStrategy::Extractive;
        let planned = match order.summary {
            Some(summary) => planner.provided(summary)?,
            None if is_unwritten => planner.unwritten()?,
            None => planner.extractive()?,
        };
        if let Some(planned) = planned {
            let Extended { base, ext } = &mut preview;
            [ext.masked, ext.folded] = context::losses(&window.steps, &planned.cut, &window);
            base.folded_items = ext.folded.len() as u64;
            base.dropped =
                context::dropped(&steps, &planned.cut, &planned.body, &window.settings.cwd);
            if is_unwritten {
                base.dropped.iter_mut().for_each(|fact| fact.verdict = Verdict::Unknown);
            }
            base.tokens_after = planned.tokens_after;
        }
        Ok(preview)
    })
    .await?
}
