//! What a model should be sent, and making that smaller.

use std::sync::Arc;

use crate::{
    context::{self, Policy},
    model::{Compacted, CompactionStrategy, Cut, TurnId},
    protocol::*,
    service::{
        Service,
        compaction::{CompactionOrder, Summariser, consult_on_compaction, overtaken, preview},
        connections::Caller,
        tasks::off_thread,
        thread::{Control, TurnOwner},
        turns::{RunningTurn, compact_in_turn},
    },
};

pub(crate) async fn thread_context(
    service: &Service,
    caller: &Caller,
    params: ThreadContextParams,
) -> Result<ThreadContextResponse> {
    let loaded = service.threads.load(params.thread_id).await?;
    service.compactor.compact_for_reader(&loaded, caller).await?;
    loaded.snapshot().await?.context(params, caller.peer()).await
}

pub(crate) async fn thread_compact(
    service: &Service,
    caller: &Caller,
    params: ThreadCompactParams,
) -> Result<ThreadCompactResponse> {
    let loaded = service.threads.load(params.thread_id).await?;
    service.compactor.compact(caller, &loaded, params).await
}

pub(crate) async fn thread_compact_start(
    service: &Service,
    caller: &Caller,
    params: ThreadCompactStartParams,
) -> Result<ThreadCompactStartResponse> {
    let (loaded, client) = (service.threads.load(params.thread_id).await?, caller.config());
    let mut by_guard = None;
    if let Some(base) = loaded.snapshot_for_guards(params.expected_seq).await? {
        let order = CompactionOrder::default();
        by_guard = consult_on_compaction(&loaded, &base, client, Some(caller), &order).await?;
    }
    let mut draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    // An agent may compact the turn that it is recording. Any other ends, as it does in Codex.
    if !loaded.is_owned_by(caller.peer().id())
        && !matches!(loaded.turn_owner(), Some(TurnOwner::Nobody))
    {
        draft.interrupt_turn().await?;
    }
    let by_model = Policy::new(draft.settings(), None).strategy() == CompactionStrategy::Model;
    let prepared = if let Some(prepared) = by_guard {
        if !prepared.stands(draft.snapshot()).await? {
            return Err(overtaken(loaded.id()));
        }
        prepared
    } else if !by_model {
        let strategy = Some(CompactionStrategy::Extractive);
        service
            .compactor
            .prepare(
                draft.snapshot().clone(),
                client,
                &CompactionOrder { strategy, ..CompactionOrder::default() },
            )
            .await?
    } else if draft.snapshot().running_turn().is_some() {
        // The model may take minutes, and an interrupt must not wait for it.
        drop(draft);
        let prepared = service
            .compactor
            .prepare(loaded.snapshot().await?, client, &CompactionOrder::default())
            .await?;
        draft = prepared.edit(&loaded).await?.ok_or_else(|| overtaken(loaded.id()))?;
        prepared
    } else {
        Summariser::new(client)?;
        let (id, control) = (TurnId::generate(), Arc::<Control>::default());
        draft.open_turn(id.clone(), TurnOwner::Task(Arc::clone(&control))).await?;
        let seq = draft.commit_for(caller).await?.seq();
        RunningTurn {
            broker: service.broker.clone(),
            thread: loaded,
            id,
            client: client.clone(),
            control,
        }
        .spawn(compact_in_turn);
        return Ok(ThreadCompactStartResponse { seq });
    };
    prepared.record(&mut draft).await?;
    Ok(ThreadCompactStartResponse { seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn thread_compact_preview(
    service: &Service,
    caller: &Caller,
    params: Extended<ThreadCompactPreviewParams>,
) -> Result<Extended<ThreadCompactPreviewResponse>> {
    let Extended { base: params, ext } = params;
    let order = CompactionOrder::try_from(ThreadCompactParams {
        target_tokens: ext.target_tokens,
        keep_recent_tokens: ext.keep_recent_tokens,
        strategy: ext.strategy,
        summary: ext.summary,
        ..ThreadCompactParams::default()
    })?;
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    let window = params.context_window.or(caller.config().context_window);
    preview(&snapshot, Policy::new(&snapshot.settings, window), order).await
}

pub(crate) async fn thread_audit(
    service: &Service,
    _: &Caller,
    params: Extended<ThreadAuditParams>,
) -> Result<Extended<ThreadAuditResponse>> {
    let snapshot = service.threads.snapshot(params.base.thread_id).await?;
    let steps = snapshot.history.steps(1..=snapshot.history.marks.compaction).await?;
    let window = snapshot.window().await?;
    let (mut compactions, mut history) = (Vec::new(), snapshot.history);
    while let Some(compaction) = history.compaction().await? {
        history = history.up_to(compaction.depth - 1).await?;
        // The verdicts do not need the record, which is most of a cut.
        compactions.push(Compacted { cut: Cut { record: None, ..compaction.cut }, ..compaction });
    }
    compactions.reverse();
    off_thread(move || {
        let whole = Cut::default();
        let cut = compactions.last().map_or(&whole, |last| &last.cut);
        let lost = context::losses(&steps, cut, &window);
        let compactions = context::audit(&steps, &compactions, &window.settings.cwd);
        let audit = ThreadAuditResponse { compactions, caveat: context::AUDIT_CAVEAT.to_owned() };
        audit.extended(|ext| [ext.masked, ext.folded] = lost)
    })
    .await
}
