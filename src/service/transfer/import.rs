//! Applying a batch of events to the thread with an `externalId`.

use super::Session;
use crate::{
    model::{Json, JsonObject, Settings, ThreadId, ThreadStartReason},
    protocol::*,
    service::{
        connections::{Caller, Notice},
        error::{conflict, invalid},
        thread::{Draft, NewThread, Threads, fitting_name, import_cursor, own_keys},
    },
    store::{Change, ThreadInfo, ThreadRecord, session_key},
};

const MAX_CURSOR_BYTES: usize = 4096;

pub(crate) async fn import(
    threads: &Threads,
    caller: &Caller,
    session: Session,
    params: ThreadImportParams,
    ext: ThreadImportParamsExt,
) -> Result<Extended<ThreadImportResponse>> {
    let ThreadImportParams { external_id, mut header, events, expected_cursor, cursor } = params;
    header.name = header.name.map(fitting_name);
    if cursor.as_ref().is_some_and(|cursor| cursor.len() > MAX_CURSOR_BYTES) {
        return Err(invalid(format!("cursor takes up to {MAX_CURSOR_BYTES} bytes")));
    }
    let keys = ThreadInfo {
        owner: ext.owner.clone(),
        ..own_keys(caller, Some(external_id.clone()), header.metadata.clone())?
    };
    let is_batch = !events.is_empty() || cursor.is_some();
    if is_batch {
        admit(&session, &external_id, &ext)?;
    }
    let Session { thread: stored, binding, is_driven, is_deleted } = session;
    let bound = binding.as_ref().map(|_| cursor_key(&external_id, ext.seed));
    let parent = new_parent(threads, ext.owner.as_deref(), &header, stored.as_ref()).await?;
    // A fork's source stays locked until the fork is stored.
    let (mut draft, source) = match &stored {
        Some(record) if is_batch || parent.is_some() => (threads.edit(record.id()).await?, None),
        None if is_batch => {
            create(threads, new_thread(caller, keys, &header, &events), ext.fork_of).await?
        }
        _ => {
            let found = stored.map(|record| response(&record, bound.as_deref()));
            let (driven, deleted) = (is_driven.then_some(true), is_deleted.then_some(true));
            let ext = ThreadImportResponseExt { binding, driven, deleted };
            return Ok(Extended { base: found.unwrap_or_default(), ext });
        }
    };
    let mut newest_ms = draft.record().state.updated_at_ms;
    if is_batch {
        let reached = cursor_of(draft.record(), bound.as_deref());
        draft.expect_import(reached.as_deref(), expected_cursor.as_deref())?;
        draft.expect(ext.expected_seq.filter(|_| stored.is_some()))?;
        let info = draft.info_mut();
        match (&bound, cursor) {
            (None, cursor) => info.import_cursor = cursor.as_ref().map(Json::of),
            (Some(key), Some(cursor)) => drop(info.bound_cursors.insert(key.clone(), cursor)),
            (Some(key), None) => drop(info.bound_cursors.remove(key)),
        }
    }
    for (index, mut event) in events.into_iter().enumerate() {
        if let (ThreadChange::Settings(settings), Some(_)) = (&mut event.change, &bound) {
            **settings = overlaid(draft.settings(), settings)?;
        }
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
        source
            .thread()
            .broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id: source.id() }));
    }
    Ok(response(&snapshot.record, bound.as_deref()).extended(|ext| ext.binding = binding))
}

/// Fails if the session takes no batch.
fn admit(session: &Session, external_id: &str, ext: &ThreadImportParamsExt) -> Result<()> {
    if session.is_driven {
        return Err(conflict(format!(
            "the session {external_id} is driven: its turns are recorded as they happen, so it is \
             never imported"
        )));
    }
    if ext.seed.is_some() && session.binding.is_none() {
        return Err(conflict(format!(
            "the session {external_id} is bound to no thread, so it has no seed; ask for its \
             cursor again"
        )));
    }
    Ok(())
}

/// The name under which a thread keeps a bound session's cursor.
fn cursor_key(external_id: &str, seed: Option<Seed>) -> String {
    blake3::hash(Json::of(&(external_id, seed)).as_str().as_bytes()).to_hex()[..32].to_owned()
}

fn cursor_of(record: &ThreadRecord, bound: Option<&str>) -> Option<String> {
    match bound {
        Some(key) => record.info.bound_cursors.get(key).cloned(),
        None => import_cursor(record),
    }
}

/// A tool knows nothing of the thread's agent, instructions or policies, and must not clear them.
fn overlaid(own: &Settings, given: &Settings) -> Result<Settings> {
    let mut members: JsonObject = Json::of(own).parse()?;
    members.extend(Json::of(given).parse::<JsonObject>()?);
    Ok(Json::of(&members).parse()?)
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
    let key = session_key(new.info.owner.as_deref(), &external_id);
    let source = threads.store.thread_by_key(&key).await?.ok_or_else(|| {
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
    owner: Option<&str>,
    header: &ThreadHeader,
    thread: Option<&ThreadRecord>,
) -> Result<Option<ThreadId>> {
    let is_orphan = thread.is_none_or(|thread| thread.info.parent.is_none());
    let Some(key) = header.parent_external_id.as_deref().filter(|_| is_orphan) else {
        return Ok(None);
    };
    let parent = Session::find(&*threads.store, owner, key).await?.thread.map(|parent| parent.id());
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

fn response(record: &ThreadRecord, bound: Option<&str>) -> ThreadImportResponse {
    ThreadImportResponse {
        thread_id: Some(record.id()),
        parent_thread_id: record.info.parent,
        cursor: cursor_of(record, bound),
        seq: Some(record.state.seq),
    }
}
