//! Choosing a home's backend.

use std::{path::Path, sync::Arc};

use super::{OnProgress, Result, Store, StoreError, disk::open_sled, postgres};

/// The folder in a home that sled's files are in.
pub(crate) const FOLDER: &str = "store";

/// Opens the database at `url`, or else the store in `home`, and migrates it if need be.
pub(crate) async fn open(
    home: &Path,
    url: Option<&str>,
    progress: OnProgress,
) -> Result<Arc<dyn Store>> {
    if let Some(url) = url {
        return postgres::open(url, &home.join("node"), &progress).await;
    }
    let path = home.join(FOLDER);
    let opened = tokio::task::spawn_blocking(move || open_sled(&path, &*progress)).await;
    opened.map_err(|_| StoreError::damaged("sled cannot read it"))?
}
