//! Why a source was not imported.

use std::path::PathBuf;

use serde::Serialize;

use crate::{client, harness::ReadError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error("the importer failed: {0}")]
    Crashed(#[from] tokio::task::JoinError),
    #[error("it is a fork of {}, which must be imported first", .0.display())]
    AwaitsSource(PathBuf),
    #[error("{}: {}", .0.source, .0.reason)]
    Skipped(Skipped),
}

#[derive(Debug, Serialize)]
pub(crate) struct Skipped {
    pub source: String,
    pub reason: String,
    /// Whether something is wrong with it, and it does not merely hold no conversation.
    #[serde(skip)]
    pub is_fault: bool,
}
