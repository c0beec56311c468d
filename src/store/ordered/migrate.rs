//! The steps that bring the rows of an older format up to date.
//!
//! A step walks one table in batches. Each batch also stores the key that it ended at, so a step
//! that is cut short goes on from there, and does no row twice.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Batch, JOURNAL_ROWS, Snapshot, journal, keys, listing, read};
use crate::store::{Direction, Progress, Result, decode, encode};

const BATCH_ROWS: usize = 2048;

pub(in crate::store) struct Step {
    /// The format that it leads to, from the one before.
    format: u32,
    /// The table that it walks. [`keys::STATES`] has a row for each thread.
    table: &'static [u8],
    /// Adds the work for some of those rows to a batch.
    migrate: fn(&dyn Snapshot, &[Row], &mut Batch) -> Result<()>,
}

type Row = (Vec<u8>, Bytes);

/// One step for each format after the first, in order.
pub(in crate::store) const STEPS: &[Step] = &[
    Step { format: 2, table: keys::JOURNAL, migrate: trim_journal },
    Step { format: 3, table: keys::STATES, migrate: list_by_tags },
];

/// Format 1 kept a row for every commit.
fn trim_journal(stored: &dyn Snapshot, rows: &[Row], batch: &mut Batch) -> Result<()> {
    let latest = journal::edge(stored, Direction::Backward)?.unwrap_or(0);
    for (key, _) in rows {
        if keys::last_count(key)? + JOURNAL_ROWS <= latest {
            batch.remove(key.clone());
        }
    }
    Ok(())
}

/// Format 2 had no listings by tag.
fn list_by_tags(stored: &dyn Snapshot, rows: &[Row], batch: &mut Batch) -> Result<()> {
    for (key, _) in rows {
        // A damaged thread must not keep the store from opening. A repair lists it anew.
        if let Ok(Some(thread)) = read::thread(stored, keys::last_id(key)?) {
            listing::rows(&thread).into_iter().for_each(|row| batch.insert(row, Vec::new()));
        }
    }
    Ok(())
}

/// The value of [`keys::FORMAT`], which format 1 lacks.
#[derive(Serialize, Deserialize)]
pub(in crate::store) struct Reached {
    /// The format that all rows have.
    format: u32,
    /// The last key that the next step has done.
    after: Option<Vec<u8>>,
    done: u64,
}

impl Reached {
    /// The value for rows that all have this format.
    pub fn all_at(format: u32) -> Vec<u8> {
        encode(&Self { format, after: None, done: 0 })
    }
}

/// The work that is left, a batch at a time.
pub(in crate::store) struct Migration<'a> {
    steps: &'a [Step],
    /// The step under way, once its rows are counted.
    counted: Option<Progress>,
}

impl<'a> Migration<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        Self { steps, counted: None }
    }

    /// The next batch, which is to be written before the next call. None once all are done.
    pub fn next_batch(
        &mut self,
        stored: &dyn Snapshot,
        report: &dyn Fn(Progress),
    ) -> Result<Option<Batch>> {
        let Reached { format, after, done } = match stored.get(keys::FORMAT)? {
            Some(reached) => decode(&reached)?,
            None => Reached { format: 1, after: None, done: 0 },
        };
        let Some(step) = self.steps.iter().find(|step| step.format > format) else {
            return Ok(None);
        };
        let mut rest = keys::under(step.table);
        if let Some(after) = after {
            rest.start = [&after[..], &[0]].concat();
        }
        let counted = match self.counted.filter(|counted| counted.format == step.format) {
            Some(counted) => counted,
            None => {
                let mut progress = Progress { format: step.format, done, total: 0 };
                report(progress);
                let mut rows = stored.scan(rest.clone(), Direction::Forward);
                progress.total = rows.try_fold(done, |total, row| row.map(|_| total + 1))?;
                *self.counted.insert(progress)
            }
        };
        report(Progress { done, ..counted });

        let rows = stored.scan(rest, Direction::Forward).take(BATCH_ROWS);
        let rows = rows.collect::<Result<Vec<_>>>()?;
        // A store that does not open cannot be vacuumed.
        let mut batch = Batch::freeing_space();
        (step.migrate)(stored, &rows, &mut batch)?;
        let reached = match rows.get(BATCH_ROWS - 1) {
            Some((key, _)) => encode(&Reached {
                format,
                after: Some(key.clone()),
                done: done + rows.len() as u64,
            }),
            None => Reached::all_at(step.format),
        };
        batch.insert(keys::FORMAT.to_vec(), reached);
        Ok(Some(batch))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::{
        model::ThreadId,
        store::{FORMAT_VERSION, memory::Memory, ordered::Engine},
    };

    #[test]
    fn there_is_a_step_to_each_format() {
        assert!(STEPS.iter().map(|step| step.format).eq(2..=FORMAT_VERSION));
    }

    /// Doing a row twice, or the steps out of order, shows in its value.
    fn append<const BYTE: u8>(_: &dyn Snapshot, rows: &[Row], batch: &mut Batch) -> Result<()> {
        for (key, value) in rows {
            batch.insert(key.clone(), [&value[..], &[BYTE]].concat());
        }
        Ok(())
    }

    #[tokio::test]
    async fn steps_that_start_again_after_every_batch_do_each_thread_once_and_in_order() {
        const THREADS: u64 = 2 * BATCH_ROWS as u64 + 1;
        let steps = [
            Step { format: 2, table: keys::STATES, migrate: append::<2> },
            Step { format: 3, table: keys::STATES, migrate: append::<3> },
        ];
        let (engine, mut threads) = (Memory::default(), Batch::default());
        (0..THREADS).for_each(|_| threads.insert(keys::state(ThreadId::generate()), vec![1]));
        engine.write(threads).await.unwrap();

        let reports = RefCell::new(Vec::new());
        let report = |progress| reports.borrow_mut().push(progress);
        let next = || engine.read(|stored| Migration::new(&steps).next_batch(stored, &report));
        while let Some(batch) = next().unwrap() {
            engine.write(batch).await.unwrap();
        }
        let values = engine.read(|stored| {
            let rows = stored.scan(keys::under(keys::STATES), Direction::Forward);
            rows.map(|row| Ok(row?.1.to_vec())).collect::<Result<Vec<_>>>()
        });
        assert_eq!(values, Ok(vec![vec![1, 2, 3]; THREADS as usize]));
        let expected = [2, 3].into_iter().flat_map(|format| {
            [0, THREADS / 2, THREADS - 1].map(|done| Progress { format, done, total: THREADS })
        });
        assert!(reports.take().into_iter().filter(|report| report.total > 0).eq(expected));
    }

    #[tokio::test]
    async fn the_journal_of_format_1_is_cut_to_its_latest_rows() {
        const COMMITS: u64 = JOURNAL_ROWS + 5000;
        let (engine, mut old) = (Memory::default(), Batch::default());
        (1..=COMMITS).for_each(|commit| old.insert(keys::journal(commit), Vec::new()));
        engine.write(old).await.unwrap();
        let mut migration = Migration::new(STEPS);
        while let Some(batch) = engine.read(|stored| migration.next_batch(stored, &drop)).unwrap() {
            engine.write(batch).await.unwrap();
        }
        let old = keys::journal(100)..keys::journal(COMMITS + 1);
        let left = engine.read(|stored| Ok(stored.scan(old, Direction::Forward).count() as u64));
        assert_eq!(left, Ok(JOURNAL_ROWS));
    }
}
