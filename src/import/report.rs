//! What an import has to tell.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;

use super::{ImportError, ledger::Known};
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
pub(crate) struct Skipped {
    pub source: String,
    pub reason: String,
    /// Whether something is wrong with it, and it does not merely hold no conversation.
    #[serde(skip)]
    pub is_fault: bool,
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
            let reason = "it holds no conversation".to_owned();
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
        for (kind, count) in remarks.unknown {
            *self.unknown_records.entry(harness.name()).or_default().entry(kind).or_default() +=
                count;
        }
    }
}
