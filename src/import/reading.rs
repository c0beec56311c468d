//! Reads one source, on a thread that may block.

use std::{
    cell::RefCell,
    mem,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{
    batches::probe,
    checkpoint::Checkpoint,
    cursor::{VERSION, fingerprint},
    error::ImportError,
    ledger::{self, Known},
    pass::{Diverged, Findings, Pass},
    report::{Found, Status},
    seeded::Seeded,
    upload::Upload,
};
use crate::{
    client::{self, Client},
    harness::{Bookmark, Harness, Output, ReadError, Stamp, Track, read, sniff},
    protocol::{self, ErrorKind, Extended, ThreadEvent, ThreadHeader},
};

/// How many warnings, and how many unknown types, one source may report.
const MAX_REMARKS: usize = 20;

/// Is told of each stretch of the sources that is done, in bytes.
pub(crate) type Progress = Arc<dyn Fn(u64) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Reading {
    pub client: Client,
    pub runtime: Handle,
    /// Where checkpoints are kept.
    pub home: Option<PathBuf>,
    pub path: PathBuf,
    pub stamp: Stamp,
    pub may_resume: bool,
    pub is_fork_source_stored: bool,
    pub revives: bool,
    pub progress: Progress,
    /// The bytes that `progress` has been told of, over all passes.
    pub told: Arc<AtomicU64>,
    pub stop: CancellationToken,
}

struct PassOutput<'a> {
    reading: &'a Reading,
    pass: Pass<'a>,
}

impl Reading {
    pub fn run(&self, wanted: &[Harness]) -> Result<Option<Found>, ImportError> {
        let found = match sniff(&self.path) {
            Ok(harness) if wanted.contains(&harness) => self.import(harness).map(Some),
            Ok(_) => Ok(None),
            Err(error) => Err(error.into()),
        };
        if !matches!(found, Err(ImportError::AwaitsSource(_))) {
            self.tell(self.stamp.bytes);
        }
        found
    }

    fn import(&self, harness: Harness) -> Result<Found, ImportError> {
        let home = self.home.as_deref();
        let checkpoint =
            home.filter(|_| self.may_resume).and_then(|home| Checkpoint::load(home, &self.path));
        let resumed = checkpoint.map(|from| self.pass(harness, Some(from), Diverged::new()));
        let findings = match resumed {
            None | Some(Err(ImportError::Read(ReadError::StaleBookmark))) => {
                home.inspect(|home| Checkpoint::remove(home, &self.path));
                self.import_whole(harness)?
            }
            Some(findings) => findings?,
        };
        if let (Some(home), Some(checkpoint)) = (home, findings.checkpoint) {
            // Without it, the next import only takes longer.
            let _ = checkpoint.save(home, &self.path);
        }
        let (threads, statuses) = findings.threads.into_values().unzip();
        let known = Known { version: VERSION, stamp: self.stamp, harness, threads };
        Ok(Found { known, statuses, remarks: findings.remarks })
    }

    fn import_whole(&self, harness: Harness) -> Result<Findings, ImportError> {
        let mut findings = self.pass(harness, None, Diverged::new())?;
        // What is stored may have been read while the file was there.
        if !findings.diverged.is_empty() && !findings.remarks.lacks_a_file {
            let merged = self.pass(harness, None, mem::take(&mut findings.diverged))?;
            if !merged.diverged.is_empty() {
                let race = protocol::Error::new(ErrorKind::Conflict, "the session keeps changing");
                return Err(client::Error::from(race).into());
            }
            let changed = merged.threads.into_iter();
            findings
                .threads
                .extend(changed.filter(|(_, (_, status))| *status != Status::Unchanged));
            findings.checkpoint = merged.checkpoint;
        }
        Ok(findings)
    }

    fn pass(
        &self,
        harness: Harness,
        resumed: Option<Checkpoint>,
        to_merge: Diverged,
    ) -> Result<Findings, ImportError> {
        let pass = Pass {
            client: &self.client,
            runtime: &self.runtime,
            harness,
            source: fingerprint(Some(&ledger::key(&self.path))),
            resumed,
            to_merge,
            is_fork_source_stored: self.is_fork_source_stored,
            revives: self.revives,
            findings: RefCell::default(),
        };
        let output = PassOutput { reading: self, pass };
        let read = read(harness, &self.path, &output);
        let mut findings = output.pass.findings.into_inner();
        findings.failure.take().map_or(Ok(()), Err)?;
        Ok(read.map(|()| findings)?)
    }

    fn tell(&self, bytes: u64) {
        let told = self.told.load(Ordering::Relaxed);
        let bytes = bytes.min(self.stamp.bytes - told);
        self.told.store(told + bytes, Ordering::Relaxed);
        (self.progress)(bytes);
    }
}

impl PassOutput<'_> {
    fn pass_over(&self, reason: &'static str) -> Box<dyn Track> {
        self.pass.findings.borrow_mut().remarks.passed_over = Some(reason);
        Box::new(PassedOver)
    }
}

/// A session that is not to be imported.
struct PassedOver;

impl Track for PassedOver {
    fn push(&mut self, _: ThreadEvent) {}

    fn finish(self: Box<Self>, _: ThreadHeader, _: Vec<ThreadEvent>) {}
}

impl Output for PassOutput<'_> {
    fn open(&self, external_id: &str, header: &ThreadHeader) -> Box<dyn Track + '_> {
        let pass = &self.pass;
        let ask = |external_id| pass.ask(probe(pass.client, external_id, None));
        let Extended { base: found, ext } = ask(external_id);
        let parent = header.parent_external_id.as_deref().filter(|_| found.thread_id.is_none());
        if ext.driven.is_some() {
            return self.pass_over("`threadle agent` has recorded it already");
        }
        if !pass.revives && ext.deleted.or_else(|| ask(parent?).ext.deleted).is_some() {
            return self.pass_over("its thread was deleted");
        }
        let seeds = ext.binding.map(|binding| binding.seeds).unwrap_or_default();
        match pass.resumed.as_ref().map(|from| from.written.clone()) {
            None | Some(None) if seeds.is_empty() => {
                Box::new(Upload::begin(pass, external_id, header, found))
            }
            None => Box::new(Seeded::new(pass, external_id, seeds)),
            Some(Some(written)) if seeds.last() == Some(&written.seed) => {
                Box::new(Upload::after_seed(pass, external_id, written))
            }
            Some(_) => {
                pass.fail(ReadError::StaleBookmark);
                Box::new(PassedOver)
            }
        }
    }

    fn warn(&self, line: u64, message: String) {
        let warnings = &mut self.pass.findings.borrow_mut().remarks.warnings;
        match warnings.len() {
            ..MAX_REMARKS => warnings.push((line, message)),
            MAX_REMARKS => warnings.push((line, "there are more faults from here on".to_owned())),
            _ => {}
        }
    }

    fn unknown(&self, kind: &str) {
        let unknown = &mut self.pass.findings.borrow_mut().remarks.unknown;
        let kind: String = kind.chars().take(64).collect();
        let has_room = unknown.len() < MAX_REMARKS || unknown.contains_key(&kind);
        *unknown.entry(if has_room { kind } else { "(others)".to_owned() }).or_default() += 1;
    }

    fn lacks_a_file(&self) {
        self.pass.findings.borrow_mut().remarks.lacks_a_file = true;
    }

    fn advance(&self, bytes: u64) -> Result<(), ReadError> {
        self.reading.tell(bytes);
        let is_over = self.pass.has_failed() || self.reading.stop.is_cancelled();
        if is_over { Err(ReadError::Stopped) } else { Ok(()) }
    }

    fn bookmark(&self) -> Option<&Bookmark> {
        self.pass.resumed.as_ref().map(|checkpoint| &checkpoint.bookmark)
    }

    fn wants_bookmark_from(&self) -> Option<u64> {
        self.reading.home.as_ref()?;
        Checkpoint::next_offset(self.pass.resumed.as_ref(), self.reading.stamp.bytes)
    }
}
