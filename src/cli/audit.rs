//! `threadle audit`: what each compaction kept and dropped.

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::{
    Context, naming,
    output::{self, BOLD, DIM, GREEN, RED, YELLOW, count, number, one_line, paint},
};
use crate::protocol::{CompactionAudit, Fact, FactKind, ThreadAuditParams, Verdict};

/// How many facts are listed for a compaction, unless all are asked for.
const LISTED: usize = 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A thread, or another tool's session file. Default: the latest thread in this folder
    #[arg(value_name = "ID|FILE")]
    source: Option<String>,
    /// List every fact, kept ones too
    #[arg(long)]
    all: bool,
    /// Exit with 1 if any fact was dropped
    #[arg(long)]
    fail_on_drop: bool,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let thread = naming::find_or_latest(context, &client, args.source.as_deref()).await?;
    let audit = client.call(ThreadAuditParams { thread_id: thread.id }).await?;
    context.print(&audit, |out| {
        let compactions = count(audit.compactions.len() as u64, "compaction");
        writeln!(out, "{}: {compactions}", paint(BOLD, output::title(&thread, 60)))?;
        for (number, compaction) in (1..).zip(&audit.compactions) {
            write_compaction(out, number, compaction, args.all)?;
        }
        writeln!(out, "\n{}", paint(DIM, &audit.caveat))
    })?;
    let dropped: u64 = audit.compactions.iter().map(|it| tally(it, Verdict::Dropped)).sum();
    if args.fail_on_drop && dropped > 0 {
        bail!("{} dropped; pin what must stay with item/annotate", count(dropped, "fact"));
    }
    Ok(())
}

fn tally(compaction: &CompactionAudit, verdict: Verdict) -> u64 {
    compaction.facts.iter().filter(|fact| fact.verdict == verdict).count() as u64
}

fn write_compaction(
    out: &mut impl Write,
    nth: u64,
    compaction: &CompactionAudit,
    all: bool,
) -> io::Result<()> {
    let id = paint(DIM, output::safe(compaction.item_id.as_str()));
    write!(out, "\n{} {id}", paint(BOLD, format_args!("Compaction {nth}")))?;
    if let Some((before, after)) = compaction.tokens_before.zip(compaction.tokens_after) {
        write!(out, ", from {} to {} tokens", number(before), number(after))?;
    }
    let [kept, dropped, unknown] =
        [Verdict::Kept, Verdict::Dropped, Verdict::Unknown].map(|it| tally(compaction, it));
    writeln!(out, "\n  {kept} kept, {dropped} dropped, {unknown} unknown")?;
    if unknown > 0 {
        writeln!(out, "  Its summary is encrypted or was not recorded.")?;
    }
    let facts = compaction.facts.iter().filter(|fact| all || fact.verdict != Verdict::Kept);
    write_facts(out, facts, if all { usize::MAX } else { LISTED })
}

/// Lists the first `most` of `facts`, constraints first.
pub(super) fn write_facts<'a>(
    out: &mut impl Write,
    facts: impl Iterator<Item = &'a Fact>,
    most: usize,
) -> io::Result<()> {
    let mut facts: Vec<_> = facts.collect();
    facts.sort_by_key(|fact| fact.kind != FactKind::Constraint);
    for fact in facts.iter().take(most) {
        let verdict = match fact.verdict {
            Verdict::Kept => paint(GREEN, "kept   "),
            Verdict::Dropped => paint(RED, "dropped"),
            Verdict::Unknown => paint(YELLOW, "unknown"),
        };
        let kind = format!("{:?}", fact.kind).to_lowercase();
        let id = paint(DIM, output::safe(fact.item_id.as_str()));
        writeln!(out, "  {verdict}  {kind:10}  {}  {id}", one_line(&fact.text, 100))?;
    }
    match facts.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more, which --json lists"),
    }
}
