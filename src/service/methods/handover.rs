//! Writing up a thread for another agent, and going on from that.

use crate::{
    context::{self, Brief, Dossier, Pin, Policy},
    model::*,
    protocol::*,
    service::{
        Service,
        compaction::{HANDOVER_TOKENS, Summariser, read_handover},
        connections::Caller,
        error::invalid,
        history::ThreadSnapshot,
        tasks::off_thread,
        thread::{NewThread, TurnOwner, fitting_name},
    },
    store::ThreadInfo,
};

pub(crate) async fn thread_brief(
    service: &Service,
    _: &Caller,
    params: ThreadBriefParams,
) -> Result<ThreadBriefResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    let annotations = snapshot.history.annotations_after(0).await?.into_iter();
    let pins: Vec<_> = (annotations.filter(|(_, annotation)| annotation.pinned))
        .map(|((begun, id), annotation)| Pin { begun, id, label: annotation.label })
        .collect();
    let history = snapshot.history.steps(1..=snapshot.history.depth()).await?;
    let (cwd, bytes) =
        (snapshot.settings.cwd.clone(), params.max_bytes.unwrap_or(Brief::USUAL_BYTES));
    let write = move || {
        let brief = Brief::new(cwd, &history, &pins);
        match params.rules_only {
            Some(true) => brief.rules(bytes as usize),
            _ => brief.write(bytes as usize),
        }
    };
    Ok(ThreadBriefResponse { text: off_thread(write).await? })
}

pub(crate) async fn thread_handover(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadHandoverParams>,
) -> Result<Extended<ThreadHandoverResponse>> {
    let (loaded, client) = (service.threads.load(params.thread_id).await?, caller.config());
    let summariser = match params.strategy.unwrap_or_default() {
        CompactionStrategy::Extractive => None,
        CompactionStrategy::Model => Some(Summariser::new(client)?),
        CompactionStrategy::Provided => {
            return Err(invalid("strategy: a handover is `extractive` or `model`"));
        }
    };
    let mut snapshot = loaded.snapshot().await?;
    if let Some(item) = &ext.item_id {
        let (_, branch) = snapshot.find_item_anywhere(item, ext.turn_id.as_ref()).await?;
        snapshot = ThreadSnapshot::over(snapshot.record, branch).await?;
    }
    let (thread, window, history) = (
        loaded.describe(&snapshot),
        snapshot.window().await?,
        snapshot.history.steps(1..=snapshot.history.depth()).await?,
    );
    let mut dossier = off_thread(move || Dossier::new(&thread, &window, &history)).await?;
    let tokens = params.max_tokens.unwrap_or(HANDOVER_TOKENS);
    if let Some(summariser) = summariser {
        let (policy, share) = (
            Policy::new(&snapshot.settings, client.context_window),
            (tokens / 3).clamp(1, HANDOVER_TOKENS),
        );
        let transcript = dossier.transcript(policy.window(), share);
        dossier.add_summary(service.compactor.summarise(&summariser, transcript, share).await?);
    }
    let written =
        off_thread(move || dossier.write(params.format.unwrap_or_default(), tokens)).await?;
    written.map_err(|cause| invalid(format!("maxTokens: {cause}; raise it")))
}

pub(crate) async fn thread_restore(
    service: &Service,
    caller: &Caller,
    Extended { base: params, .. }: Extended<ThreadRestoreParams>,
) -> Result<Extended<ThreadStartResponse>> {
    let mut whole = read_handover(&params.handover)?;
    let handover = &mut whole.base;
    let (peer, client) = (caller.peer(), caller.config());
    let cwd = client.absolute(params.cwd.as_ref().or(handover.cwd.as_ref()).unwrap_or(&client.cwd));
    // The work has moved with its folder.
    let was =
        handover.cwd.replace(cwd.clone()).map(|was| format!("{}/", was.trim_end_matches('/')));
    for file in handover.files.iter_mut().filter(|_| params.cwd.is_some()) {
        if let Some(path) = was.as_ref().and_then(|was| file.path.strip_prefix(was)) {
            file.path = path.to_owned();
        }
    }
    let owner = match (peer.owner(), handover.thread_id) {
        (None, Some(id)) => service.store.thread(id).await?.and_then(|it| it.info.owner.clone()),
        (own, _) => own.map(str::to_owned),
    };
    let info = ThreadInfo {
        owner: owner.clone(),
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
    let mut draft =
        service.threads.create(NewThread { info, settings, ephemeral: false, reason }).await?;
    if let Some(objective) = &handover.goal {
        draft
            .set_goal(Some(&ThreadGoal::new(draft.id(), objective.clone(), seconds(now_ms()))))
            .await?;
    }
    draft.open_turn(TurnId::generate(), TurnOwner::Nobody).await?;
    for body in context::restored_items(&whole) {
        draft.append_item(ThreadItem::new(ItemId::generate(), body)).await?;
    }
    draft.close_turn(TurnStatus::Completed, None).await?;
    draft.start_log_here();
    let (thread, settings) = draft.commit_and_subscribe(caller, false).await?;
    let mut response = ThreadStartResponse::new(thread, &settings).owned_by(owner.as_deref());
    response.ext.created = true;
    Ok(response)
}
