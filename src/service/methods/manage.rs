//! Naming, filing, archiving and deleting a thread.

use std::sync::Arc;

use super::open::check_metadata;
use crate::{
    model::{GitInfo, ThreadId, floor_char_boundary},
    protocol::*,
    service::{Caller, Draft, Notice, Service, invalid},
    store::{Change, ListQuery, ListScope, Store},
};

const MAX_NAME_BYTES: usize = 4096;

impl Service {
    pub(crate) async fn thread_name_set(
        &self,
        caller: &Caller,
        params: ThreadSetNameParams,
    ) -> Result<ThreadSetNameResponse> {
        let name = params.name.trim();
        if name.is_empty() {
            return Err(invalid("thread name must not be empty"));
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("a thread's name takes up to {MAX_NAME_BYTES} bytes"),
            ));
        }
        let mut draft = self.edit(params.thread_id).await?;
        draft.expect(params.expected_seq)?;
        draft.info_mut().name = Some(name.to_owned());
        draft.log(Change::Renamed);
        Ok(ThreadSetNameResponse { seq: draft.commit_for(caller).await?.seq() })
    }

    pub(crate) async fn thread_metadata_update(
        &self,
        caller: &Caller,
        params: ThreadMetadataUpdateParams,
    ) -> Result<ThreadMetadataUpdateResponse> {
        params.metadata.as_ref().map(check_metadata).transpose()?;
        let live = self.thread(params.thread_id).await?;
        let mut draft = live.edit().await?;
        draft.expect(params.expected_seq)?;
        let mut info = (*draft.record.info).clone();
        info.metadata = params.metadata.or(info.metadata);
        info.project_id =
            params.project_id.or(info.project_id).filter(|project| !project.is_empty());
        if let Some(GitInfoUpdate { sha, branch, origin_url }) = params.git_info {
            let old = info.git_info.unwrap_or_default();
            let new = GitInfo {
                sha: sha.unwrap_or(old.sha),
                branch: branch.unwrap_or(old.branch),
                origin_url: origin_url.unwrap_or(old.origin_url),
            };
            info.git_info = Some(new).filter(|git| *git != GitInfo::default());
        }
        if info != *draft.record.info {
            *draft.info_mut() = info;
            draft.log(Change::MetadataUpdated);
        }
        let path = draft.commit_for(caller).await?;
        Ok(ThreadMetadataUpdateResponse { thread: live.describe(&path), seq: path.seq() })
    }

    pub(crate) async fn thread_archive(
        &self,
        caller: &Caller,
        params: ThreadArchiveParams,
    ) -> Result<ThreadArchiveResponse> {
        let live = self.thread(params.thread_id).await?;
        if live.is_ephemeral() {
            return Err(invalid(format!(
                "thread {} is ephemeral, so there is nothing to archive; delete it",
                live.id()
            )));
        }
        let draft = live.edit().await?;
        draft.expect_active(params.expected_seq)?;
        let mut draft = with_no_running_turn(draft).await?;
        draft.info_mut().archived = true;
        draft.log(Change::Archived);
        live.mark_unloaded();
        let path = draft.commit_joining(caller, false, |draft| draft.live().unload()).await?;
        Ok(ThreadArchiveResponse { seq: path.seq() })
    }

    pub(crate) async fn thread_unarchive(
        &self,
        caller: &Caller,
        params: ThreadUnarchiveParams,
    ) -> Result<ThreadUnarchiveResponse> {
        let live = self.thread(params.thread_id).await?;
        let mut draft = live.edit().await?;
        draft.expect(params.expected_seq)?;
        if draft.record.info.archived {
            draft.info_mut().archived = false;
            draft.log(Change::Unarchived);
        }
        let path = draft.commit_for(caller).await?;
        Ok(ThreadUnarchiveResponse { thread: live.describe(&path), seq: path.seq() })
    }

    pub(crate) async fn thread_delete(
        &self,
        caller: &Caller,
        params: ThreadDeleteParams,
    ) -> Result<ThreadDeleteResponse> {
        let live = self.thread(params.thread_id).await?;
        let draft = live.edit().await?;
        draft.expect(params.expected_seq)?;
        let draft = with_no_running_turn(draft).await?;
        let (store, seq) = (Arc::clone(draft.trail.store()), draft.seq() + 1);
        store.delete(&draft.record).await.inspect_err(|_| live.doubt())?;
        live.mark_unloaded();
        caller.reply_next();
        live.publish_deletion(seq);
        let source = draft.record.info.forked_from.as_ref().map(|origin| origin.thread);
        self.announce_gap(&*store, live.id(), source).await;
        self.deleted.notify_one();
        Ok(ThreadDeleteResponse { seq })
    }

    /// Tells of the change that a deletion made to its family's shape, if it had a family.
    pub(in crate::service) async fn announce_gap(
        &self,
        store: &dyn Store,
        deleted: ThreadId,
        source: Option<ThreadId>,
    ) {
        let forks = ListQuery { limit: 1, ..ListQuery::all(ListScope::Family(deleted)) };
        if source.is_some() || !store.list(&forks).await.is_ok_and(|forks| forks.is_empty()) {
            let thread_id = source.unwrap_or(deleted);
            self.hub.broadcast(&Notice::new(&ThreadTreeChangedNotification { thread_id }));
        }
    }
}

/// As much of a name that came from a file as a thread may have.
pub(in crate::service) fn fitting_name(mut name: String) -> String {
    name.truncate(floor_char_boundary(&name, MAX_NAME_BYTES));
    name
}

/// Interrupts a running turn in a write of its own, so that its subscribers hear it end before
/// they are dropped.
async fn with_no_running_turn(mut draft: Draft) -> Result<Draft> {
    while draft.running_turn().is_some() {
        let live = Arc::clone(draft.live());
        draft.interrupt_turn().await?;
        draft.commit().await?;
        draft = live.edit().await?;
    }
    Ok(draft)
}
