//! Restoring a backup. A family's history goes in first and its threads last, so a restore that is
//! cut short shows no half thread, and running it again finishes the job.

use std::{collections::HashMap, time::Instant};

use super::{
    Backups,
    block::{self, Record},
    ids,
    received::Received,
};
use crate::{
    model::{ThreadId, ThreadStartReason},
    protocol::{Result, StoreRestoreParams, StoreRestoreResponse},
    service::{connections::PeerId, error::invalid},
    store::{self, Commit, Entry, Fragment, ListScope, StoreError, ThreadRecord, ThreadState},
};

/// How far a connection has got in a backup.
#[derive(Default)]
pub(super) struct Restore {
    next_block: u64,
    family: Option<Family>,
}

/// The family that a connection is in the middle of restoring.
struct Family {
    /// The threads to create. Empty if the family is passed over.
    missing: Vec<ThreadRecord>,
    /// For each thread whose history has come up, whether the store lacks it.
    absent: HashMap<ThreadId, bool>,
    received: Received,
    pending: Fragment,
    _sweep_hold: store::Claim,
}

impl Backups {
    /// Stores the next block of the connection's family.
    pub async fn restore(
        &self,
        peer: PeerId,
        params: StoreRestoreParams,
    ) -> Result<StoreRestoreResponse> {
        let mut outcome = StoreRestoreResponse::default();
        let under_way = self.restoring.lock().remove(&peer).map(|(restore, _)| restore);
        let Restore { mut next_block, family: mut current } = under_way.unwrap_or_default();
        for record in block::decode(&params.block)? {
            let family = match (record, &mut current) {
                (Record::Block(number), _) if number == 0 || number == next_block => {
                    current.take_if(|_| number == 0);
                    next_block = number + 1;
                    continue;
                }
                (Record::Redaction(id, note), None) => {
                    let store = &self.threads.store;
                    if store.redactions().await?.iter().all(|(known, _)| *known != id) {
                        store.set_redaction(id, Some(&note)).await?;
                    }
                    continue;
                }
                (Record::Binding(row), None) => {
                    let known = self.threads.store.binding(&row.key).await?;
                    if known.is_none_or(|known| known.details.is_none() && row.details.is_some()) {
                        self.threads.store.set_binding(&row).await?;
                    }
                    continue;
                }
                (Record::Family(threads), None) => {
                    current = Some(self.begin_family(threads, &mut outcome).await?);
                    continue;
                }
                (record, Some(family)) => {
                    family.received.admit(&record).then_some((record, family))
                }
                (_, None) => None,
            };
            let (record, family) = family.ok_or_else(|| {
                invalid(
                    "block: it does not follow the one before, so a part of the backup is missing; \
                     send all of its blocks again, in order, over one connection, and with no \
                     minute's pause",
                )
            })?;
            match record {
                Record::Lane(id, lane) if self.wants(family, id.thread).await? => {
                    family.pending.lanes.push((id, lane))
                }
                Record::Entry(position, entry)
                    if self.wants(family, position.lane.thread).await? =>
                {
                    let entry = Entry::decode(&entry)
                        .map_err(|_| invalid(format!("block: {position} fails its checksum")))?;
                    family.pending.entries.push((position, entry));
                }
                Record::Changes(thread, seq, run) if self.wants(family, thread).await? => {
                    family.pending.changes.push((thread, seq, run))
                }
                Record::FamilyEnd => {
                    self.flush(family).await?;
                    self.create_threads(std::mem::take(&mut family.missing), &mut outcome).await?;
                    current = None;
                }
                _ => {}
            }
        }
        if let Some(family) = &mut current {
            self.flush(family).await?;
        }
        let restore = Restore { next_block, family: current };
        self.restoring.lock().insert(peer, (restore, Instant::now()));
        Ok(outcome)
    }

    async fn begin_family(
        &self,
        threads: Vec<(String, ThreadState)>,
        outcome: &mut StoreRestoreResponse,
    ) -> Result<Family> {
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
        let received = Received::new(family, &threads);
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
        Ok(Family { missing, absent: HashMap::new(), received, pending, _sweep_hold })
    }

    /// Whether history that `owner` wrote is to be stored. A living thread has all of its own.
    async fn wants(&self, family: &mut Family, owner: ThreadId) -> Result<bool> {
        if family.missing.is_empty() {
            return Ok(false);
        }
        if let Some(&is_absent) = family.absent.get(&owner) {
            return Ok(is_absent);
        }
        let is_absent = self.threads.store.thread(owner).await?.is_none();
        family.absent.insert(owner, is_absent);
        Ok(is_absent)
    }

    async fn flush(&self, Family { pending, .. }: &mut Family) -> Result<()> {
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
            let id = after.id();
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
                    self.threads.hub.announce(thread, reason);
                    outcome.restored.push(id);
                }
            }
        }
        self.threads.hub.note_commit();
        Ok(())
    }
}
