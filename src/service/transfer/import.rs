//! Applying a batch of events to the thread with an `externalId`.

use crate::{
    model::{Json, Settings, ThreadId, ThreadStartReason},
    protocol::*,
    service::{
        connections::{Caller, Notice},
        error::invalid,
        thread::{Draft, NewThread, Threads, fitting_name, import_cursor, own_keys},
    },
    store::{Change, ThreadInfo, ThreadRecord},
};

const MAX_CURSOR_BYTES: usize = 4096;

pub(crate) async fn import(
    threads: &Threads,
    caller: &Caller,
    params: ThreadImportParams,
    ext: ThreadImportParamsExt,
) -> Result<ThreadImportResponse> {
    let ThreadImportParams { external_id, mut header, events, expected_cursor, cursor } = params;
    header.name = header.name.map(fitting_name);
    if cursor.as_ref().is_some_and(|cursor| cursor.len() > MAX_CURSOR_BYTES) {
        return Err(invalid(format!("cursor takes up to {MAX_CURSOR_BYTES} bytes")));
    }
    let keys = own_keys(caller, Some(external_id.clone()), header.metadata.clone())?;
    let stored = threads.store.thread_by_external_id(&external_id).await?;
    let parent = new_parent(threads, &header, stored.as_ref()).await?;
    let is_batch = !events.is_empty() || cursor.is_some();
    // A fork's source stays locked until the fork is stored.
    let (mut draft, source) = match &stored {
        Some(record) if is_batch || parent.is_some() => (threads.edit(record.id()).await?, None),
        None if is_batch => {
            create(threads, new_thread(caller, keys, &header, &events), ext.fork_of).await?
        }
        _ => return Ok(stored.as_ref().map(response).unwrap_or_default()),
    };
    let mut newest_ms = draft.record().state.updated_at_ms;
    if is_batch {
        draft.expect_import(expected_cursor.as_deref())?;
        draft.expect(ext.expected_seq.filter(|_| stored.is_some()))?;
        draft.info_mut().import_cursor = cursor.as_ref().map(Json::of);
    }
    for (index, event) in events.into_iter().enumerate() {
        newest_ms = newest_ms.max(event.at_ms);
        let at_fault = |error: Error| Error {
            message: format!("events[{index}]: {}", error.message),
            ..error
        };
        draft.replay(event).await.map_err(at_fault)?;
    }
    if header.name.is_some() && header.name != draft.record().info.name {
        draft.info_mut().name = header.name;
        draft.log(Change::Renamed);
    }
    if parent.is_some() {
        draft.info_mut().parent = parent;
        draft.log(Change::MetadataUpdated);
    }
    if let Some(archived) = ext.archived.filter(|wanted| *wanted != draft.record().info.archived) {
        draft.info_mut().archived = archived;
        draft.log(if archived { Change::Archived } else { Change::Unarchived });
    }
    draft.end_batch(newest_ms);
    let snapshot = draft.commit_for(caller).await?;
    if let Some(source) = source {
        threads
            .hub
            .broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
    }
    Ok(response(&snapshot.record))
}

/// The new thread, and the thread that it is a fork of.
async fn create(
    threads: &Threads,
    new: NewThread,
    fork_of: Option<ForkSource>,
) -> Result<(Draft, Option<Draft>)> {
    let Some(ForkSource { external_id, last_item_id }) = fork_of else {
        return Ok((threads.create(new).await?, None));
    };
    let source = threads.store.thread_by_external_id(&external_id).await?.ok_or_else(|| {
        let message =
            format!("forkOf: no thread has the externalId {external_id}; import it first");
        Error::new(ErrorKind::NotFound, message)
    })?;
    let source = threads.edit(source.id()).await?;
    let (found, branch) = source.snapshot().find_item_anywhere(&last_item_id, None).await?;
    let base = branch.through_message(found.spot.depth).await?;
    Ok((threads.create_fork(&source, base, new).await?, Some(source)))
}

/// The parent that the header names, if the thread has none yet and is not its ancestor.
async fn new_parent(
    threads: &Threads,
    header: &ThreadHeader,
    thread: Option<&ThreadRecord>,
) -> Result<Option<ThreadId>> {
    let is_orphan = thread.is_none_or(|thread| thread.info.parent.is_none());
    let Some(key) = header.parent_external_id.as_deref().filter(|_| is_orphan) else {
        return Ok(None);
    };
    let parent = threads.store.thread_by_external_id(key).await?.map(|parent| parent.id());
    let (mut line, mut next) = (Vec::from_iter(thread.map(ThreadRecord::id)), parent);
    while let Some(ancestor) = next {
        if line.contains(&ancestor) {
            return Ok(None);
        }
        line.push(ancestor);
        next = threads.store.thread(ancestor).await?.and_then(|record| record.info.parent);
    }
    Ok(parent)
}

fn new_thread(
    caller: &Caller,
    keys: ThreadInfo,
    header: &ThreadHeader,
    events: &[ThreadEvent],
) -> NewThread {
    let settings = match events.first().map(|event| &event.change) {
        Some(ThreadChange::Settings(settings)) => (**settings).clone(),
        _ => Settings { cwd: caller.config().cwd.clone(), ..Settings::default() },
    };
    let header = header.clone();
    let info = ThreadInfo {
        created_at_ms: header.created_at_ms.unwrap_or_default(),
        originator: header.originator.or(keys.originator.clone()),
        name: header.name,
        archived: header.archived,
        thread_source: header.thread_source,
        project_id: header.project_id,
        git_info: header.git_info,
        ..keys
    };
    NewThread { info, settings, ephemeral: false, reason: ThreadStartReason::Import }
}

fn response(record: &ThreadRecord) -> ThreadImportResponse {
    ThreadImportResponse {
        thread_id: Some(record.id()),
        parent_thread_id: record.info.parent,
        cursor: import_cursor(record),
        seq: Some(record.state.seq),
    }
}
