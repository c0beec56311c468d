//! `threadle import`

mod show;
mod wanted;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use self::wanted::Wanted;
use super::{
    Context, output,
    tools::{self, harness_parser},
};
use crate::{
    client::Client,
    harness::{Harness, Stamp},
    import::{Importer, Report, Status},
};

/// The least and the most time between two looks at the sources under `--follow`.
const PAUSE: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(5));

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Session files, folders of them, or sessions' own ids. `-` is standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["all", "harness"])]
    paths: Vec<PathBuf>,
    /// Look in every tool's own folder
    #[arg(long)]
    all: bool,
    /// Keep running, and import what is written from now on
    #[arg(long)]
    follow: bool,
    /// Take only this tool's sessions. May be given more than once
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = harness_parser())]
    harness: Vec<Harness>,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let (is_following, is_filtered) = (args.follow, !args.harness.is_empty());
    let wanted = Wanted::new(args, tools::places(context), context.options.excluded.clone())?;
    let client = context.connect().await?;
    let mut importer = Importer::new(client.clone(), Some(&context.options.home));
    importer.harnesses.clone_from(&wanted.harnesses);
    importer.revives = true;
    let report = with_progress(&mut importer, wanted.sources()).await?;
    importer.revives = false;
    show::faults(&report);
    context.print(&report, |out| show::summary(out, &report))?;
    if is_following {
        output::note("Following. Press Ctrl-C to stop.");
        return tokio::select! {
            stopped = tokio::signal::ctrl_c() => Ok(stopped?),
            lost = until_lost(&client) => lost,
            failed = follow(context, &wanted, &mut importer) => failed,
        };
    }
    if let Some(missing) = wanted.missing() {
        bail!("{} is no file or folder, and no session has that id", missing.display());
    }
    // The tools' own folders may well be empty. What was named should not be.
    let is_expected = wanted.all && !report.skipped.iter().any(|skipped| skipped.is_fault);
    if report.threads.is_empty() && !is_expected {
        if is_filtered && report.skipped.is_empty() {
            bail!("no session was imported: none is of a tool that --harness names");
        }
        bail!("no session was imported");
    }
    Ok(())
}

/// The bar is drawn on standard error, and only if that is a terminal.
async fn with_progress(importer: &mut Importer, sources: Vec<PathBuf>) -> Result<Report> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "Importing {bar:30} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
    )?);
    if !bar.is_hidden() {
        bar.set_length(
            sources.iter().filter_map(|path| Stamp::of(path).ok()).map(|stamp| stamp.bytes).sum(),
        );
    }
    let shown = bar.clone();
    let report = importer.run_with(sources, Arc::new(move |bytes| shown.inc(bytes))).await;
    bar.finish_and_clear();
    Ok(report?)
}

async fn follow(context: &Context, wanted: &Wanted, importer: &mut Importer) -> Result<()> {
    loop {
        let began = Instant::now();
        let mut report = importer.run(wanted.sources()).await?;
        report.threads.retain(|thread| thread.status != Status::Unchanged);
        // A source that is being written is often torn, and repeats its faults each time it grows.
        report.warnings.clear();
        report.unknown_records.clear();
        report.skipped.retain(|skipped| skipped.is_fault);
        if !report.threads.is_empty() || !report.skipped.is_empty() {
            show::faults(&report);
            context.print(&report, |out| show::news(out, &report))?;
        }
        tokio::time::sleep((began.elapsed() * 4).clamp(PAUSE.0, PAUSE.1)).await;
    }
}

/// Fails once the server is gone, which would otherwise show only at the next change.
async fn until_lost(client: &Client) -> Result<()> {
    let mut events = client.events();
    loop {
        events.next().await?;
    }
}
