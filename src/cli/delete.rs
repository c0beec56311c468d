//! `threadle delete`

use std::io::{self, Write};

use anyhow::{Result, bail};
use serde_json::json;

use super::{Context, bound, naming, output};
use crate::{model::Thread, protocol::ThreadDeleteParams};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The threads to delete. Their forks stay whole
    #[arg(required = true, value_name = "THREAD")]
    threads: Vec<String>,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    // All are found first, so that a wrong name deletes nothing.
    let mut threads = Vec::new();
    for name in &args.threads {
        threads.push(naming::find(&client, name).await?);
    }
    threads.sort_by_key(|thread| thread.id);
    threads.dedup_by_key(|thread| thread.id);
    if !args.yes && !confirm(&threads)? {
        bail!("nothing was deleted; answer y, or pass --yes");
    }
    let ids: Vec<_> = threads.iter().map(|thread| thread.id).collect();
    let sessions = bound::sessions(&client, ids.clone()).await?;
    for thread in &threads {
        client.call(ThreadDeleteParams { thread_id: thread.id, expected_seq: None }).await?;
    }
    context.print(&json!({"deleted": ids, "bindings": sessions}), |out| {
        threads.iter().try_for_each(|thread| writeln!(out, "Deleted {}", describe(thread)))?;
        bound::name(out, "These sessions still hold the text, until you remove them:", &sessions)
    })
}

fn describe(thread: &Thread) -> String {
    let (id, turns) = (output::short_id(thread.id), output::count(thread.turn_count, "turn"));
    format!("{id} \"{}\" ({turns})", output::title(thread, 48))
}

fn confirm(threads: &[Thread]) -> io::Result<bool> {
    let named: Vec<_> = threads.iter().map(describe).collect();
    output::confirm(format_args!("Delete {} for good?", named.join(",\n       ")))
}
