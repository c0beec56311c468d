//! Starting, resuming, forking, reading and leaving a thread.

use crate::{
    model::{Settings, ThreadStartReason, ThreadStatus},
    protocol::*,
    service::{
        Service,
        connections::{Caller, Notice},
        error::conflict,
        history::{Cursor, branch_summary},
        thread::{Draft, NewThread, changed_settings, latest_usage, own_keys},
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
    let missed = match params.after_seq {
        Some(after) => draft.missed(after).await?,
        None => None,
    };
    draft
        .set_settings(changed_settings(draft.settings(), caller, |settings| {
            params.apply_to(settings)
        })?)
        .await?;
    draft.thread().mark_loaded();
    let with_turns = missed.is_none() && params.exclude_turns != Some(true);
    let mut thread = draft.thread().describe(draft.snapshot());
    if with_turns {
        thread.turns = draft.history().all_turns(peer.extended_items()).await?;
    }
    let response = ThreadResumeResponse {
        turns_backwards_cursor: Cursor::last_turn(draft.snapshot()).await?,
        items_backwards_cursor: Cursor::last_item(draft.snapshot()),
        resync: params.after_seq.is_some() && missed.is_none(),
        ..ThreadResumeResponse::new(thread, &peer.config().effective(draft.settings()))
    };
    let replays = missed.is_some();
    let missed = if replays {
        missed
    } else {
        latest_usage(draft.snapshot()).await?.map(|usage| vec![usage])
    };
    let catch_up = |draft: &Draft| {
        missed.iter().flatten().for_each(|notice| peer.send(notice));
        draft.subscribe(peer);
    };
    // One who replays hears this request's own change in turn. The others have it in the reply.
    draft.commit_joining(caller, replays, catch_up).await?;
    Ok(response)
}

pub(crate) async fn thread_fork(
    service: &Service,
    caller: &Caller,
    params: ThreadForkParams,
) -> Result<ThreadForkResponse> {
    let source = service.threads.edit(params.thread_id).await?;
    let ephemeral = params.ephemeral == Some(true) || source.thread().is_ephemeral();
    let with_turns = params.exclude_turns != Some(true);
    if let Some(id) =
        service.threads.find_external(params.external_id.as_deref(), ephemeral).await?
    {
        drop(source);
        let fork = service.threads.edit(id).await?;
        if fork
            .record()
            .info
            .forked_from
            .as_ref()
            .is_none_or(|origin| origin.thread != params.thread_id)
        {
            return Err(conflict(format!(
                "thread {id} already has this externalId, and is no fork of {}",
                params.thread_id
            )));
        }
        let (thread, settings) = fork.commit_and_subscribe(caller, with_turns).await?;
        return Ok(ThreadForkResponse::new(thread, &settings));
    }
    source.expect_active(params.expected_seq)?;

    let base = source.snapshot().fork_point(&params).await?;
    let summary = branch_summary(source.history(), &base, params.branch_summary.as_ref()).await?;
    let settings = changed_settings(&base.read_settings().await?, caller, |settings| {
        params.apply_to(settings)
    })?;
    let inherited = &source.record().info;
    let info = ThreadInfo {
        thread_source: params.thread_source,
        project_id: inherited.project_id.clone(),
        git_info: inherited.git_info.clone(),
        ..own_keys(
            caller,
            params.external_id,
            params.metadata.or_else(|| inherited.metadata.clone()),
        )?
    };
    let new = NewThread { info, settings, ephemeral, reason: ThreadStartReason::Fork };
    let mut fork = service.threads.create_fork(&source, base, new).await?;
    fork.add_branch_summary(summary).await?;
    let (thread, settings) = fork.commit_and_subscribe(caller, with_turns).await?;
    service.hub.broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
    Ok(ThreadForkResponse::new(thread, &settings))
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
