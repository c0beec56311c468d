//! Bringing the ledger up to date. Each write holds some calls and the progress that they make, so
//! it can be killed at any point, and counts nothing twice.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    books::{self, Counts, Row},
    calls::{self, Reached},
    pages::Pages,
};
use crate::{
    model::{Seq, ThreadId},
    protocol::Result,
    store::{Select, Store, Table, TableWrite, ThreadRecord, decode, encode, with_prefix},
};

const JOURNAL_PAGE: usize = 4096;
/// How many threads are read at once, and how many calls of one.
const THREADS: usize = 256;
const CALLS: usize = 512;
/// A write is made once it has this many rows.
const BATCH_ROWS: usize = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Cursor {
    /// The store's identity, without which `journal` means nothing.
    store: Uuid,
    journal: u64,
    /// Raised by each write, so that of two at once only one applies.
    writes: u64,
}

/// How far a thread is counted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Progress {
    /// The thread's `seq` when all was counted. None while that is under way.
    seq: Option<Seq>,
    reached: Reached,
    /// A redaction may change a folder's name, so it has the thread counted anew.
    redactions: u64,
    owner: Option<String>,
}

pub(super) struct Posting<'a> {
    store: &'a Arc<dyn Store>,
    /// The cursor's row, as it is stored.
    expected: Option<Bytes>,
    cursor: Cursor,
    /// What to add to each row.
    changes: BTreeMap<Vec<u8>, Row>,
    progress: BTreeMap<ThreadId, Option<Progress>>,
}

impl<'a> Posting<'a> {
    /// Fails with a conflict if another node posts meanwhile.
    pub async fn catch_up(store: &'a Arc<dyn Store>) -> Result<()> {
        let stored = store.read_table(Table::Usage, Select::Keys(vec![books::CURSOR.into()]));
        let expected = stored.await?.pop().map(|(_, value)| value);
        let cursor = expected.as_deref().map(decode).transpose()?.unwrap_or_default();
        let (changes, progress) = Default::default();
        let mut posting = Self { store, expected, cursor, changes, progress };
        let (threads, goal) = posting.touched().await?;
        if threads.is_empty() {
            return Ok(());
        }
        for some in Vec::from_iter(threads).chunks(THREADS) {
            posting.count_all(some).await?;
        }
        (posting.cursor.store, posting.cursor.journal) = (goal.store, goal.journal);
        posting.write().await
    }

    /// The threads that may have changed since the cursor, and the cursor after them.
    async fn touched(&self) -> Result<(BTreeSet<ThreadId>, Cursor)> {
        let (store, Cursor { store: identity, mut journal, .. }) = (self.store, self.cursor);
        // A journal that has gone back, as after a failover, no longer leads on from the cursor.
        if identity != store.identity()
            || (journal > 0 && store.touched(journal - 1, 1).await?.cursor < journal)
        {
            journal = 0;
        }
        let (mut threads, first) = (BTreeSet::new(), journal);
        let mut goal = Cursor { store: store.identity(), journal, ..self.cursor };
        loop {
            let page = store.touched(goal.journal, JOURNAL_PAGE).await?;
            let is_last =
                page.threads.is_empty() || page.cursor - goal.journal < JOURNAL_PAGE as u64;
            goal.journal = goal.journal.max(page.cursor);
            threads.extend(page.threads);
            if is_last {
                break;
            }
        }
        // The journal may no longer say which threads were deleted.
        if first == 0 || (!threads.is_empty() && first < store.journal_start().await?) {
            let mut pages = Pages::of(&**store, with_prefix(books::PROGRESS));
            while let Some(rows) = pages.next().await? {
                threads.extend(rows.iter().filter_map(|(key, _)| thread_of(key)));
            }
        }
        Ok((threads, goal))
    }

    async fn count_all(&mut self, threads: &[ThreadId]) -> Result<()> {
        let keys = Select::Keys(threads.iter().copied().map(progress_key).collect());
        let mut known: BTreeMap<_, _> =
            self.store.read_table(Table::Usage, keys).await?.into_iter().collect();
        let records = self.store.threads(threads).await?;
        for &id in threads {
            let known = known.remove(&progress_key(id)).map(|row| decode(&row)).transpose()?;
            self.count(id, records.iter().find(|record| record.id() == id), known).await?;
        }
        Ok(())
    }

    async fn count(
        &mut self,
        id: ThreadId,
        record: Option<&ThreadRecord>,
        mut known: Option<Progress>,
    ) -> Result<()> {
        let is_void = |known: &mut Progress| {
            record.is_none_or(|record| {
                record.info.redactions.count != known.redactions
                    || Some(record.state.seq) < known.seq
            })
        };
        if let Some(void) = known.take_if(is_void) {
            self.take_out(id, void).await?;
        }
        let Some(record) = record else { return Ok(()) };
        let mut progress = known.unwrap_or_else(|| Progress {
            redactions: record.info.redactions.count,
            owner: record.info.owner.clone(),
            ..Progress::default()
        });
        while progress.seq != Some(record.state.seq) {
            let (calls, reached) =
                calls::after(self.store, record, progress.reached, CALLS).await?;
            calls.iter().for_each(|call| self.post(call, 1));
            (progress.reached, progress.seq) =
                (reached, (calls.len() < CALLS).then_some(record.state.seq));
            self.note(id, Some(progress.clone())).await?;
        }
        Ok(())
    }

    /// Takes out all the calls of a thread.
    async fn take_out(&mut self, id: ThreadId, mut void: Progress) -> Result<()> {
        let calls = with_prefix(&books::calls_of(void.owner.as_deref(), Some(id)));
        // If this is cut short, the thread must be void still, though it be restored meanwhile.
        void.seq = Some(Seq::MAX);
        let mut pages = Pages::of(&**self.store, calls);
        while let Some(rows) = pages.next().await? {
            for (_, call) in rows {
                self.post(&decode(&call)?, -1);
            }
            self.note(id, Some(void.clone())).await?;
        }
        self.note(id, None).await
    }

    fn post(&mut self, call: &Row, times: i128) {
        for (key, row) in call.postings() {
            let nothing = Row { counts: Counts::default(), ..row };
            self.changes.entry(key).or_insert(nothing).counts.add(call.counts, times);
        }
    }

    /// Notes the progress that what has been posted makes, which is a point to write at.
    async fn note(&mut self, thread: ThreadId, progress: Option<Progress>) -> Result<()> {
        self.progress.insert(thread, progress);
        if self.changes.len() + self.progress.len() < BATCH_ROWS {
            Ok(())
        } else {
            self.write().await
        }
    }

    async fn write(&mut self) -> Result<()> {
        let mut changes = mem::take(&mut self.changes);
        let keys = Select::Keys(changes.keys().cloned().collect());
        for (key, stored) in self.store.read_table(Table::Usage, keys).await? {
            let stored: Row = decode(&stored)?;
            changes.entry(key).and_modify(|row| row.counts.add(stored.counts, 1));
        }
        let sums = changes
            .into_iter()
            .map(|(key, row)| (key, (row.counts != Counts::default()).then(|| encode(&row))));
        let progress = mem::take(&mut self.progress).into_iter();
        let progress = progress.map(|(id, it)| (progress_key(id), it.as_ref().map(encode)));
        self.cursor.writes += 1;
        let cursor = encode(&self.cursor);
        let expected = (books::CURSOR.into(), self.expected.replace(cursor.clone().into()));
        let rows = sums.chain(progress).chain([(books::CURSOR.into(), Some(cursor))]).collect();
        Ok(self.store.write_table(Table::Usage, TableWrite { expected, rows }).await?)
    }
}

fn progress_key(thread: ThreadId) -> Vec<u8> {
    [books::PROGRESS, thread.as_bytes()].concat()
}

fn thread_of(progress_key: &[u8]) -> Option<ThreadId> {
    progress_key.last_chunk().copied().map(ThreadId::from_bytes)
}
