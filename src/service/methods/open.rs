//! Starting, resuming, reading and leaving a thread.

use std::sync::Arc;

use super::{
    cursor::Cursor,
    settings::{changed, seen_from},
};
use crate::{
    model::{Json, JsonObject, Settings, Thread, ThreadId, ThreadStatus},
    protocol::*,
    service::{Caller, Draft, Live, NewThread, Path, Service, invalid},
    store::ThreadInfo,
};

const MAX_EXTERNAL_ID_BYTES: usize = 1024;
const MAX_METADATA_BYTES: usize = 1 << 20;

impl Service {
    pub(crate) async fn thread_start(
        &self,
        caller: &Caller,
        params: ThreadStartParams,
    ) -> Result<ThreadStartResponse> {
        let settings = changed(&Settings::default(), caller, |settings| params.apply_to(settings))?;
        let info = ThreadInfo {
            parent: params.parent_thread_id,
            thread_source: params.thread_source,
            project_id: params.project_id,
            ..own_keys(caller, params.external_id, params.metadata)?
        };
        let (mut ephemeral, external_id) =
            (params.ephemeral == Some(true), info.external_id.clone());
        if let Some(parent) = info.parent {
            let parent = self.thread(parent).await?;
            parent.path().await?;
            ephemeral |= parent.is_ephemeral() && params.ephemeral.is_none();
        }
        let find = || self.find_external(external_id.as_deref(), ephemeral);
        let (thread, settings) = match find().await? {
            Some(id) => opened(caller, self.edit(id).await?, false).await?,
            None => {
                let draft = self
                    .create(NewThread {
                        info,
                        settings,
                        ephemeral,
                        reason: ThreadStartReason::Start,
                    })
                    .await?;
                match opened(caller, draft, false).await {
                    // Another caller has just made the thread of this key.
                    Err(error) if error.kind == ErrorKind::Conflict => {
                        opened(caller, self.edit(find().await?.ok_or(error)?).await?, false).await?
                    }
                    outcome => outcome?,
                }
            }
        };
        Ok(ThreadStartResponse::new(thread, &settings))
    }

    pub(crate) async fn thread_resume(
        &self,
        caller: &Caller,
        params: ThreadResumeParams,
    ) -> Result<ThreadResumeResponse> {
        let (mut draft, peer) = (self.edit(params.thread_id).await?, caller.peer());
        draft.expect_active(params.expected_seq)?;
        let missed = match params.after_seq {
            Some(after) => draft.missed(after).await?,
            None => None,
        };
        draft
            .set_settings(changed(&draft.settings, caller, |settings| params.apply_to(settings))?)
            .await?;
        draft.live().mark_loaded();
        let with_turns = missed.is_none() && params.exclude_turns != Some(true);
        let thread = read(caller, draft.live(), &draft, with_turns).await?;
        let response = ThreadResumeResponse {
            turns_backwards_cursor: Cursor::last_turn(&draft).await?,
            items_backwards_cursor: Cursor::last_item(&draft),
            resync: params.after_seq.is_some() && missed.is_none(),
            ..ThreadResumeResponse::new(thread, &seen_from(&draft.settings, peer.door()))
        };
        let replays = missed.is_some();
        let missed =
            if replays { missed } else { draft.usage_notice().await?.map(|usage| vec![usage]) };
        let catch_up = |draft: &Draft| {
            missed.iter().flatten().for_each(|notice| peer.send(notice));
            draft.subscribe(peer);
        };
        // One who replays hears this request's own change in turn. The others have it in the reply.
        draft.commit_joining(caller, replays, catch_up).await?;
        Ok(response)
    }

    pub(crate) async fn thread_read(
        &self,
        caller: &Caller,
        params: ThreadReadParams,
    ) -> Result<ThreadReadResponse> {
        let live = self.thread(params.thread_id).await?;
        let thread =
            read(caller, &live, &live.path().await?, params.include_turns == Some(true)).await?;
        Ok(ThreadReadResponse { thread })
    }

    pub(crate) async fn thread_unsubscribe(
        &self,
        caller: &Caller,
        params: ThreadUnsubscribeParams,
    ) -> Result<ThreadUnsubscribeResponse> {
        let status = match self.threads.get(params.thread_id) {
            Some(live) if live.unsubscribe(caller.peer().id()) => {
                ThreadUnsubscribeStatus::Unsubscribed
            }
            Some(live) if live.status() != ThreadStatus::NotLoaded => {
                ThreadUnsubscribeStatus::NotSubscribed
            }
            _ => ThreadUnsubscribeStatus::NotLoaded,
        };
        Ok(ThreadUnsubscribeResponse { status })
    }

    /// The thread that has this key, among the ephemeral threads or the stored ones.
    pub(super) async fn find_external(
        &self,
        external_id: Option<&str>,
        ephemeral: bool,
    ) -> Result<Option<ThreadId>> {
        let Some(key) = external_id else { return Ok(None) };
        if !ephemeral {
            return Ok(self.store.thread_by_external_id(key).await?.map(|record| record.id()));
        }
        let mut paths = self
            .threads
            .all()
            .into_iter()
            .filter(|live| live.is_ephemeral())
            .filter_map(|live| live.snapshot());
        Ok(paths
            .find(|path| path.record.info.external_id.as_deref() == Some(key))
            .map(|path| path.id()))
    }
}

/// Commits a thread's draft and subscribes the caller, as the last act of a start or a fork.
pub(crate) async fn opened(
    caller: &Caller,
    draft: Draft,
    with_turns: bool,
) -> Result<(Thread, Settings)> {
    let live = Arc::clone(draft.live());
    live.mark_loaded();
    let turns = read(caller, &live, &draft, with_turns).await?.turns;
    let path = draft.commit_joining(caller, false, |draft| draft.subscribe(caller.peer())).await?;
    Ok((Thread { turns, ..live.describe(&path) }, seen_from(&path.settings, caller.peer().door())))
}

async fn read(caller: &Caller, live: &Live, path: &Path, with_turns: bool) -> Result<Thread> {
    let turns =
        if with_turns { path.all_turns(caller.peer().extended_items()).await? } else { Vec::new() };
    Ok(Thread { turns, ..live.describe(path) })
}

/// What a caller says about a thread that it creates, checked.
pub(in crate::service) fn own_keys(
    caller: &Caller,
    external_id: Option<String>,
    metadata: Option<Json>,
) -> Result<ThreadInfo> {
    if external_id.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_EXTERNAL_ID_BYTES) {
        return Err(invalid(format!("externalId takes 1 to {MAX_EXTERNAL_ID_BYTES} bytes")));
    }
    metadata.as_ref().map(check_metadata).transpose()?;
    let originator = Some(caller.peer().client_name().to_owned());
    Ok(ThreadInfo { external_id, metadata, originator, ..ThreadInfo::default() })
}

pub(super) fn check_metadata(metadata: &Json) -> Result<JsonObject> {
    if metadata.as_str().len() > MAX_METADATA_BYTES {
        let message = format!(
            "metadata is over the limit of {MAX_METADATA_BYTES} bytes; keep large state in a custom item"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    metadata.parse().map_err(|_| invalid("metadata must be a JSON object"))
}
