//! Restoring a backup. A family's history goes in first and its threads last, so a restore that is
//! cut short shows no half thread, and running it again finishes the job.

use std::collections::HashMap;

use super::{
    Backups,
    block::{self, Record},
    ids,
};
use crate::{
    model::{ThreadId, ThreadStartReason},
    protocol::{Result, StoreRestoreParams, StoreRestoreResponse, ThreadStartedNotification},
    service::{
        connections::{Notice, PeerId},
        error::invalid,
    },
    store::{self, Commit, Entry, Fragment, ListScope, StoreError, ThreadRecord, ThreadState},
};

/// The family that a connection is in the middle of restoring.
pub(super) struct Restore {
    /// The threads to create. Empty if the family is passed over.
    missing: Vec<ThreadRecord>,
    /// For each thread whose history has come up, whether the store lacks it.
    absent: HashMap<ThreadId, bool>,
    pending: Fragment,
    _sweep_hold: store::Claim,
}

impl Backups {
    /// Stores the next block of the connection's restore.
    pub async fn restore(
        &self,
        peer: PeerId,
        params: StoreRestoreParams,
    ) -> Result<StoreRestoreResponse> {
        let mut outcome = StoreRestoreResponse::default();
        let mut current = self.restoring.lock().remove(&peer);
        for record in block::decode(&params.block)? {
            if let Record::Family(threads) = record {
                current = Some(self.begin_family(threads, &mut outcome).await?);
                continue;
            }
            let restore = current.as_mut().ok_or_else(|| {
                invalid("block: send a backup's blocks in order, over one connection")
            })?;
            match record {
                Record::Lane(id, lane) if self.wants(restore, id.thread).await? => {
                    restore.pending.lanes.push((id, lane))
                }
                Record::Entry(position, entry)
                    if self.wants(restore, position.lane.thread).await? =>
                {
                    let entry = Entry::decode(&entry)
                        .map_err(|_| invalid(format!("block: {position} fails its checksum")))?;
                    restore.pending.entries.push((position, entry));
                }
                Record::Changes(thread, seq, run) if self.wants(restore, thread).await? => {
                    restore.pending.changes.push((thread, seq, run))
                }
                Record::FamilyEnd => {
                    self.flush(restore).await?;
                    self.create_threads(std::mem::take(&mut restore.missing), &mut outcome).await?;
                    current = None;
                }
                _ => {}
            }
        }
        if let Some(mut restore) = current {
            self.flush(&mut restore).await?;
            self.restoring.lock().insert(peer, restore);
        }
        Ok(outcome)
    }

    async fn begin_family(
        &self,
        threads: Vec<(String, ThreadState)>,
        outcome: &mut StoreRestoreResponse,
    ) -> Result<Restore> {
        let _sweep_hold = self.sweeper.hold().await?;
        let parse = |(info, state): (String, _)| {
            serde_json::from_str(&info).map(|info| ThreadRecord { info, state })
        };
        let threads: Vec<_> = threads
            .into_iter()
            .map(parse)
            .collect::<Result<_, _>>()
            .map_err(|cause| invalid(format!("block: {cause}")))?;
        let family =
            threads.first().ok_or_else(|| invalid("block: a family has no threads"))?.info.family;
        let stored = store::list_all(&*self.threads.store, ListScope::Family(family)).await?;

        let (unchanged, mut missing): (Vec<_>, Vec<_>) =
            threads.into_iter().partition(|thread| stored.contains(thread));
        outcome.unchanged.extend(ids(&unchanged));
        // What has changed since may include a redaction, which old entries must not undo.
        let was_redacted = stored
            .iter()
            .any(|thread| thread.info.redactions.count > 0 && !unchanged.contains(thread));
        let is_taken = |thread: &mut ThreadRecord| {
            was_redacted || stored.iter().any(|stored| stored.id() == thread.id())
        };
        outcome.skipped.extend(missing.extract_if(.., is_taken).map(|thread| thread.id()));
        let pending = Fragment { family, ..Fragment::default() };
        Ok(Restore { missing, absent: HashMap::new(), pending, _sweep_hold })
    }

    /// Whether history that `owner` wrote is to be stored. A living thread has all of its own.
    async fn wants(&self, restore: &mut Restore, owner: ThreadId) -> Result<bool> {
        if restore.missing.is_empty() {
            return Ok(false);
        }
        if let Some(&is_absent) = restore.absent.get(&owner) {
            return Ok(is_absent);
        }
        let is_absent = self.threads.store.thread(owner).await?.is_none();
        restore.absent.insert(owner, is_absent);
        Ok(is_absent)
    }

    async fn flush(&self, Restore { pending, .. }: &mut Restore) -> Result<()> {
        if pending.lanes.is_empty() && pending.entries.is_empty() && pending.changes.is_empty() {
            return Ok(());
        }
        let empty = Fragment { family: pending.family, ..Fragment::default() };
        Ok(self.threads.store.restore(std::mem::replace(pending, empty)).await?)
    }

    async fn create_threads(
        &self,
        threads: Vec<ThreadRecord>,
        outcome: &mut StoreRestoreResponse,
    ) -> Result<()> {
        for after in threads {
            let (id, seq) = (after.id(), after.state.seq);
            let thread = self.threads.describe(&after);
            let reason = ThreadStartReason::Restore;
            let (lanes, entries, redacted, changes) = Default::default();
            let commit = Commit {
                before: None,
                after,
                started: Some(reason),
                source: None,
                lanes,
                entries,
                redacted,
                changes,
            };
            match self.threads.store.commit(commit).await {
                // Its externalId now names another thread.
                Err(StoreError::Conflict) => outcome.skipped.push(id),
                committed => {
                    committed?;
                    self.threads.forget_deleted(id);
                    self.threads.hub.list_changed(|| thread.clone());
                    let started = ThreadStartedNotification { thread, reason, seq };
                    self.threads.hub.broadcast(&Notice::new(&started));
                    outcome.restored.push(id);
                }
            }
        }
        self.threads.hub.note_commit();
        Ok(())
    }
}
