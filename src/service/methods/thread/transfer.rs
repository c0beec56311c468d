//! Importing and exporting a thread.

use crate::{
    protocol::*,
    service::{
        Service,
        connections::Caller,
        transfer::{export, import},
    },
};

pub(crate) async fn thread_import(
    service: &Service,
    caller: &Caller,
    Extended { base: mut params, ext }: Extended<ThreadImportParams>,
) -> Result<Extended<ThreadImportResponse>> {
    let _importing = service.redactor.scrub_import(&mut params).await?;
    Ok(import(&service.threads, caller, params, ext).await?.into())
}

pub(crate) async fn thread_export(
    service: &Service,
    _: &Caller,
    params: ThreadExportParams,
) -> Result<ThreadExportResponse> {
    export(&service.threads.snapshot(params.thread_id).await?, params).await
}
