//! Starting, resuming, forking, reading and leaving a thread.

use std::sync::Arc;

use crate::{
    model::{Settings, Thread, ThreadStartReason, ThreadStatus},
    protocol::*,
    service::{
        Service,
        connections::{Caller, Notice},
        error::{conflict, invalid},
        history::{Cursor, branch_summary},
        thread::{Draft, NewThread, Overtaken, changed_settings, latest_usage, own_keys},
    },
    store::ThreadInfo,
};

pub(crate) async fn thread_start(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadStartParams>,
) -> Result<Extended<ThreadStartResponse>> {
    let (threads, mut owner) = (&service.threads, caller.peer().acting_for(ext.owner)?);
    let settings =
        changed_settings(&Settings::default(), caller, |settings| params.apply_to(settings))?;
    let mut ephemeral = params.ephemeral == Some(true);
    if let Some(id) = params.parent_thread_id {
        if let Some(own) = caller.peer().owner_id() {
            threads.expect_owner(id, own).await?;
        }
        let parent = threads.load(id).await?;
        parent.snapshot().await?;
        if owner.is_some() && owner.as_deref() != parent.owner() {
            return Err(invalid(
                "owner: a sub-agent's thread has its parent's owner; leave it out",
            ));
        }
        owner = parent.owner().map(str::to_owned);
        ephemeral |= parent.is_ephemeral() && params.ephemeral.is_none();
    }
    let info = ThreadInfo {
        parent: params.parent_thread_id,
        thread_source: params.thread_source,
        project_id: params.project_id,
        owner: owner.clone(),
        ..own_keys(caller, params.external_id.clone(), params.metadata)?
    };
    let open = async |draft: Draft, created: bool| -> Result<_> {
        let (thread, settings) = if ext.subscribe == Some(false) {
            let loaded = Arc::clone(draft.thread());
            let snapshot = draft.commit_for(caller).await?;
            (loaded.describe(&snapshot), caller.config().effective(&snapshot.settings))
        } else {
            draft.commit_and_subscribe(caller, false).await?
        };
        let mut response = ThreadStartResponse::new(thread, &settings).owned_by(owner.as_deref());
        response.ext.created = created;
        Ok(response)
    };
    let find = || threads.find_external(owner.as_deref(), params.external_id.as_deref(), ephemeral);
    if let Some(id) = find().await? {
        return open(threads.edit(id).await?, false).await;
    }
    let new = NewThread { info, settings, ephemeral, reason: ThreadStartReason::Start };
    match open(threads.create(new).await?, true).await {
        // Another caller has just made the thread of this key.
        Err(error) if error.kind == ErrorKind::Conflict => {
            open(threads.edit(find().await?.ok_or(error)?).await?, false).await
        }
        outcome => outcome,
    }
}

pub(crate) async fn thread_resume(
    service: &Service,
    caller: &Caller,
    Extended { base: params, .. }: Extended<ThreadResumeParams>,
) -> Result<Extended<ThreadResumeResponse>> {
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
    if let Some(grant) = peer.grant().filter(|_| settings != *draft.settings()) {
        grant.check("a change of settings", Access::Write)?;
    }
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
    let mut response = ThreadResumeResponse {
        turns_backwards_cursor: Cursor::last_turn(&shown).await?,
        items_backwards_cursor: Cursor::last_item(&shown),
        resync,
        ..ThreadResumeResponse::new(thread, &peer.config().effective(&shown.settings))
    }
    .owned_by(draft.thread().owner());
    response.ext.agent.clone_from(&shown.settings.agent);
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
    let earlier =
        || threads.find_external(loaded.owner(), params.external_id.as_deref(), ephemeral);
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
            return Ok(ThreadForkResponse::new(thread, &settings).owned_by(loaded.owner()));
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
        loaded.broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
        return Ok(
            ThreadForkResponse::new(Thread { turns, ..thread }, &settings).owned_by(loaded.owner())
        );
    }
}

pub(crate) async fn thread_read(
    service: &Service,
    caller: &Caller,
    Extended { base: params, .. }: Extended<ThreadReadParams>,
) -> Result<Extended<ThreadReadResponse>> {
    let loaded = service.threads.load(params.thread_id).await?;
    let snapshot = loaded.snapshot().await?;
    let mut thread = loaded.describe(&snapshot);
    if params.include_turns == Some(true) {
        thread.turns = snapshot.history.all_turns(caller.peer().extended_items()).await?;
    }
    Ok(ThreadReadResponse { thread }.owned_by(loaded.owner()))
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
