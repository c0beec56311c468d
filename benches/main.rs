//! Benchmarks. `cargo bench -- NAME [SIZE]` runs one, and `cargo bench` all of them. Each prints a
//! Markdown table.

#[path = "../tests/integration/harness/database.rs"]
mod scratch;
mod support;
mod workload;

mod access;
mod appends;
mod bridge;
mod compaction;
mod context;
mod filters;
mod formats;
mod hooks;
mod import;
mod length;
mod postgres;
mod scale;
mod search;
mod sessions;
mod soak;
mod stalls;
mod subscribers;

use anyhow::{Result, bail};

/// Runs at the size given, or at its own default.
type Benchmark = fn(Option<usize>) -> Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    // One line each.
    ("access", access::run),
    ("appends", appends::run),
    ("bridge", bridge::run),
    ("length", length::run),
    ("scale", scale::run),
    ("compaction-retention", compaction::retention),
    ("compaction-sessions", sessions::run),
    ("compaction-speed", compaction::speed),
    ("context", context::run),
    ("hooks", hooks::run),
    ("import", import::run),
    ("filters", filters::run),
    ("formats", formats::run),
    ("postgres", postgres::run),
    ("search", search::run),
    ("soak", soak::run),
    ("stalls", stalls::run),
    ("subscribers", subscribers::run),
];

fn main() -> Result<()> {
    // Cargo adds `--bench`. Without it this is `cargo test`, which should not take minutes.
    let (flags, args): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with('-'));
    if flags.iter().any(|flag| flag == bridge::AS_AGENT) {
        return bridge::be_the_agent();
    }
    if args.is_empty() && !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let size = args.get(1).map(|size| size.replace([',', '_'], "").parse()).transpose()?;
    let is_chosen = |name: &str| args.first().is_none_or(|chosen| chosen == name);
    if !BENCHMARKS.iter().any(|(name, _)| is_chosen(name)) {
        let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
        bail!("no such benchmark; there are {}", names.join(", "));
    }
    for (name, run) in BENCHMARKS.iter().filter(|(name, _)| is_chosen(name)) {
        println!("\n## {name}\n");
        run(size)?;
    }
    Ok(())
}
