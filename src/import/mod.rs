//! Imports other tools' sessions, as a client of the protocol: the server never opens a path.
//!
//! A source that has not changed costs a `stat`, through the [`Ledger`]. One that has is read
//! again, and only the events past the thread's [`cursor`] are sent.

mod cursor;
mod ledger;
mod reading;
mod report;
mod upload;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

pub(crate) use self::report::*;
use self::{
    ledger::{Known, Ledger},
    reading::Reading,
};
use crate::{
    client::{self, Client},
    harness::{Harness, ReadError, Stamp, expand},
    model::ThreadId,
    protocol::{ErrorKind, ThreadHeader, ThreadImportParams, ThreadImportResponse},
};

/// How many sources are read at once, so that their writes share syncs.
const WORKERS: usize = 4;
/// How often a source is read again because another importer got in first.
const MAX_RACES: u32 = 50;

/// Is told of each stretch of the sources that is done, in bytes.
pub(crate) type Progress = Arc<dyn Fn(u64) + Send + Sync>;

/// Why a source was not imported.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error("the importer failed: {0}")]
    Crashed(#[from] tokio::task::JoinError),
    #[error("{}: {}", .0.source, .0.reason)]
    Skipped(Skipped),
}

/// Brings one session file, with its sub-agents, up to date. Gives its threads, its own first.
///
/// With a `home`, a file that has not changed is not read.
pub(crate) async fn import_file(
    client: &Client,
    home: Option<&Path>,
    path: &Path,
) -> Result<Vec<ThreadId>, ImportError> {
    let mut report = Importer::new(client.clone(), home).run(expand(path)).await?;
    report.threads.sort_by_key(|thread| thread.is_child);
    match report.skipped.into_iter().next() {
        Some(skipped) if report.threads.is_empty() => Err(ImportError::Skipped(skipped)),
        _ => Ok(report.threads.iter().map(|thread| thread.id).collect()),
    }
}

pub(crate) struct Importer {
    /// The tools whose sessions are wanted.
    pub harnesses: Vec<Harness>,
    client: Client,
    ledger: Ledger,
    /// The sources that an earlier run of this importer has reported as they now are.
    reported: HashSet<(PathBuf, Stamp)>,
}

impl Importer {
    pub fn new(client: Client, home: Option<&Path>) -> Self {
        let (harnesses, ledger) = (Harness::ALL.into(), Ledger::load(home));
        Self { harnesses, client, ledger, reported: HashSet::new() }
    }

    /// Imports the sources. One that fails is skipped; only losing the server ends the run. Called
    /// again, it reports only those that have changed since.
    pub async fn run(&mut self, sources: Vec<PathBuf>) -> client::Result<Report> {
        self.run_with(sources, Arc::new(drop)).await
    }

    /// The same, for someone who watches.
    pub async fn run_with(
        &mut self,
        mut sources: Vec<PathBuf>,
        progress: Progress,
    ) -> client::Result<Report> {
        let mut seen = HashSet::new();
        sources.retain(|path| seen.insert(path.clone()));
        // Readers block, so they must be told when nobody waits for them any more.
        let stop = CancellationToken::new();
        let _stop_on_drop = stop.clone().drop_guard();
        let stamped = sources.into_iter().map(|path| (Stamp::of(&path).unwrap_or_default(), path));
        let (same, changed): (Vec<_>, Vec<_>) = stamped
            .map(|(stamp, path)| (path, stamp))
            .partition(|source| self.reported.contains(source));
        let imports = stream::iter(changed.clone().into_iter().enumerate());
        let mut imports = imports
            .map(async |(index, (path, stamp))| {
                (index, self.import(path, stamp, progress.clone(), stop.clone()).await)
            })
            .buffer_unordered(WORKERS);
        let mut outcomes = Vec::new();
        while let Some(outcome) = imports.next().await {
            match outcome {
                (_, Err(ImportError::Client(error))) if is_fatal(&error) => return Err(error),
                outcome => outcomes.push(outcome),
            }
        }
        drop(imports);
        outcomes.sort_by_key(|(index, _)| *index);
        let mut report = Report::default();
        for ((path, _), (_, outcome)) in changed.iter().zip(outcomes) {
            if let Ok(Some(found)) = &outcome {
                self.adopt_children(&found.known).await?;
                self.ledger.insert(path, found.known.clone());
            }
            report.add(path, outcome);
        }
        self.ledger.save();
        self.reported = same.into_iter().chain(changed).collect();
        Ok(report)
    }

    /// Imports one source, unless it is of a tool that is not wanted.
    async fn import(
        &self,
        path: PathBuf,
        stamp: Stamp,
        progress: Progress,
        stop: CancellationToken,
    ) -> Result<Option<Found>, ImportError> {
        if let Some(known) = self.ledger.get(&path).filter(|known| known.stamp == stamp)
            && self.is_stored(known).await?
        {
            progress(stamp.bytes);
            let is_wanted = self.harnesses.contains(&known.harness);
            return Ok(is_wanted.then(|| Found::unchanged(known.clone())));
        }
        let reading = Reading::new(self.client.clone(), path, stamp, progress, stop);
        let mut races = 0;
        loop {
            let (reading, wanted) = (reading.clone(), self.harnesses.clone());
            match tokio::task::spawn_blocking(move || reading.run(&wanted)).await? {
                Err(ImportError::Client(error))
                    if error.kind() == Some(ErrorKind::Conflict) && races < MAX_RACES =>
                {
                    races += 1;
                    tokio::time::sleep(Duration::from_millis(20) * races).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether the threads are still as the ledger has them. One may have been deleted since.
    async fn is_stored(&self, known: &Known) -> client::Result<bool> {
        for thread in &known.threads {
            let stored = probe(&self.client, &thread.external_id, None).await?;
            if stored.thread_id != Some(thread.id)
                || cursor::fingerprint(stored.cursor.as_deref()) != thread.cursor
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Links sub-agents to their parents, which may have come after them.
    async fn adopt_children(&self, known: &Known) -> client::Result<()> {
        for thread in known.threads.iter().filter(|thread| thread.parent.is_some()) {
            probe(&self.client, &thread.external_id, thread.parent.clone()).await?;
        }
        Ok(())
    }
}

/// Whether every other source would fail in the same way.
fn is_fatal(error: &client::Error) -> bool {
    matches!(error.kind(), None | Some(ErrorKind::StorageFull | ErrorKind::Storage))
}

/// Asks how far the thread has been imported, and links it to its parent if that is there by now.
async fn probe(
    client: &Client,
    external_id: &str,
    parent_external_id: Option<String>,
) -> client::Result<ThreadImportResponse> {
    let header = ThreadHeader { parent_external_id, ..ThreadHeader::default() };
    client
        .call(ThreadImportParams {
            external_id: external_id.to_owned(),
            header,
            ..Default::default()
        })
        .await
}
