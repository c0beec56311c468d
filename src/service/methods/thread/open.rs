//! Starting, resuming, forking, reading and leaving a thread.

use crate::{
    model::{Settings, Thread, ThreadStartReason, ThreadStatus},
    protocol::*,
    service::{
        Service,
        connections::{Caller, Notice},
        error::conflict,
        history::{Cursor, branch_summary},
        thread::{NewThread, Overtaken, changed_settings, latest_usage, own_keys},
    },
    store::ThreadInfo,
};

pub(crate) async fn thread_start(
    service: &Service,
    caller: &Caller,
    params: ThreadStartParams,
) -> Result<ThreadStartResponse> {
    let settings =
        changed_settings(&Settings::default(), caller, |settings| params.apply_to(settings))?;
    let info = ThreadInfo {
        parent: params.parent_thread_id,
        thread_source: params.thread_source,
        project_id: params.project_id,
        ..own_keys(caller, params.external_id, params.metadata)?
    };
    let (mut ephemeral, external_id) = (params.ephemeral == Some(true), info.external_id.clone());
    if let Some(parent) = info.parent {
        let parent = service.threads.load(parent).await?;
        parent.snapshot().await?;
        ephemeral |= parent.is_ephemeral() && params.ephemeral.is_none();
    }
    let find = || service.threads.find_external(external_id.as_deref(), ephemeral);
    let (thread, settings) = match find().await? {
        Some(id) => service.threads.edit(id).await?.commit_and_subscribe(caller, false).await?,
        None => {
            let draft = service
                .threads
                .create(NewThread { info, settings, ephemeral, reason: ThreadStartReason::Start })
                .await?;
            match draft.commit_and_subscribe(caller, false).await {
                // Another caller has just made the thread of this key.
                Err(error) if error.kind == ErrorKind::Conflict => {
                    service
                        .threads
                        .edit(find().await?.ok_or(error)?)
                        .await?
                        .commit_and_subscribe(caller, false)
                        .await?
                }
                outcome => outcome?,
            }
        }
    };
    Ok(ThreadStartResponse::new(thread, &settings))
}

pub(crate) async fn thread_resume(
    service: &Service,
    caller: &Caller,
    params: ThreadResumeParams,
) -> Result<ThreadResumeResponse> {
    let (mut draft, peer) = (service.threads.edit(params.thread_id).await?, caller.peer());
    draft.expect_active(params.expected_seq)?;
    let mut missed = match params.after_seq {
        Some(after) => draft.missed(after).await?,
        None => None,
    };
    let resync = params.after_seq.is_some() && missed.is_none();
    let (mut turns, mut overtaken) = (Vec::new(), None);
    if missed.is_none() && params.exclude_turns != Some(true) {
        (draft, turns, overtaken) = draft.read_turns(peer.extended_items()).await?;
        draft.expect_active(params.expected_seq)?;
    }
    let settings =
        changed_settings(draft.settings(), caller, |settings| params.apply_to(settings))?;
    draft.set_settings(settings).await?;
    draft.thread().mark_loaded();
    let shown = match overtaken {
        Some(Overtaken { read, since }) => {
            missed = Some(since);
            read
        }
        None => draft.snapshot().clone(),
    };
    let thread = Thread { turns, ..draft.thread().describe(&shown) };
    let response = ThreadResumeResponse {
        turns_backwards_cursor: Cursor::last_turn(&shown).await?,
        items_backwards_cursor: Cursor::last_item(&shown),
        resync,
        ..ThreadResumeResponse::new(thread, &peer.config().effective(&shown.settings))
    };
    let replays = missed.is_some();
    let notices = match missed {
        Some(missed) => missed,
        None => Vec::from_iter(latest_usage(&shown).await?),
    };
    // One who replays hears this request's own change in turn. The others have it in the reply.
    draft.commit_joining(caller, replays, |draft| draft.subscribe(peer, &notices)).await?;
    Ok(response)
}

pub(crate) async fn thread_fork(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadForkParams>,
) -> Result<Extended<ThreadForkResponse>> {
    let (threads, with_turns) = (&service.threads, params.exclude_turns != Some(true));
    let loaded = threads.load(params.thread_id).await?;
    let ephemeral = params.ephemeral == Some(true) || loaded.is_ephemeral();
    let mut summary = params.branch_summary.clone();
    let earlier = || threads.find_external(params.external_id.as_deref(), ephemeral);
    if loaded.is_guarded()
        && earlier().await?.is_none()
        && let Some(from) = loaded.snapshot_for_guards(params.expected_seq).await?
    {
        let target = from.fork_point(&params).await?.history;
        summary = loaded
            .consult_on_branch(caller, ThreadOperation::Fork, &from, &target, summary)
            .await?;
    }
    loop {
        let source = loaded.edit().await?;
        if let Some(id) = earlier().await? {
            drop(source);
            let fork = threads.edit(id).await?;
            let origin = fork.record().info.forked_from.as_ref().map(|origin| origin.thread);
            if origin != Some(params.thread_id) {
                return Err(conflict(format!(
                    "thread {id} already has this externalId, and is no fork of {}",
                    params.thread_id
                )));
            }
            let (thread, settings) = fork.commit_and_subscribe(caller, with_turns).await?;
            return Ok(ThreadForkResponse::new(thread, &settings).into());
        }
        source.expect_active(params.expected_seq)?;

        let from = source.snapshot().clone();
        let point = from.fork_point(&params).await?;
        let (base, inherited) = (point.history.clone(), &from.record.info);
        let settings = changed_settings(&base.read_settings().await?, caller, |settings| {
            params.apply_to(settings)
        })?;
        let metadata = params.metadata.clone().or_else(|| inherited.metadata.clone());
        let info = ThreadInfo {
            thread_source: params.thread_source.clone(),
            project_id: inherited.project_id.clone(),
            git_info: inherited.git_info.clone(),
            ..own_keys(caller, params.external_id.clone(), metadata)?
        };
        let new = NewThread { info, settings, ephemeral, reason: ThreadStartReason::Fork };
        let mut fork = threads.create_fork(&source, point, new).await?;

        // What follows may read the whole thread, and the source's writers must not wait for it.
        drop(source);
        if ext.keep_pins == Some(true) {
            fork.keep_annotations(&from.history).await?;
        }
        let summary = branch_summary(&from.history, &base, summary.as_ref()).await?;
        fork.add_branch_summary(summary).await?;
        let extended = caller.peer().extended_items();
        let turns = if with_turns { fork.history().all_turns(extended).await? } else { Vec::new() };

        let source = loaded.edit().await?;
        source.expect_active(params.expected_seq)?;
        let is_raced = earlier().await?.is_some();
        if is_raced || source.record().info.redactions.count != inherited.redactions.count {
            continue;
        }
        let (thread, settings) = fork.commit_and_subscribe(caller, false).await?;
        service
            .hub
            .broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
        return Ok(ThreadForkResponse::new(Thread { turns, ..thread }, &settings).into());
    }
}

pub(crate) async fn thread_read(
    service: &Service,
    caller: &Caller,
    params: ThreadReadParams,
) -> Result<ThreadReadResponse> {
    let loaded = service.threads.load(params.thread_id).await?;
    let snapshot = loaded.snapshot().await?;
    let mut thread = loaded.describe(&snapshot);
    if params.include_turns == Some(true) {
        thread.turns = snapshot.history.all_turns(caller.peer().extended_items()).await?;
    }
    Ok(ThreadReadResponse { thread })
}

pub(crate) async fn thread_unsubscribe(
    service: &Service,
    caller: &Caller,
    params: ThreadUnsubscribeParams,
) -> Result<ThreadUnsubscribeResponse> {
    let status = match service.threads.in_memory(params.thread_id) {
        Some(loaded) if loaded.unsubscribe(caller.peer().id()) => {
            ThreadUnsubscribeStatus::Unsubscribed
        }
        Some(loaded) if loaded.status() != ThreadStatus::NotLoaded => {
            ThreadUnsubscribeStatus::NotSubscribed
        }
        _ => ThreadUnsubscribeStatus::NotLoaded,
    };
    Ok(ThreadUnsubscribeResponse { status })
}
