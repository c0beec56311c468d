//! Imports many sources at once.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{
    batches::probe,
    cursor,
    error::ImportError,
    ledger::{self, Known, Ledger},
    reading::{Progress, Reading},
    report::{Found, Report},
};
use crate::{
    client::{self, Client},
    harness::{Harness, Stamp, expand},
    model::ThreadId,
    protocol::{ErrorKind, ThreadHeader, ThreadImportParams},
};

/// How many sources are read at once, so that their writes share syncs.
const WORKERS: usize = 4;
/// How often a source is read again because another importer got in first.
const MAX_RACES: u32 = 50;

type Outcome = Result<Option<Found>, ImportError>;

/// One source of a run.
struct Job {
    path: PathBuf,
    stamp: Stamp,
    /// Whether it is a fork whose source has had its turn.
    has_waited: bool,
    outcome: Outcome,
}

impl Job {
    fn awaited(&self) -> Option<&PathBuf> {
        match &self.outcome {
            Err(ImportError::AwaitsSource(path)) => Some(path),
            _ => None,
        }
    }
}

/// Brings one session file, with its sub-agents, up to date. Gives its threads, its own first.
///
/// With a `home`, a file that has not changed is not read.
pub(crate) async fn import_file(
    client: &Client,
    home: Option<&Path>,
    path: &Path,
) -> Result<Vec<ThreadId>, ImportError> {
    let mut importer = Importer { revives: true, ..Importer::new(client.clone(), home) };
    let mut report = importer.run(expand(path)).await?;
    report.threads.sort_by_key(|thread| thread.is_child);
    match report.skipped.into_iter().next() {
        Some(skipped) if report.threads.is_empty() => Err(ImportError::Skipped(skipped)),
        _ => Ok(report.threads.iter().map(|thread| thread.id).collect()),
    }
}

pub(crate) struct Importer {
    /// The tools whose sessions are wanted.
    pub harnesses: Vec<Harness>,
    /// Whether a session whose thread was deleted is imported again. Only a person may ask for that.
    pub revives: bool,
    client: Client,
    home: Option<PathBuf>,
    ledger: Ledger,
    /// The sources that an earlier run of this importer has reported as they now are.
    reported: HashSet<(PathBuf, Stamp)>,
}

impl Importer {
    pub fn new(client: Client, home: Option<&Path>) -> Self {
        let (harnesses, ledger) = (Harness::ALL.into(), Ledger::load(home));
        let home = home.map(Path::to_owned);
        Self { harnesses, revives: false, client, home, ledger, reported: HashSet::new() }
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
        let mut report = Report::default();
        for Job { path, outcome, .. } in self.import_all(&changed, &progress, &stop).await? {
            if let Ok(Some(found)) = &outcome {
                self.adopt_children(&found.known).await?;
                let is_whole = !found.remarks.lacks_a_file && found.remarks.passed_over.is_none();
                self.ledger.set(&path, is_whole.then(|| found.known.clone()));
            }
            report.add(&path, outcome);
        }
        report.warn_of_older_copies();
        self.ledger.save();
        self.reported = same.into_iter().chain(changed).collect();
        Ok(report)
    }

    /// Imports the sources in rounds, so that each fork comes after the session that it leaves from.
    async fn import_all(
        &self,
        sources: &[(PathBuf, Stamp)],
        progress: &Progress,
        stop: &CancellationToken,
    ) -> client::Result<Vec<Job>> {
        let job = |path, stamp| Job { path, stamp, has_waited: false, outcome: Ok(None) };
        let mut jobs: Vec<_> =
            sources.iter().map(|(path, stamp)| job(path.clone(), *stamp)).collect();
        let mut by_path: HashMap<_, _> =
            jobs.iter().enumerate().map(|(index, job)| (ledger::key(&job.path), index)).collect();
        let mut round: Vec<_> = (0..jobs.len()).collect();
        while !round.is_empty() {
            let mut imports = stream::iter(mem::take(&mut round))
                .map(async |index| (index, self.import(&jobs[index], progress, stop).await))
                .buffer_unordered(WORKERS);
            let mut outcomes = Vec::new();
            while let Some(outcome) = imports.next().await {
                match outcome {
                    (_, Err(ImportError::Client(error))) if is_fatal(&error) => return Err(error),
                    outcome => outcomes.push(outcome),
                }
            }
            drop(imports);
            outcomes.into_iter().for_each(|(index, outcome)| jobs[index].outcome = outcome);
            for index in 0..jobs.len() {
                let Some(path) = jobs[index].awaited().cloned() else { continue };
                match by_path.entry(ledger::key(&path)) {
                    Entry::Vacant(unasked) => {
                        round.push(*unasked.insert(jobs.len()));
                        jobs.push(job(path.clone(), Stamp::of(&path).unwrap_or_default()));
                    }
                    Entry::Occupied(source) => {
                        if jobs[*source.get()].awaited().is_none() && !round.contains(source.get())
                        {
                            jobs[index].has_waited = true;
                            round.push(index);
                        }
                    }
                }
            }
        }
        Ok(jobs)
    }

    /// Imports one source, unless it is of a tool that is not wanted.
    async fn import(&self, job: &Job, progress: &Progress, stop: &CancellationToken) -> Outcome {
        let known = self.ledger.get(&job.path);
        if let Some(known) = known.filter(|known| known.stamp == job.stamp)
            && self.is_stored(known).await?
        {
            progress(job.stamp.bytes);
            let is_wanted = self.harnesses.contains(&known.harness);
            return Ok(is_wanted.then(|| Found::unchanged(known.clone())));
        }
        let reading = Reading {
            client: self.client.clone(),
            runtime: Handle::current(),
            home: self.home.clone(),
            path: std::path::absolute(&job.path).unwrap_or_else(|_| job.path.clone()),
            stamp: job.stamp,
            may_resume: known.is_some_and(|known| known.may_have_only_grown(job.stamp)),
            is_fork_source_stored: job.has_waited,
            revives: self.revives,
            progress: progress.clone(),
            told: Arc::default(),
            stop: stop.clone(),
        };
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
            let stored = probe(&self.client, &thread.external_id, thread.seed).await?.base;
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
            let (external_id, parent_external_id) =
                (thread.external_id.clone(), thread.parent.clone());
            let header = ThreadHeader { parent_external_id, ..ThreadHeader::default() };
            self.client
                .call(ThreadImportParams { external_id, header, ..Default::default() })
                .await?;
        }
        Ok(())
    }
}

/// Whether every other source would fail in the same way.
fn is_fatal(error: &client::Error) -> bool {
    matches!(error.kind(), None | Some(ErrorKind::StorageFull | ErrorKind::Storage))
}
