//! Puts a compaction to the thread's guards.

use super::{
    CompactionOrder,
    prepare::{Prepared, planner},
};
use crate::{
    config::ClientConfig,
    context::Policy,
    protocol::{Result, ThreadOperation},
    service::{
        connections::Caller,
        history::ThreadSnapshot,
        tasks::off_thread,
        thread::{LoadedThread, changing},
    },
};

/// Asks the guards about compacting `base`. Gives the compaction if one of them wrote its summary.
pub(crate) async fn consult_on_compaction(
    loaded: &LoadedThread,
    base: &ThreadSnapshot,
    client: &ClientConfig,
    caller: Option<&Caller>,
    order: &CompactionOrder,
) -> Result<Option<Prepared>> {
    if !loaded.is_guarded() {
        return Ok(None);
    }
    let policy = Policy::new(&base.settings, client.context_window);
    let planner = planner(base, policy, order.request).await?;
    let mut question = changing(base, ThreadOperation::Compaction);
    (question.automatic, question.summary) = (Some(order.is_automatic), order.summary.clone());
    let (planner, question) = off_thread(move || {
        // Where no summary would help, another strategy still may, by masking.
        if let Ok(Some(fold)) = planner.fold() {
            question.transcript = Some(planner.transcript(&fold).chunks().concat());
            question.summary_tokens = Some(fold.summary_tokens);
        }
        (planner, question)
    })
    .await?;
    let summary = loaded.consult(caller, &question).await?;
    let Some(summary) = summary.filter(|_| question.transcript.is_some()) else { return Ok(None) };
    let tokens_before = planner.tokens_before();
    let compaction = off_thread(move || planner.provided(summary)).await??;
    let window = base.window().await?;
    Ok(Some(Prepared { base: base.clone(), window, tokens_before, compaction }))
}
