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
    params: Extended<ThreadImportParams>,
) -> Result<Extended<ThreadImportResponse>> {
    Ok(import(&service.threads, caller, params.base, params.ext).await?.into())
}

pub(crate) async fn thread_export(
    service: &Service,
    _: &Caller,
    params: ThreadExportParams,
) -> Result<ThreadExportResponse> {
    export(&service.threads.snapshot(params.thread_id).await?, params).await
}
