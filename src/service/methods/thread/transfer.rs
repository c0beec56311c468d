//! Importing and exporting a thread, and binding sessions to it.

use crate::{
    protocol::*,
    service::{
        Service,
        connections::Caller,
        transfer::{Session, bind, bindings, export, import},
    },
};

pub(crate) async fn thread_import(
    service: &Service,
    caller: &Caller,
    Extended { base: mut params, mut ext }: Extended<ThreadImportParams>,
) -> Result<Extended<ThreadImportResponse>> {
    ext.owner = caller.peer().acting_for(ext.owner)?;
    let owner = ext.owner.as_deref();
    let session = Session::find(&*service.store, owner, &params.external_id).await?;
    let bound_to = session.binding.as_ref().and(session.thread.as_ref());
    let _importing = service.redactor.scrub_import(&mut params, owner, bound_to).await?;
    import(&service.threads, caller, session, params, ext).await
}

pub(crate) async fn thread_bind(
    service: &Service,
    _: &Caller,
    params: ThreadBindParams,
) -> Result<ThreadBindResponse> {
    Ok(ThreadBindResponse { binding: bind(&service.threads, params).await? })
}

pub(crate) async fn thread_bindings_list(
    service: &Service,
    _: &Caller,
    params: ThreadBindingsListParams,
) -> Result<ThreadBindingsListResponse> {
    let snapshot = service.threads.snapshot(params.thread_id).await?;
    let data = bindings(&**snapshot.history.ancestry.store(), params.thread_id).await?;
    Ok(ThreadBindingsListResponse { data })
}

pub(crate) async fn thread_export(
    service: &Service,
    _: &Caller,
    params: ThreadExportParams,
) -> Result<ThreadExportResponse> {
    export(&service.threads.snapshot(params.thread_id).await?, params).await
}
