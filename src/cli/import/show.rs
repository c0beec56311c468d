//! An import's report, for people.

use std::io::{self, Write};

use anstyle::Style;

use crate::{
    cli::output::{self, CYAN, DIM, Table, count, paint},
    harness::Harness,
    import::{Report, Status},
};

/// Up to this many threads are listed one by one.
const MAX_LISTED: usize = 20;

/// Says on standard error what could not be used.
pub(super) fn faults(report: &Report) {
    for skipped in &report.skipped {
        if skipped.is_fault || report.threads.is_empty() {
            output::warn(format_args!("skipped {}: {}", skipped.source, skipped.reason));
        }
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

pub(super) fn summary(out: &mut impl Write, report: &Report) -> io::Result<()> {
    match report.threads.len() {
        0 => return writeln!(out, "Found no sessions."),
        1..=MAX_LISTED => by_thread(report).write(out)?,
        _ => by_tool(report).write(out)?,
    }
    let with = |status| report.threads.iter().filter(|thread| thread.status == status).count();
    let [new, updated, same] = [Status::Created, Status::Updated, Status::Unchanged].map(with);
    let (threads, skipped) = (count(report.threads.len() as u64, "thread"), report.skipped.len());
    writeln!(
        out,
        "\n{threads}: {new} new, {updated} updated, {same} unchanged; {skipped} skipped."
    )?;
    let next = "Browse them with `threadle list`, `threadle show ID` or `threadle search WORDS`.";
    writeln!(out, "{}", paint(DIM, next))
}

/// A line for each thread, under `--follow`.
pub(super) fn news(out: &mut impl Write, report: &Report) -> io::Result<()> {
    report.threads.iter().try_for_each(|thread| {
        let id = paint(CYAN, output::short_id(thread.id));
        writeln!(out, "{id}  {}", output::safe(&thread.source))
    })
}

fn by_thread(report: &Report) -> Table<3> {
    let mut table = Table::new([("ID", CYAN), ("TOOL", Style::new()), ("SOURCE", DIM)]);
    for thread in &report.threads {
        let source = output::safe(&thread.source).into_owned();
        table.push([output::short_id(thread.id), thread.harness.to_string(), source]);
    }
    table
}

fn by_tool(report: &Report) -> Table<2> {
    let mut table = Table::new([("TOOL", Style::new()), ("THREADS", Style::new())]);
    for harness in Harness::ALL {
        let threads = report.threads.iter().filter(|thread| thread.harness == harness).count();
        if threads > 0 {
            table.push([harness.to_string(), output::number(threads as u64)]);
        }
    }
    table
}
