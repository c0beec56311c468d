//! The data folder, and who owns it.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::ServerError;
use crate::{
    model::MigrationProgress,
    platform::{self, Anchor},
};

/// How long an owner that is on its way out is waited for.
pub(super) const HANDOVER_PATIENCE: Duration = Duration::from_secs(30);
/// How long an owner that admits no others is waited for.
const EXCLUSIVE_PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);
/// More than any [`LockHolder`] takes.
const NOTE_BYTES: usize = 256;

/// A data folder that exists, and that only this user can enter.
#[derive(Debug, Clone)]
pub(crate) struct Home(PathBuf);

/// The process that holds a home's lock, as it wrote into the lock's file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct LockHolder {
    pid: u32,
    daemon: bool,
    /// Whether it is on its way out, and so worth waiting for.
    #[serde(default)]
    leaving: bool,
    /// Whether it is still opening the store, and how far a migration has got.
    #[serde(default)]
    opening: bool,
    migration: Option<MigrationProgress>,
}

impl LockHolder {
    fn this_process(daemon: bool) -> Self {
        Self { pid: std::process::id(), daemon, ..Self::default() }
    }
}

/// A held lock. The system frees it when the process dies, so it is never stale.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Home {
    pub fn prepare(path: &Path) -> Result<Self, ServerError> {
        let failed = || ServerError::io(format!("use {} as the home", path.display()));
        let path = std::path::absolute(path).map_err(failed())?;
        if platform::make_private_folder(&path).map_err(failed())? {
            Ok(Self(path))
        } else {
            Err(ServerError::OtherUser(path))
        }
    }

    /// For reading what is in the folder, which may not exist.
    pub fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.0.join("daemon.sock")
    }

    pub(super) fn token(&self) -> PathBuf {
        self.0.join("ws-token")
    }

    /// Becomes the one process that may open the store.
    pub async fn own(&self, daemon: bool) -> Result<Lock, ServerError> {
        let began = Instant::now();
        loop {
            if let Some(lock) = try_lock(&self.owner_lock())? {
                let owner = LockHolder { opening: true, ..LockHolder::this_process(daemon) };
                // The note only informs those who wait, so a full disk need not keep the store shut.
                let _ = lock.note(&owner);
                return Ok(lock);
            }
            let LockHolder { pid, daemon, leaving, .. } = self.holder();
            let home = self.0.clone();
            let patience = if leaving { HANDOVER_PATIENCE } else { EXCLUSIVE_PATIENCE };
            if !daemon && began.elapsed() > patience {
                return Err(ServerError::HomeInUse { home, pid });
            }
            if began.elapsed() > HANDOVER_PATIENCE
                || platform::connect(&self.socket()).await.is_ok()
            {
                return Err(ServerError::DaemonOwnsHome { home, pid });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// The process id of the daemon that owns the home. It may be starting or closing, and not listen.
    pub(super) fn daemon(&self) -> Result<Option<u32>, ServerError> {
        let LockHolder { pid, daemon, .. } = self.holder();
        Ok((daemon && try_lock(&self.owner_lock())?.is_none()).then_some(pid))
    }

    /// Whether its last owner had yet to open the store, and how far it had got with a migration.
    pub fn opening(&self) -> (bool, Option<MigrationProgress>) {
        let LockHolder { opening, migration, .. } = self.holder();
        (opening, migration)
    }

    /// Whether a living process is migrating the store, which may take any time.
    pub(super) fn is_migrating(&self) -> bool {
        self.holder().migration.is_some() && matches!(try_lock(&self.owner_lock()), Ok(None))
    }

    /// Shows whether the home is still the one that was locked.
    pub(super) fn anchor(&self) -> Result<Anchor, ServerError> {
        let path = self.owner_lock();
        Anchor::open(&path).map_err(ServerError::io(format!("open {}", path.display())))
    }

    fn owner_lock(&self) -> PathBuf {
        self.0.join("owner.lock")
    }

    fn holder(&self) -> LockHolder {
        serde_json::from_slice(&fs::read(self.owner_lock()).unwrap_or_default()).unwrap_or_default()
    }

    /// Becomes the one client that may start a daemon, unless another is doing so.
    pub(super) fn try_lead_start(&self) -> Result<Option<Lock>, ServerError> {
        try_lock(&self.0.join("start.lock"))
    }
}

impl Lock {
    /// Tells those who wait for the store how far its migration has got, or that it is open.
    pub(super) fn announce_progress(&self, daemon: bool, migration: Option<MigrationProgress>) {
        let opening = migration.is_some();
        let _ = self.note(&LockHolder { opening, migration, ..LockHolder::this_process(daemon) });
    }

    /// Tells whoever wants the home next that it is about to be free.
    pub fn announce_release(&self) {
        // Without the note they only give up sooner.
        let _ = self.note(&LockHolder { leaving: true, ..LockHolder::this_process(false) });
    }

    fn note(&self, owner: &LockHolder) -> io::Result<()> {
        // One write covers the last note, so that no reader finds the file empty in between.
        let note = format!("{:<NOTE_BYTES$}", serde_json::to_string(owner)?);
        platform::write_at(&self.0, note.as_bytes(), 0)
    }
}

fn try_lock(path: &Path) -> Result<Option<Lock>, ServerError> {
    let failed = || ServerError::io(format!("lock {}", path.display()));
    let file = platform::private_file().write(true).open(path).map_err(failed())?;
    match file.try_lock() {
        Ok(()) => Ok(Some(Lock(file))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(failed()(cause)),
    }
}
