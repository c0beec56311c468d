//! `threadle audit`: what each compaction kept and dropped.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::{Context as _, Result, bail};

use super::{
    Context, naming,
    output::{self, BOLD, DIM, GREEN, RED, YELLOW, count, number, one_line, paint},
};
use crate::{
    client::Client,
    config::Options,
    import,
    model::Thread,
    protocol::{
        CompactionAudit, Extended, Fact, FactKind, ThreadAuditParams, ThreadAuditResponse, Verdict,
    },
    rpc::Server,
};

/// How many facts are listed for a compaction, unless all are asked for.
const LISTED: usize = 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A thread, or another tool's session file. Default: the latest thread in this folder
    #[arg(value_name = "THREAD|FILE")]
    source: Option<String>,
    /// List every fact, kept ones too
    #[arg(long)]
    all: bool,
    /// Exit with 1 if any fact was dropped
    #[arg(long)]
    fail_on_drop: bool,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let (thread, audit) = match args.source.as_deref() {
        Some(file) if is_path(file) => of_file(Path::new(file)).await?,
        name => {
            let client = context.connect().await?;
            of_thread(&client, naming::find_or_latest(context, &client, name).await?).await?
        }
    };
    context.print(&audit, |out| {
        let compactions = count(audit.base.compactions.len() as u64, "compaction");
        writeln!(out, "{}: {compactions}", paint(BOLD, output::title(&thread, 60)))?;
        for (number, compaction) in (1..).zip(&audit.base.compactions) {
            write_compaction(out, number, compaction, args.all)?;
        }
        writeln!(out, "\n{}", paint(DIM, &audit.base.caveat))
    })?;
    let dropped: u64 = audit.base.compactions.iter().map(|it| tally(it, Verdict::Dropped)).sum();
    if args.fail_on_drop && dropped > 0 {
        bail!("{} dropped; pin what must stay with item/annotate", count(dropped, "fact"));
    }
    Ok(())
}

/// A folder that happens to be called like a thread does not hide the thread.
fn is_path(source: &str) -> bool {
    let path = Path::new(source);
    path.is_file() || (source.contains('/') && path.exists())
}

async fn of_thread(
    client: &Client,
    thread: Thread,
) -> Result<(Thread, Extended<ThreadAuditResponse>)> {
    let audit = client.call(Extended::from(ThreadAuditParams { thread_id: thread.id })).await?;
    Ok((thread, audit))
}

/// Audits a session file in a throw-away home, so that the user's store stays as it is.
async fn of_file(file: &Path) -> Result<(Thread, Extended<ThreadAuditResponse>)> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let server = Server::open(&Options::new(folder.path().join("home"))).await?;
    let audited = async {
        let client = Client::embedded(&server, "audit").await?;
        let threads = import::import_file(&client, None, file).await?;
        let id = threads.first().with_context(|| format!("{} holds no session", file.display()))?;
        if threads.len() > 1 {
            output::note("This is the file's first session; `threadle import` brings in all.");
        }
        of_thread(&client, naming::read(&client, *id).await?).await
    };
    let audited = audited.await;
    server.shutdown().await;
    audited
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
        let kind = output::wire_name(fact.kind);
        let id = paint(DIM, output::safe(fact.item_id.as_str()));
        writeln!(out, "  {verdict}  {kind:10}  {}  {id}", one_line(&fact.text, 100))?;
    }
    match facts.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more, which --json lists"),
    }
}
