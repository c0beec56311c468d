//! The methods on the whole store.

use crate::{
    protocol::*,
    service::{Service, backup::verify, connections::Caller},
    store::StoreError,
};

pub(crate) async fn store_verify(
    service: &Service,
    _: &Caller,
    _: StoreVerifyParams,
) -> Result<StoreVerifyResponse> {
    let _hold = service.sweeper.hold().await?;
    verify(&service.store).await
}

pub(crate) async fn store_metrics(
    service: &Service,
    _: &Caller,
    _: StoreMetricsParams,
) -> Result<StoreMetricsResponse> {
    let count = |count: usize| Some(count as u64);
    let (store_bytes, (index_bytes, lag)) =
        tokio::join!(service.store.bytes(), service.indexer.measure());
    let readings = [
        ("connections", "Open connections", count(service.hub.peer_count())),
        ("loaded_threads", "Threads in memory", count(service.threads.all_in_memory().len())),
        ("store_bytes", "The size of the store", store_bytes.ok()),
        ("index_bytes", "The size of the search index", index_bytes),
        ("index_lag_threads", "Threads with writes that are not yet indexed", lag),
    ];
    Ok(StoreMetricsResponse { text: service.hub.metrics.render(&readings) })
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
    // The sums name the folders and the owners of deleted threads.
    match service.ledger.catch_up().await {
        Err(error) if error.kind != ErrorKind::StorageFull => return Err(error),
        _ => {}
    }
    match service.store.vacuum().await {
        // The index is about to be made anew, and its space may be what the copy lacks.
        Err(StoreError::Full) => {
            service.indexer.erase().await?;
            let no_room = "the disk has no room for a copy of the threads that are left, which a \
                           vacuum needs; delete more of them, or free some space, and try again";
            service.store.vacuum().await.map_err(|error| match error {
                StoreError::Full => Error::new(ErrorKind::StorageFull, no_room),
                other => Error::from(other),
            })?;
        }
        vacuumed => vacuumed?,
    }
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
