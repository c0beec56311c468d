//! The methods on the whole store.

use crate::{
    protocol::*,
    service::{Service, backup::verify, connections::Caller},
};

pub(crate) async fn store_verify(
    service: &Service,
    _: &Caller,
    _: StoreVerifyParams,
) -> Result<StoreVerifyResponse> {
    let _hold = service.sweeper.hold().await?;
    verify(&service.store).await
}

pub(crate) async fn store_redact(
    service: &Service,
    _: &Caller,
    params: StoreRedactParams,
) -> Result<StoreRedactResponse> {
    service.redactor.redact_text(params).await
}

pub(crate) async fn store_vacuum(
    service: &Service,
    _: &Caller,
    _: StoreVacuumParams,
) -> Result<StoreVacuumResponse> {
    service.redactor.finish_interrupted().await?;
    service.sweeper.sweep().await?;
    service.store.vacuum().await?;
    service.indexer.rebuild().await?;
    Ok(StoreVacuumResponse {})
}

pub(crate) async fn store_backup(
    service: &Service,
    caller: &Caller,
    params: StoreBackupParams,
) -> Result<StoreBackupResponse> {
    service.backups.read(caller.peer().id(), params).await
}

pub(crate) async fn store_restore(
    service: &Service,
    caller: &Caller,
    params: StoreRestoreParams,
) -> Result<StoreRestoreResponse> {
    service.backups.restore(caller.peer().id(), params).await
}
