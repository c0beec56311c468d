//! Finding the thread that a person means.

use anyhow::{Context as _, Result, bail};

use super::{Context, output, tools::harness_parser};
use crate::{
    client::{self, Client},
    harness::Harness,
    model::{Thread, ThreadId},
    protocol::{ErrorKind, Extended, ThreadListParams, ThreadReadParams, ThreadSortKey},
};

// The thread that a command is to read.
#[derive(Debug, clap::Args)]
pub(super) struct Which {
    /// The thread [default: the latest in this folder]
    thread: Option<String>,
    /// The tool that it was imported from, where two tools share a session id
    #[arg(long, value_name = "TOOL", value_parser = harness_parser())]
    harness: Option<Harness>,
}

impl Which {
    pub async fn find(&self, context: &Context, client: &Client) -> Result<Thread> {
        match &self.thread {
            Some(name) => find_from(client, name, self.harness).await,
            None => latest(context, client, self.harness).await,
        }
    }
}

/// Whether the thread was imported from `harness`, if one is asked for.
pub(super) fn is_from(thread: &Thread, harness: Option<Harness>) -> bool {
    let tool =
        thread.external_id.as_deref().and_then(|key| key.split_once(':')).map(|(tool, _)| tool);
    harness.is_none_or(|harness| tool == Some(harness.name()))
}

/// The thread with this id, `externalId` or name, or whose id alone starts or ends so.
pub(super) async fn find(client: &Client, name: &str) -> Result<Thread> {
    find_from(client, name, None).await
}

async fn find_from(client: &Client, name: &str, harness: Option<Harness>) -> Result<Thread> {
    if let Ok(id) = name.parse() {
        match read(client, id).await {
            Ok(thread) if is_from(&thread, harness) => return Ok(thread),
            Err(error) if error.kind() != Some(ErrorKind::NotFound) => return Err(error.into()),
            _ => {}
        }
    }
    let by_key = ThreadListParams { external_id: Some(name.into()), ..Default::default() };
    if let Some(thread) = list(client, by_key, 1, |_| true).await?.pop() {
        return Ok(thread);
    }
    let mut found = Vec::new();
    for archived in [Some(false), Some(true)] {
        let params = ThreadListParams { archived, ..Default::default() };
        let fits = |thread: &Thread| fit(thread, name).is_some() && is_from(thread, harness);
        found.extend(list(client, params, usize::MAX, fits).await?);
    }
    let best = found.iter().filter_map(|thread| fit(thread, name)).min();
    found.retain(|thread| fit(thread, name) == best);
    if found.len() > 1 {
        let line = |thread: &Thread| {
            let key = output::one_line(thread.external_id.as_deref().unwrap_or_default(), 60);
            format!("\n  {}  {}  {key}", thread.id, output::title(thread, 50)).trim_end().to_owned()
        };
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
    Which { thread: name.map(str::to_owned), harness: None }.find(context, client).await
}

async fn latest(context: &Context, client: &Client, harness: Option<Harness>) -> Result<Thread> {
    let cwd = context.options.cwd.display();
    let here = ThreadListParams {
        cwd: Some(context.here()),
        sort_key: Some(ThreadSortKey::UpdatedAt),
        ..Default::default()
    };
    let latest = list(client, here, 1, |thread| {
        thread.parent_thread_id.is_none() && is_from(thread, harness)
    })
    .await?
    .pop();
    latest.with_context(|| format!("no thread was started in {cwd}; name one from `threadle list`"))
}

/// The first `limit` threads that `params` lists and `keep` accepts.
pub(super) async fn list(
    client: &Client,
    params: ThreadListParams,
    limit: usize,
    keep: impl Fn(&Thread) -> bool,
) -> Result<Vec<Thread>> {
    let threads = list_extended(client, params.into(), limit, keep).await?;
    Ok(threads.into_iter().map(|thread| thread.base).collect())
}

/// The same with every filter, and with the threads' owners.
pub(super) async fn list_extended(
    client: &Client,
    mut params: Extended<ThreadListParams>,
    limit: usize,
    keep: impl Fn(&Thread) -> bool,
) -> Result<Vec<Extended<Thread>>> {
    let mut threads = Vec::new();
    params.base.limit = Some(limit.clamp(10, 100) as u32);
    loop {
        let page = client.call(params.clone()).await?;
        let mut more = page.ext.data.into_iter();
        let whole = page
            .base
            .data
            .into_iter()
            .map(|base| Extended { base, ext: more.next().unwrap_or_default() });
        threads.extend(whole.filter(|thread| keep(&thread.base)));
        params.base.cursor = page.base.next_cursor;
        if params.base.cursor.is_none() || threads.len() >= limit {
            threads.truncate(limit);
            return Ok(threads);
        }
    }
}

pub(super) async fn read(client: &Client, thread_id: ThreadId) -> client::Result<Thread> {
    Ok(client.call(ThreadReadParams { thread_id, include_turns: None }).await?.thread)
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
