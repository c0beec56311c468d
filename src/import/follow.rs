//! Imports that nobody asked for by name: a hook's, and the MCP server's.

use std::path::Path;

use super::{ImportError, Importer, batches::probe, report::Imported};
use crate::{
    client::{self, Client},
    config::Excluded,
    harness::{expand, folder_of},
    model::ThreadId,
};

/// Whether the session in `transcript` began in an excluded folder.
pub(crate) fn is_excluded(excluded: &Excluded, transcript: &Path) -> bool {
    !excluded.folders().is_empty() && folder_of(transcript).is_some_and(|it| excluded.covers(&it))
}

/// Brings a session and its sub-agents up to date, and gives their threads, its own first. There
/// are none if it holds no conversation yet, or if its thread was deleted.
pub(crate) async fn follow(
    client: &Client,
    home: &Path,
    transcript: &Path,
) -> Result<Vec<Imported>, ImportError> {
    let sources = expand(transcript);
    let Some(own) = sources.first().map(|path| path.display().to_string()) else {
        return Ok(Vec::new());
    };
    let mut report = Importer::new(client.clone(), Some(home)).run(sources).await?;
    if let Some(fault) = report.skipped.into_iter().find(|it| it.is_fault && it.source == own) {
        return Err(ImportError::Skipped(fault));
    }
    report.threads.sort_by_key(|thread| (thread.source != own, thread.is_child));
    // What is left of a deleted session, or the source of a deleted fork, is not that session.
    if report.threads.first().is_some_and(|first| first.source != own) {
        report.threads.clear();
    }
    Ok(report.threads)
}

/// The thread of a session, as far as it has been imported. This needs no write.
pub(crate) async fn stored_thread(
    client: &Client,
    external_id: &str,
) -> client::Result<Option<ThreadId>> {
    Ok(probe(client, external_id, None).await?.base.thread_id)
}
