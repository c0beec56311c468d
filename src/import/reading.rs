//! Reads one source, on a thread that may block.

use std::{
    cell::RefCell,
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use indexmap::IndexMap;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{
    Found, ImportError, Progress, Remarks, Status,
    cursor::{Digest, fingerprint},
    ledger::{self, Known, KnownThread},
    upload::Upload,
};
use crate::{
    client::{self, Client},
    harness::{Harness, Output, ReadError, Stamp, Track, read, sniff},
    protocol::ThreadHeader,
};

/// How many warnings, and how many unknown types, one source may report.
const MAX_REMARKS: usize = 20;

#[derive(Clone)]
pub(super) struct Reading {
    pub client: Client,
    pub runtime: Handle,
    path: PathBuf,
    stamp: Stamp,
    progress: Progress,
    /// The bytes that `progress` has been told of, over all passes.
    told: Arc<AtomicU64>,
    stop: CancellationToken,
}

/// One pass over the source.
pub(super) struct Pass<'a> {
    pub reading: &'a Reading,
    pub harness: Harness,
    /// The fingerprint of the source's path.
    pub source: u64,
    /// For each thread whose source was rewritten, the last mark that is still the same.
    pub rewinds: HashMap<String, Digest>,
    pub state: RefCell<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub threads: IndexMap<String, (KnownThread, Status)>,
    /// The `rewinds` of the next pass.
    pub rewritten: HashMap<String, Digest>,
    failure: Option<client::Error>,
    remarks: Remarks,
}

impl Reading {
    pub fn new(
        client: Client,
        path: PathBuf,
        stamp: Stamp,
        progress: Progress,
        stop: CancellationToken,
    ) -> Self {
        let path = std::path::absolute(&path).unwrap_or(path);
        Self {
            client,
            runtime: Handle::current(),
            path,
            stamp,
            progress,
            told: Arc::default(),
            stop,
        }
    }

    pub fn run(&self, wanted: &[Harness]) -> Result<Option<Found>, ImportError> {
        let found = match sniff(&self.path) {
            Ok(harness) if wanted.contains(&harness) => self.import(harness).map(Some),
            Ok(_) => Ok(None),
            Err(error) => Err(error.into()),
        };
        self.tell(self.stamp.bytes);
        found
    }

    fn import(&self, harness: Harness) -> Result<Found, ImportError> {
        let mut state = self.pass(harness, HashMap::new())?;
        if !state.rewritten.is_empty() {
            for (external_id, thread) in self.pass(harness, state.rewritten)?.threads {
                if thread.1 != Status::Unchanged {
                    state.threads.insert(external_id, thread);
                }
            }
        }
        let (threads, statuses) = state.threads.into_values().unzip();
        Ok(Found {
            known: Known { stamp: self.stamp, harness, threads },
            statuses,
            remarks: state.remarks,
        })
    }

    fn pass(
        &self,
        harness: Harness,
        rewinds: HashMap<String, Digest>,
    ) -> Result<State, ImportError> {
        let source = fingerprint(Some(&ledger::key(&self.path)));
        let pass = Pass { reading: self, harness, source, rewinds, state: RefCell::default() };
        let read = read(harness, &self.path, &pass);
        let mut state = pass.state.into_inner();
        state.failure.take().map_or(Ok(()), Err)?;
        Ok(read.map(|()| state)?)
    }

    fn tell(&self, bytes: u64) {
        let told = self.told.load(Ordering::Relaxed);
        let bytes = bytes.min(self.stamp.bytes - told);
        self.told.store(told + bytes, Ordering::Relaxed);
        (self.progress)(bytes);
    }
}

impl Pass<'_> {
    /// Ends the reading, because the server refused or was lost. The first cause stands.
    pub fn fail(&self, cause: client::Error) {
        self.state.borrow_mut().failure.get_or_insert(cause);
    }

    pub fn has_failed(&self) -> bool {
        self.state.borrow().failure.is_some()
    }
}

impl Output for Pass<'_> {
    fn open(&self, external_id: &str, header: &ThreadHeader) -> Box<dyn Track + '_> {
        Box::new(Upload::begin(self, external_id, header))
    }

    fn warn(&self, line: u64, message: String) {
        let warnings = &mut self.state.borrow_mut().remarks.warnings;
        match warnings.len() {
            ..MAX_REMARKS => warnings.push((line, message)),
            MAX_REMARKS => warnings.push((line, "there are more faults from here on".to_owned())),
            _ => {}
        }
    }

    fn unknown(&self, kind: &str) {
        let unknown = &mut self.state.borrow_mut().remarks.unknown;
        let kind: String = kind.chars().take(64).collect();
        let has_room = unknown.len() < MAX_REMARKS || unknown.contains_key(&kind);
        *unknown.entry(if has_room { kind } else { "(others)".to_owned() }).or_default() += 1;
    }

    fn advance(&self, bytes: u64) -> Result<(), ReadError> {
        self.reading.tell(bytes);
        let is_over = self.has_failed() || self.reading.stop.is_cancelled();
        if is_over { Err(ReadError::Stopped) } else { Ok(()) }
    }
}
