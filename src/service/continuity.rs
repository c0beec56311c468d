//! Continuity across compactions and tools: the audit, the preview, the handover and its restoring.

use serde::Deserialize;

use super::{
    Caller, NewThread, Owner, Service, absolute,
    blocking::off_thread,
    compact::{Summariser, planner},
    invalid,
    methods::fitting_name,
    opened,
};
use crate::{
    context::{self, Dossier, Policy, Request},
    model::*,
    protocol::*,
    store::ThreadInfo,
};

const HANDOVER_TOKENS: u64 = 8000;

impl Service {
    pub(crate) async fn thread_audit(
        &self,
        _: &Caller,
        params: ThreadAuditParams,
    ) -> Result<ThreadAuditResponse> {
        let path = self.path(params.thread_id).await?;
        let steps = path.steps(1..=path.marks.compaction).await?;
        let (mut compactions, mut history) = (Vec::new(), path.history);
        while let Some(compaction) = history.compaction().await? {
            history = history.up_to(compaction.depth - 1).await?;
            // The verdicts do not need the record, which is most of a cut.
            compactions
                .push(Compacted { cut: Cut { record: None, ..compaction.cut }, ..compaction });
        }
        compactions.reverse();
        let compactions = off_thread(move || context::audit(&steps, &compactions)).await?;
        Ok(ThreadAuditResponse { compactions, caveat: context::AUDIT_CAVEAT.to_owned() })
    }

    pub(crate) async fn thread_compact_preview(
        &self,
        caller: &Caller,
        params: ThreadCompactPreviewParams,
    ) -> Result<ThreadCompactPreviewResponse> {
        let path = self.path(params.thread_id).await?;
        let policy = Policy::new(
            &path.settings,
            params.context_window.or(caller.peer().door().context_window),
        );
        let (window, planner) =
            (path.window().await?, planner(&path, policy.clone(), Request::default()).await?);
        off_thread(move || {
            let (tokens, steps) = (planner.tokens_before(), context::view(&window).steps);
            let mut preview = ThreadCompactPreviewResponse {
                tokens,
                context_window: policy.window(),
                limit_tokens: policy.limit(),
                tokens_after: tokens,
                pending_tool_calls: context::pending_calls(&steps),
                ..Default::default()
            };
            if let Some(compaction) = planner.extractive()? {
                let folded = steps.iter().filter(|step| !compaction.cut.keeps(step.depth));
                let parts = folded.flat_map(|step| &step.parts);
                preview.folded_items =
                    parts.filter(|part| matches!(part, Part::Begin(_))).count() as u64;
                preview.dropped = context::dropped(&steps, &compaction.cut, &compaction.body);
                preview.tokens_after = compaction.tokens_after;
            }
            Ok(preview)
        })
        .await?
    }

    pub(crate) async fn thread_handover(
        &self,
        caller: &Caller,
        params: ThreadHandoverParams,
    ) -> Result<ThreadHandoverResponse> {
        let (live, door) = (self.thread(params.thread_id).await?, caller.peer().door());
        let summariser = match params.strategy.unwrap_or_default() {
            CompactionStrategy::Extractive => None,
            CompactionStrategy::Model => Some(Summariser::new(door)?),
            CompactionStrategy::Provided => {
                return Err(invalid("strategy: a handover is `extractive` or `model`"));
            }
        };
        let path = live.path().await?;
        let (thread, window, history) =
            (live.describe(&path), path.window().await?, path.steps(1..=path.depth()).await?);
        let mut dossier = off_thread(move || Dossier::new(&thread, &window, &history)).await?;
        let tokens = params.max_tokens.unwrap_or(HANDOVER_TOKENS);
        if let Some(summariser) = summariser {
            let (policy, share) = (
                Policy::new(&path.settings, door.context_window),
                (tokens / 3).clamp(1, HANDOVER_TOKENS),
            );
            let transcript = dossier.transcript(policy.window(), share);
            dossier.add_summary(self.summarise(&summariser, transcript, share).await?);
        }
        let written =
            off_thread(move || dossier.write(params.format.unwrap_or_default(), tokens)).await?;
        Ok(ThreadHandoverResponse {
            handover: written.map_err(|cause| invalid(format!("maxTokens: {cause}; raise it")))?,
        })
    }

    pub(crate) async fn thread_restore(
        &self,
        caller: &Caller,
        params: ThreadRestoreParams,
    ) -> Result<ThreadStartResponse> {
        let mut handover = read_handover(&params.handover)?;
        let (peer, door) = (caller.peer(), caller.peer().door());
        let cwd =
            absolute(params.cwd.as_ref().or(handover.cwd.as_ref()).unwrap_or(&door.cwd), door);
        handover.cwd = Some(cwd.clone());
        let info = ThreadInfo {
            name: handover.name.clone().map(fitting_name),
            originator: Some(peer.client_name().to_owned()),
            ..ThreadInfo::default()
        };
        let settings = Settings {
            cwd,
            developer_instructions: handover.instructions.clone(),
            ..Settings::default()
        };
        let reason = ThreadStartReason::Restore;
        let mut draft = self.create(NewThread { info, settings, ephemeral: false, reason }).await?;
        if let Some(objective) = &handover.goal {
            draft
                .set_goal(Some(&ThreadGoal::new(draft.id(), objective.clone(), seconds(now_ms()))))
                .await?;
        }
        draft.open_turn(TurnId::generate(), Owner::Nobody).await?;
        for body in context::restored_items(&handover) {
            draft.append_item(ThreadItem::new(ItemId::generate(), body)).await?;
        }
        draft.close_turn(TurnStatus::Completed, None).await?;
        draft.start_log_here();
        let (thread, settings) = opened(caller, draft, false).await?;
        Ok(ThreadStartResponse::new(thread, &settings))
    }
}

/// The version is read first, since a later one may have any shape.
fn read_handover(json: &Json) -> Result<Handover> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let malformed = |cause| {
        invalid(format!(
            "handover: {cause}; give the JSON form, which thread/handover makes with format \"json\""
        ))
    };
    if !json.as_str().starts_with('{') {
        return Err(malformed(InvalidJson::new("it is not an object")));
    }
    let Versioned { version } = json.parse().map_err(malformed)?;
    if !(1..=u64::from(HANDOVER_VERSION)).contains(&version) {
        return Err(invalid(format!(
            "handover: its version is {version}, and this threadle reads version \
             {HANDOVER_VERSION}; upgrade threadle, or make the handover again"
        )));
    }
    json.parse().map_err(malformed)
}
