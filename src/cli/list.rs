//! `threadle list`

use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;

use super::{
    Context,
    filters::FilterArgs,
    naming,
    output::{self, DIM, GREEN, Table, YELLOW},
    search::with_progress,
    tools::harness_parser,
};
use crate::{
    harness::Harness,
    model::{Thread, ThreadStatus},
    protocol::{Extended, ThreadListParams, ThreadSortKey},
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
    #[command(flatten)]
    filters: FilterArgs,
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
    data: &'a [Extended<Thread>],
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let is_glance = !args.all && !context.json && io::stdout().is_terminal();
    let limit = args.limit.unwrap_or(if is_glance { SCREENFUL } else { usize::MAX });
    let filters = args.filters.resolve(context)?;
    let params = ThreadListParams {
        sort_key: Some(ThreadSortKey::UpdatedAt),
        archived: Some(args.archived),
        cwd: args.here.then(|| context.here()),
        search_term: args.text,
        ..Default::default()
    };
    let client = context.connect().await?;
    let params = Extended { base: params, ext: filters.for_list() };
    let keep = |thread: &Thread| naming::is_from(thread, args.harness);
    let listing = naming::list_extended(&client, params, limit.saturating_add(1), keep);
    let mut threads = with_progress(&client, listing).await?;
    let has_more = threads.len() > limit;
    threads.truncate(limit);
    let here = args.here.then(|| context.options.cwd.to_string_lossy());
    let mistake =
        if threads.is_empty() { filters.mistake(&client, here.as_deref()).await? } else { None };
    context.page(&Listing { data: &threads }, |out| match threads.as_slice() {
        [] => writeln!(out, "{}", output::safe(mistake.as_deref().unwrap_or("No threads match."))),
        threads => table(threads).write(out),
    })?;
    if has_more && is_glance {
        output::note("There are more; --all lists them.");
    }
    Ok(())
}

fn table(threads: &[Extended<Thread>]) -> Table<6> {
    let plain = Style::new();
    let mut table = Table::new([
        ("ID", YELLOW),
        ("UPDATED", GREEN),
        ("TURNS", plain),
        ("FROM", DIM),
        ("PROJECT", DIM),
        ("TITLE", plain),
    ]);
    for Extended { base: thread, .. } in threads {
        let is_running = matches!(thread.status, ThreadStatus::Active { .. });
        table.push([
            output::short_id(thread.id),
            if is_running { "running".to_owned() } else { output::date_time(thread.updated_at) },
            output::number(thread.turn_count),
            output::one_line(thread.originator.as_deref().unwrap_or("-"), 12),
            output::project(thread, 24),
            output::title(thread, 48),
        ]);
    }
    table
}
