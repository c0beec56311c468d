//! What an import has to tell.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;

use super::{
    error::{ImportError, Skipped},
    ledger::Known,
};
use crate::{
    harness::{Harness, ReadError},
    model::ThreadId,
};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub threads: Vec<Imported>,
    pub skipped: Vec<Skipped>,
    /// The parts of imported sources that could not be used.
    pub warnings: Vec<Warning>,
    /// How many records of each unknown type were passed over, by tool.
    pub unknown_records: BTreeMap<&'static str, BTreeMap<String, u64>>,
    /// Each source that is an older copy, with the `externalId` of its thread.
    #[serde(skip)]
    older_copies: Vec<(String, String)>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Imported {
    pub id: ThreadId,
    pub source: String,
    pub harness: Harness,
    pub external_id: String,
    pub status: Status,
    #[serde(skip)]
    pub is_child: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Status {
    Created,
    Updated,
    Unchanged,
}

#[derive(Debug, Serialize)]
pub(crate) struct Warning {
    pub source: String,
    pub line: Option<u64>,
    pub message: String,
}

/// What came of one source.
pub(super) struct Found {
    pub known: Known,
    /// One for each of its threads.
    pub statuses: Vec<Status>,
    pub remarks: Remarks,
}

#[derive(Default)]
pub(super) struct Remarks {
    pub warnings: Vec<(u64, String)>,
    pub unknown: BTreeMap<String, u64>,
    /// The `externalId`s of the threads that it is an older copy of.
    pub older_copy_of: Vec<String>,
    /// Whether a file that holds a part of its history is missing.
    pub lacks_a_file: bool,
    /// Why a session in it was left out.
    pub passed_over: Option<&'static str>,
}

impl Found {
    pub fn unchanged(known: Known) -> Self {
        Self {
            statuses: vec![Status::Unchanged; known.threads.len()],
            known,
            remarks: Remarks::default(),
        }
    }
}

impl Report {
    pub(super) fn add(&mut self, path: &Path, outcome: Result<Option<Found>, ImportError>) {
        let source = || path.display().to_string();
        let Found { known, statuses, remarks } = match outcome {
            Ok(Some(found)) => found,
            Ok(None) => return,
            Err(error) => {
                let is_fault = !matches!(error, ImportError::Read(ReadError::Empty));
                return self.skipped.push(Skipped {
                    source: source(),
                    reason: error.to_string(),
                    is_fault,
                });
            }
        };
        let harness = known.harness;
        if known.threads.is_empty() {
            let reason = remarks.passed_over.unwrap_or("it holds no conversation").to_owned();
            self.skipped.push(Skipped {
                source: source(),
                reason,
                is_fault: !remarks.warnings.is_empty(),
            });
        }
        self.threads.extend(known.threads.into_iter().zip(statuses).map(|(thread, status)| {
            let is_child = thread.parent.is_some();
            Imported {
                id: thread.id,
                source: source(),
                harness,
                external_id: thread.external_id,
                status,
                is_child,
            }
        }));
        let warning = |(line, message)| Warning {
            source: source(),
            line: (line > 0).then_some(line),
            message,
        };
        self.warnings.extend(remarks.warnings.into_iter().map(warning));
        self.older_copies.extend(remarks.older_copy_of.into_iter().map(|id| (source(), id)));
        for (kind, count) in remarks.unknown {
            *self.unknown_records.entry(harness.name()).or_default().entry(kind).or_default() +=
                count;
        }
    }

    /// Says which sources changed nothing for being older copies, unless the later one is listed too.
    pub(super) fn warn_of_older_copies(&mut self) {
        for (source, id) in &self.older_copies {
            let is_later_copy = |thread: &Imported| {
                thread.external_id == *id
                    && !self.older_copies.contains(&(thread.source.clone(), id.clone()))
            };
            if !self.threads.iter().any(is_later_copy) {
                let message =
                    format!("{id} was left as it is, since a later copy of it has been imported");
                self.warnings.push(Warning { source: source.clone(), line: None, message });
            }
        }
    }
}
