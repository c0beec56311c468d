//! A backup: the threads as they stood when it began. Entries never change, so it can take its
//! time over them while writes go on.

use std::{collections::VecDeque, time::Instant};

use super::{
    Backups,
    block::{self, Record},
};
use crate::{
    model::{Json, Seq, ThreadId},
    protocol::{Result, StoreBackupParams, StoreBackupResponse},
    service::{connections::PeerId, error::invalid},
    store::{self, Direction, Segment, Store, StoreError, ThreadRecord},
};

const BLOCK_BYTES: usize = 1 << 20;
/// Bounds a block of small records, and the threads that restoring it touches.
const BLOCK_RECORDS: usize = 1000;
const CHANGES_PER_RECORD: Seq = 256;

pub(super) struct Backup {
    work: VecDeque<Work>,
    threads: u64,
    blocks: u64,
    _sweep_hold: store::Claim,
}

enum Work {
    Family(Vec<ThreadRecord>),
    Entries(Segment),
    Changes { thread: ThreadId, after: Seq, last: Seq },
    Ready(Record),
}

impl Backups {
    /// The next block of the connection's backup.
    pub async fn read(
        &self,
        peer: PeerId,
        params: StoreBackupParams,
    ) -> Result<StoreBackupResponse> {
        let under_way = self.reading.lock().remove(&peer).map(|(backup, _)| backup);
        let mut backup = match params.cursor {
            Some(cursor) => {
                let cause = "invalid cursor: a backup goes on only over the connection that \
                             began it, and within a minute of the last block; start again";
                under_way
                    .filter(|backup| backup.cursor() == cursor)
                    .ok_or_else(|| invalid(cause))?
            }
            None => self.begin_backup().await?,
        };
        let block = block::encode(&backup.next_block(&*self.threads.store).await?);
        let next_cursor = (!backup.work.is_empty()).then(|| backup.cursor());
        let threads = backup.threads;
        if next_cursor.is_some() {
            self.reading.lock().insert(peer, (backup, Instant::now()));
        }
        Ok(StoreBackupResponse { block, threads, next_cursor })
    }

    async fn begin_backup(&self) -> Result<Backup> {
        let _sweep_hold = self.sweeper.hold().await?;
        let families = store::families(&*self.threads.store).await?;
        let threads = families.values().map(|threads| threads.len() as u64).sum();
        let redactions = self.threads.store.redactions().await?.into_iter();
        let redactions = redactions.map(|(id, note)| Work::Ready(Record::Redaction(id, note)));
        let bindings = self.threads.store.bindings(None).await?.into_iter();
        let bindings = bindings.map(|row| Work::Ready(Record::Binding(row)));
        let families = families.into_values().map(Work::Family);
        let work = redactions.chain(bindings).chain(families).collect();
        Ok(Backup { work, threads, blocks: 0, _sweep_hold })
    }
}

impl Backup {
    fn cursor(&self) -> String {
        self.blocks.to_string()
    }

    async fn next_block(&mut self, store: &dyn Store) -> Result<Vec<Record>> {
        let (mut records, mut bytes) = (vec![Record::Block(self.blocks)], 0);
        while bytes < BLOCK_BYTES && records.len() < BLOCK_RECORDS {
            let next = match self.work.pop_front() {
                None => break,
                Some(Work::Ready(record)) => {
                    bytes += size(&record);
                    records.push(record);
                    continue;
                }
                Some(Work::Family(threads)) => plan(store, &threads).await?,
                Some(Work::Entries(segment)) => entries(store, segment).await?,
                Some(Work::Changes { thread, after, last }) => {
                    changes(store, thread, after, last).await?
                }
            };
            next.into_iter().rev().for_each(|work| self.work.push_front(work));
        }
        self.blocks += 1;
        Ok(records)
    }
}

fn size(record: &Record) -> usize {
    match record {
        Record::Family(threads) => threads.iter().map(|(info, _)| info.len()).sum(),
        Record::Entry(_, entry) => entry.len(),
        Record::Redaction(_, note) => note.len(),
        Record::Binding(row) => row.details.as_ref().map_or(0, String::len),
        Record::Changes(.., run) => run.len() * 8,
        Record::Lane(..) | Record::FamilyEnd | Record::Block(_) => 0,
    }
}

async fn plan(store: &dyn Store, threads: &[ThreadRecord]) -> Result<Vec<Work>> {
    let records =
        threads.iter().map(|thread| (Json::of(&thread.info).to_string(), thread.state)).collect();
    let mut work = vec![Work::Ready(Record::Family(records))];
    for held in store::holdings(store, threads).await? {
        work.extend([
            Work::Ready(Record::Lane(held.entries.lane, held.lane)),
            Work::Entries(held.entries),
        ]);
    }
    work.extend(threads.iter().map(|thread| Work::Changes {
        thread: thread.id(),
        after: 0,
        last: thread.state.seq,
    }));
    work.push(Work::Ready(Record::FamilyEnd));
    Ok(work)
}

async fn entries(store: &dyn Store, mut segment: Segment) -> Result<Vec<Work>> {
    if segment.first > segment.last {
        return Ok(Vec::new());
    }
    let mut work = Vec::new();
    for (depth, entry) in store.entries(segment, Direction::Forward, BLOCK_RECORDS).await? {
        if depth == segment.first {
            work.push(Work::Ready(Record::Entry(segment.lane.at(depth), entry.encode().into())));
            segment.first += 1;
        }
    }
    if work.is_empty() {
        let missing = segment.lane.at(segment.first);
        return Err(StoreError::damaged(format!("{missing} is missing")).into());
    }
    work.push(Work::Entries(segment));
    Ok(work)
}

async fn changes(store: &dyn Store, thread: ThreadId, after: Seq, last: Seq) -> Result<Vec<Work>> {
    if after >= last {
        return Ok(Vec::new());
    }
    let count = (last - after).min(CHANGES_PER_RECORD);
    let numbered = store.changes(thread, after, count as usize).await?;
    let run: Vec<_> = numbered.into_iter().map(|(_, change)| change).collect();
    if run.len() as Seq != count {
        let cause = format!("the change log of thread {thread} has a gap after {after}");
        return Err(StoreError::damaged(cause).into());
    }
    let after = after + count;
    Ok(vec![
        Work::Ready(Record::Changes(thread, after, run)),
        Work::Changes { thread, after, last },
    ])
}
