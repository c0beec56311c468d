//! What the threads of one source share, while it is read once.

use std::{cell::RefCell, collections::HashMap};

use indexmap::IndexMap;
use tokio::runtime::Handle;

use super::{
    checkpoint::Checkpoint,
    error::ImportError,
    ledger::KnownThread,
    report::{Remarks, Status},
};
use crate::{
    client::{self, Client},
    harness::Harness,
};

/// Threads by their `externalId`s, each with the cursor that it was found at.
pub(super) type Diverged = HashMap<String, Option<String>>;

pub(super) struct Pass<'a> {
    pub client: &'a Client,
    pub runtime: &'a Handle,
    pub harness: Harness,
    /// The fingerprint of the source's path.
    pub source: u64,
    pub resumed: Option<Checkpoint>,
    /// The threads that the pass before found to read differently.
    pub to_merge: Diverged,
    /// Whether, if this is a fork, its source has been brought up to date.
    pub is_fork_source_stored: bool,
    /// Whether a session whose thread was deleted is imported again.
    pub revives: bool,
    pub findings: RefCell<Findings>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub threads: IndexMap<String, (KnownThread, Status)>,
    pub diverged: Diverged,
    pub checkpoint: Option<Checkpoint>,
    pub failure: Option<ImportError>,
    pub remarks: Remarks,
}

impl Pass<'_> {
    /// Ends the reading. The first cause stands.
    pub fn fail(&self, cause: impl Into<ImportError>) {
        self.findings.borrow_mut().failure.get_or_insert(cause.into());
    }

    /// Waits for a call. If it fails so does the reading, and nothing more is sent.
    pub fn ask<T: Default>(&self, call: impl Future<Output = client::Result<T>>) -> T {
        self.runtime.block_on(call).map_err(|error| self.fail(error)).unwrap_or_default()
    }

    pub fn has_failed(&self) -> bool {
        self.findings.borrow().failure.is_some()
    }
}
