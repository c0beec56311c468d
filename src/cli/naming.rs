//! Finding the thread that a person means.

use anyhow::{Context as _, Result, bail};

use super::{Context, output};
use crate::{
    client::Client,
    model::{Thread, ThreadId},
    protocol::{CwdFilter, ErrorKind, ThreadListParams, ThreadReadParams, ThreadSortKey},
};

/// The thread with this id, `externalId` or name, or whose id alone starts or ends so.
pub(super) async fn find(client: &Client, name: &str) -> Result<Thread> {
    if let Ok(id) = name.parse()
        && let Some(thread) = read(client, id).await?
    {
        return Ok(thread);
    }
    let by_key = ThreadListParams { external_id: Some(name.into()), ..Default::default() };
    if let Some(thread) = list(client, by_key, 1, |_| true).await?.pop() {
        return Ok(thread);
    }
    let mut found = Vec::new();
    for archived in [Some(false), Some(true)] {
        let params = ThreadListParams { archived, ..Default::default() };
        found.extend(list(client, params, usize::MAX, |thread| fit(thread, name).is_some()).await?);
    }
    let best = found.iter().filter_map(|thread| fit(thread, name)).min();
    found.retain(|thread| fit(thread, name) == best);
    if found.len() > 1 {
        let line = |thread: &Thread| format!("\n  {}  {}", thread.id, output::title(thread, 50));
        let some: String = found.iter().take(10).map(line).collect();
        bail!(
            "`{name}` is ambiguous: it matches {} threads; give more of an id:{some}",
            found.len()
        );
    }
    found.pop().with_context(|| format!("no thread matches `{name}`; `threadle list` shows them"))
}

/// The thread named, or with no name the latest in this folder. For commands that only read.
pub(super) async fn find_or_latest(
    context: &Context,
    client: &Client,
    name: Option<&str>,
) -> Result<Thread> {
    if let Some(name) = name {
        return find(client, name).await;
    }
    let cwd = context.options.cwd.to_string_lossy();
    let here = ThreadListParams {
        cwd: Some(CwdFilter::One(cwd.to_string())),
        sort_key: Some(ThreadSortKey::UpdatedAt),
        ..Default::default()
    };
    let latest = list(client, here, 1, |thread| thread.parent_thread_id.is_none()).await?.pop();
    latest.with_context(|| format!("no thread was started in {cwd}; name one from `threadle list`"))
}

/// The first `limit` threads that `params` lists and `keep` accepts.
pub(super) async fn list(
    client: &Client,
    mut params: ThreadListParams,
    limit: usize,
    keep: impl Fn(&Thread) -> bool,
) -> Result<Vec<Thread>> {
    let mut threads = Vec::new();
    params.limit = Some(limit.clamp(10, 100) as u32);
    loop {
        let page = client.call(params.clone()).await?;
        threads.extend(page.data.into_iter().filter(&keep));
        params.cursor = page.next_cursor;
        if params.cursor.is_none() || threads.len() >= limit {
            threads.truncate(limit);
            return Ok(threads);
        }
    }
}

async fn read(client: &Client, thread_id: ThreadId) -> Result<Option<Thread>> {
    match client.call(ThreadReadParams { thread_id, include_turns: None }).await {
        Ok(read) => Ok(Some(read.thread)),
        Err(error) if error.kind() == Some(ErrorKind::NotFound) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// How a name fits a thread, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    ExternalId,
    Name,
    /// An imported thread's `externalId` is `HARNESS:ID`, and its user knows the `ID`.
    SessionId,
    PartOfId,
}

fn fit(thread: &Thread, name: &str) -> Option<Fit> {
    let (id, part) = (thread.id.to_string(), name.to_ascii_lowercase());
    let external_id = thread.external_id.as_deref();
    let session_id = external_id.and_then(|key| key.split_once(':')).map(|(_, id)| id);
    let fits = [
        (Fit::ExternalId, external_id == Some(name)),
        (Fit::Name, thread.name.as_deref() == Some(name)),
        (Fit::SessionId, session_id == Some(name)),
        (Fit::PartOfId, !part.is_empty() && (id.starts_with(&part) || id.ends_with(&part))),
    ];
    fits.into_iter().find_map(|(fit, holds)| holds.then_some(fit))
}
