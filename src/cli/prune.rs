//! `threadle prune`

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use clap::ArgGroup;

use super::{Context, output};
use crate::{model::Period, protocol::ThreadPruneParams};

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("filter").required(true).multiple(true))]
pub(super) struct Args {
    /// Only the threads of this owner
    #[arg(long, group = "filter")]
    owner: Option<String>,
    /// Only threads that have not changed for so long, such as 90d or 6mo, or since before a date
    #[arg(long, value_name = "AGE", group = "filter", value_parser = age)]
    older_than: Option<Period>,
    /// Only count them
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first on a terminal
    #[arg(short, long)]
    yes: bool,
}

/// `6m` would be minutes, and whoever meant months would lose nearly everything.
fn age(text: &str) -> Result<Period, String> {
    match text.trim().strip_suffix(['m', 'M']).filter(|count| count.trim().parse::<u32>().is_ok()) {
        Some(count) => Err(format!("write {count}mo for months, or {count}min for minutes")),
        None => text.parse::<Period>().map_err(|error| error.to_string()),
    }
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let prune = |dry_run| {
        client.call(ThreadPruneParams {
            owner: args.owner.clone(),
            updated_before: args.older_than.map(|when| when.start),
            dry_run: Some(dry_run),
        })
    };
    if !args.dry_run && !args.yes && io::stdin().is_terminal() {
        let count = prune(true).await?.deleted;
        if count > 0
            && !output::confirm(format_args!(
                "Delete {} for good?",
                output::count(count, "thread")
            ))?
        {
            bail!("nothing was deleted; answer y, or pass --yes");
        }
    }
    let pruned = prune(args.dry_run).await?;
    let threads = output::count(pruned.deleted, "thread");
    context.print(&pruned, |out| match (args.dry_run, pruned.deleted) {
        (_, 0) => writeln!(out, "No threads match."),
        (true, _) => writeln!(out, "Would delete {threads}, those of sub-agents included."),
        (false, _) => writeln!(out, "Deleted {threads}. `threadle vacuum` erases their bytes."),
    })
}
