//! The sessions that were written from threads. Neither a deletion nor a redaction reaches them.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;

use super::output;
use crate::{
    client::Client,
    model::ThreadId,
    protocol::{Binding, ThreadBindingsListParams},
};

/// The threads' sessions, but for those whose files are known to be gone.
pub(super) async fn sessions(
    client: &Client,
    threads: impl IntoIterator<Item = ThreadId>,
) -> Result<Vec<Binding>> {
    let mut found = Vec::new();
    for thread_id in threads {
        found.extend(client.call(ThreadBindingsListParams::new(thread_id)).await?.data);
    }
    found.retain(|binding| binding.path.as_deref().is_none_or(|path| Path::new(path).exists()));
    Ok(found)
}

/// Lists them under `heading`, if there are any.
pub(super) fn name(out: &mut impl Write, heading: &str, sessions: &[Binding]) -> io::Result<()> {
    if !sessions.is_empty() {
        writeln!(out, "{heading}")?;
    }
    sessions.iter().try_for_each(|Binding { tool, session_id, path, .. }| {
        let name = path.clone().unwrap_or_else(|| format!("{tool}'s session {session_id}"));
        writeln!(out, "  {}", output::safe(&name))
    })
}
