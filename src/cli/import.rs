//! `threadle import`

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;

use super::{
    Context, WrongCall,
    output::{self, CYAN, DIM, Table, count, paint},
};
use crate::{
    client::Client,
    harness::{Harness, Places, Stamp, expand},
    import::{Importer, Report, Status},
};

/// The least and the most time between two looks at the sources under `--follow`.
const PAUSE: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(5));
/// Up to this many threads are listed one by one.
const MAX_LISTED: usize = 20;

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

pub(super) fn harness_parser() -> impl TypedValueParser<Value = Harness> {
    let by_name = |name: String| {
        Harness::ALL.into_iter().find(|harness| harness.name() == name).ok_or("no such tool")
    };
    PossibleValuesParser::new(Harness::ALL.map(Harness::name)).try_map(by_name)
}

/// Where this user's tools keep their sessions.
pub(super) fn places() -> io::Result<Places> {
    let set = |name| Some((name, env::var_os(name).filter(|value| !value.is_empty())?.into()));
    let variables = Places::VARIABLES.into_iter().filter_map(set).collect();
    Ok(Places { home: env::home_dir().unwrap_or_default(), cwd: env::current_dir()?, variables })
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let harnesses = if args.harness.is_empty() { Harness::ALL.into() } else { args.harness };
    let mut wanted = Wanted {
        all: args.all || args.paths.is_empty(),
        places: places()?,
        harnesses,
        paths: Vec::new(),
        spooled: Vec::new(),
    };
    args.paths.into_iter().try_for_each(|path| wanted.add(path))?;
    let client = context.connect().await?;
    let mut importer = Importer::new(client.clone(), Some(&context.options.home));
    importer.harnesses.clone_from(&wanted.harnesses);
    let report = with_progress(&mut importer, wanted.sources()).await?;
    show(context, &report)?;
    if args.follow {
        output::note("Following. Press Ctrl-C to stop.");
        return tokio::select! {
            stopped = tokio::signal::ctrl_c() => Ok(stopped?),
            lost = until_lost(&client) => lost,
            failed = follow(context, &wanted, &mut importer) => failed,
        };
    }
    if let Some(missing) = wanted.paths.iter().find(|path| !path.exists()) {
        bail!("{} is no file or folder, and no session has that id", missing.display());
    }
    if report.threads.is_empty()
        && (!wanted.all || report.skipped.iter().any(|skipped| skipped.is_fault))
    {
        bail!("no session was imported");
    }
    Ok(())
}

struct Wanted {
    all: bool,
    places: Places,
    harnesses: Vec<Harness>,
    paths: Vec<PathBuf>,
    /// Copies of pipes, since a source is read more than once.
    spooled: Vec<NamedTempFile>,
}

impl Wanted {
    fn add(&mut self, path: PathBuf) -> Result<()> {
        match fs::metadata(&path) {
            _ if path == Path::new("-") => self.spool(io::stdin())?,
            Ok(kind) if !kind.is_file() && !kind.is_dir() => self.spool(fs::File::open(path)?)?,
            Ok(_) => self.paths.push(path),
            Err(_) => self.paths.push(self.session_named(&path.to_string_lossy())?.unwrap_or(path)),
        }
        Ok(())
    }

    fn spool(&mut self, mut pipe: impl io::Read) -> io::Result<()> {
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut pipe, &mut copy)?;
        self.paths.push(copy.path().to_owned());
        self.spooled.push(copy);
        Ok(())
    }

    /// The file of the session with this id, which tools put in its name or in its folder's.
    fn session_named(&self, id: &str) -> Result<Option<PathBuf>> {
        let is_named = |path: &PathBuf| {
            let names =
                path.iter().rev().take(2).filter_map(|name| name.to_str()?.split('.').next());
            names.into_iter().any(|name| {
                name.strip_suffix(id)
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with(['-', '_']))
            })
        };
        let search = |harness: &Harness| {
            Some((*harness, self.places.sources(*harness).into_iter().find(is_named)?))
        };
        let mut found: Vec<_> = self.harnesses.iter().filter_map(search).collect();
        if let [(one, _), (other, _), ..] = found.as_slice() {
            bail!(WrongCall(format!(
                "{one} and {other} both have a session {id}; say which with --harness"
            )));
        }
        Ok(found.pop().map(|(_, path)| path))
    }

    fn sources(&self) -> Vec<PathBuf> {
        let own = self
            .harnesses
            .iter()
            .filter(|_| self.all)
            .flat_map(|harness| self.places.sources(*harness));
        self.paths.iter().flat_map(|path| expand(path)).chain(own).collect()
    }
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
    let quiet = std::mem::replace(&mut importer.progress, Arc::new(move |bytes| shown.inc(bytes)));
    let report = importer.run(sources).await;
    importer.progress = quiet;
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
            complain(&report);
            context.print(&report, |out| {
                report.threads.iter().try_for_each(|thread| {
                    writeln!(
                        out,
                        "{}  {}",
                        paint(CYAN, output::short_id(thread.id)),
                        output::safe(&thread.source)
                    )
                })
            })?;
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

fn complain(report: &Report) {
    for skipped in
        report.skipped.iter().filter(|skipped| skipped.is_fault || report.threads.is_empty())
    {
        output::warn(format_args!("skipped {}: {}", skipped.source, skipped.reason));
    }
    for warning in &report.warnings {
        let line = warning.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        output::warn(format_args!("{}: {line}{}", warning.source, warning.message));
    }
    for (harness, kinds) in &report.unknown_records {
        let total = count(kinds.values().sum(), "unknown record");
        let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
        output::note(format_args!("Passed over {total} of {harness}: {}", kinds.join(", ")));
    }
}

fn show(context: &Context, report: &Report) -> Result<()> {
    complain(report);
    context.print(report, |out| {
        let plain = anstyle::Style::new();
        if report.threads.is_empty() {
            return writeln!(out, "Found no sessions.");
        } else if report.threads.len() <= MAX_LISTED {
            let mut table = Table::new([("ID", CYAN), ("TOOL", plain), ("SOURCE", DIM)]);
            for thread in &report.threads {
                table.push([
                    output::short_id(thread.id),
                    thread.harness.to_string(),
                    output::safe(&thread.source).into_owned(),
                ]);
            }
            table.write(out)?;
        } else {
            let mut table = Table::new([("TOOL", plain), ("THREADS", plain)]);
            for harness in Harness::ALL {
                let threads =
                    report.threads.iter().filter(|thread| thread.harness == harness).count();
                (threads > 0)
                    .then(|| table.push([harness.to_string(), output::number(threads as u64)]));
            }
            table.write(out)?;
        }
        let with = |status| report.threads.iter().filter(|thread| thread.status == status).count();
        let [new, updated, same] = [Status::Created, Status::Updated, Status::Unchanged].map(with);
        let (threads, skipped) =
            (count(report.threads.len() as u64, "thread"), report.skipped.len());
        writeln!(
            out,
            "\n{threads}: {new} new, {updated} updated, {same} unchanged; {skipped} skipped."
        )?;
        writeln!(
            out,
            "{}",
            paint(
                DIM,
                "Browse them with `threadle list`, `threadle show ID` or `threadle search WORDS`."
            )
        )
    })
}
