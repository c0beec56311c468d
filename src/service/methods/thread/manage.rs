//! A thread's name, metadata and settings, and archiving it.

use crate::{
    model::GitInfo,
    protocol::*,
    service::{
        Service,
        connections::Caller,
        error::invalid,
        thread::{MAX_NAME_BYTES, changed_settings, check_metadata},
    },
    store::Change,
};

pub(crate) async fn thread_name_set(
    service: &Service,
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
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    draft.info_mut().name = Some(name.to_owned());
    draft.log(Change::Renamed);
    Ok(ThreadSetNameResponse { seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn thread_metadata_update(
    service: &Service,
    caller: &Caller,
    Extended { base: params, ext }: Extended<ThreadMetadataUpdateParams>,
) -> Result<Extended<ThreadMetadataUpdateResponse>> {
    params.metadata.as_ref().map(check_metadata).transpose()?;
    let loaded = service.threads.load(params.thread_id).await?;
    let mut draft = loaded.edit().await?;
    draft.expect(params.expected_seq)?;
    let mut info = (*draft.record().info).clone();
    info.metadata = params.metadata.or(info.metadata);
    info.project_id = params.project_id.or(info.project_id).filter(|project| !project.is_empty());
    if let Some(GitInfoUpdate { sha, branch, origin_url }) = params.git_info {
        let old = info.git_info.unwrap_or_default();
        let new = GitInfo {
            sha: sha.unwrap_or(old.sha),
            branch: branch.unwrap_or(old.branch),
            origin_url: origin_url.unwrap_or(old.origin_url),
        };
        info.git_info = Some(new).filter(|git| *git != GitInfo::default());
    }
    if ext.keep_updated_at == Some(true) {
        draft.set_time(draft.record().state.updated_at_ms);
    }
    if info != *draft.record().info {
        *draft.info_mut() = info;
        draft.log(Change::MetadataUpdated);
    }
    let snapshot = draft.commit_for(caller).await?;
    Ok(ThreadMetadataUpdateResponse { thread: loaded.describe(&snapshot), seq: snapshot.seq() }
        .owned_by(loaded.owner()))
}

pub(crate) async fn thread_settings_update(
    service: &Service,
    caller: &Caller,
    params: ThreadSettingsUpdateParams,
) -> Result<ThreadSettingsUpdateResponse> {
    let mut draft = service.threads.edit(params.thread_id).await?;
    draft.expect(params.expected_seq)?;
    draft
        .set_settings(changed_settings(draft.settings(), caller, |settings| {
            params.apply_to(settings)
        })?)
        .await?;
    Ok(ThreadSettingsUpdateResponse { seq: draft.commit_for(caller).await?.seq() })
}

pub(crate) async fn thread_archive(
    service: &Service,
    caller: &Caller,
    params: ThreadArchiveParams,
) -> Result<ThreadArchiveResponse> {
    let loaded = service.threads.load(params.thread_id).await?;
    if loaded.is_ephemeral() {
        return Err(invalid(format!(
            "thread {} is ephemeral, so there is nothing to archive; delete it",
            loaded.id()
        )));
    }
    let draft = loaded.edit().await?;
    draft.expect_active(params.expected_seq)?;
    let mut draft = draft.with_no_running_turn().await?;
    draft.info_mut().archived = true;
    draft.log(Change::Archived);
    loaded.mark_unloaded();
    let snapshot = draft.commit_joining(caller, false, |draft| draft.thread().unload()).await?;
    Ok(ThreadArchiveResponse { seq: snapshot.seq() })
}

pub(crate) async fn thread_unarchive(
    service: &Service,
    caller: &Caller,
    Extended { base: params, .. }: Extended<ThreadUnarchiveParams>,
) -> Result<Extended<ThreadUnarchiveResponse>> {
    let loaded = service.threads.load(params.thread_id).await?;
    let mut draft = loaded.edit().await?;
    draft.expect(params.expected_seq)?;
    if draft.record().info.archived {
        draft.info_mut().archived = false;
        draft.log(Change::Unarchived);
    }
    let snapshot = draft.commit_for(caller).await?;
    Ok(ThreadUnarchiveResponse { thread: loaded.describe(&snapshot), seq: snapshot.seq() }
        .owned_by(loaded.owner()))
}
