//! `threadle list`

use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::{
    Context, naming,
    output::{self, DIM, GREEN, Table, YELLOW},
    tools::harness_parser,
};
use crate::{
    harness::Harness,
    model::{Thread, ThreadStatus},
    protocol::{ThreadListParams, ThreadSortKey},
};

/// What a terminal is shown unless it asks for more.
const SCREENFUL: usize = 25;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Only threads whose name or first prompt holds this text
    text: Option<String>,
    /// Only threads started in this folder
    #[arg(long)]
    here: bool,
    /// Only threads imported from this tool
    #[arg(long, value_name = "TOOL", value_parser = harness_parser())]
    harness: Option<Harness>,
    /// The archived threads, in place of the others
    #[arg(long)]
    archived: bool,
    /// At most this many [default: 25 on a terminal, otherwise all]
    #[arg(short = 'n', long, value_name = "N", conflicts_with = "all")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    limit: Option<usize>,
    /// Every thread, on a terminal too
    #[arg(short, long)]
    all: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    data: &'a [Thread],
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let is_glance = !args.all && !context.json && io::stdout().is_terminal();
    let limit = args.limit.unwrap_or(if is_glance { SCREENFUL } else { usize::MAX });
    let is_filtered = args.text.is_some() || args.here || args.archived || args.harness.is_some();
    let params = ThreadListParams {
        sort_key: Some(ThreadSortKey::UpdatedAt),
        archived: Some(args.archived),
        cwd: args.here.then(|| context.here()),
        search_term: args.text,
        ..Default::default()
    };
    let client = context.connect().await?;
    let mut threads = naming::list(&client, params, limit.saturating_add(1), |thread| {
        naming::is_from(thread, args.harness)
    })
    .await?;
    let has_more = threads.len() > limit;
    threads.truncate(limit);
    context.print(&Listing { data: &threads }, |out| match (threads.is_empty(), is_filtered) {
        (false, _) => table(&threads).write(out),
        (true, true) => writeln!(out, "No threads match."),
        (true, false) => writeln!(
            out,
            "No threads yet. `threadle import --all` brings in other tools' sessions."
        ),
    })?;
    if has_more && is_glance {
        output::note("There are more; --all lists them.");
    }
    Ok(())
}

fn table(threads: &[Thread]) -> Table<6> {
    let plain = Style::new();
    let mut table = Table::new([
        ("ID", YELLOW),
        ("UPDATED", GREEN),
        ("TURNS", plain),
        ("FROM", DIM),
        ("FOLDER", DIM),
        ("TITLE", plain),
    ]);
    for thread in threads {
        let is_running = matches!(thread.status, ThreadStatus::Active { .. });
        let folder = thread.cwd.rsplit(['/', '\\']).find(|name| !name.is_empty());
        table.push([
            output::short_id(thread.id),
            if is_running { "running".to_owned() } else { output::ago(thread.updated_at) },
            output::number(thread.turn_count),
            output::one_line(thread.originator.as_deref().unwrap_or("-"), 12),
            output::one_line(folder.unwrap_or("/"), 18),
            output::title(thread, 48),
        ]);
    }
    table
}
