//! Care of the store: verify, vacuum, backup and restore.

mod backup;
mod block;
mod restore;
mod verify;

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use self::{backup::Backup, restore::Restore};
use super::{Caller, PeerId, Service};
use crate::{
    model::ThreadId,
    protocol::{Result, StoreVacuumParams, StoreVacuumResponse},
    store::{Claim, Hold, ThreadRecord},
};

/// The backups and restores under way, one of each for a connection.
#[derive(Default)]
pub(super) struct Care {
    backups: Mutex<HashMap<PeerId, Backup>>,
    restores: Mutex<HashMap<PeerId, Restore>>,
    /// A clone is held by whatever needs deleted history to stay where it is for now.
    sweep_hold: Arc<()>,
}

impl Care {
    pub fn holds_sweeps(&self) -> bool {
        Arc::strong_count(&self.sweep_hold) > 1
    }

    pub fn forget(&self, peer: PeerId) {
        self.backups.lock().remove(&peer);
        self.restores.lock().remove(&peer);
    }
}

impl Service {
    /// Keeps every server from sweeping.
    async fn hold_sweeps(&self) -> Result<Claim> {
        Ok(Claim::new((
            Arc::clone(&self.care.sweep_hold),
            self.store.hold(Hold::Everything).await?,
        )))
    }

    pub(crate) async fn store_vacuum(
        &self,
        _: &Caller,
        _: StoreVacuumParams,
    ) -> Result<StoreVacuumResponse> {
        self.sweep().await?;
        self.store.vacuum().await?;
        self.rebuild_index().await?;
        Ok(StoreVacuumResponse {})
    }
}

fn ids(threads: &[ThreadRecord]) -> Vec<ThreadId> {
    threads.iter().map(ThreadRecord::id).collect()
}
