//! `threadle verify` and `threadle vacuum`

use std::{fs, io::Write, path::Path};

use anyhow::{Result, bail};
use indicatif::HumanBytes;
use serde_json::json;

use super::{Context, output};
use crate::protocol::{StoreVacuumParams, StoreVerifyParams};
use crate::{platform, store};

pub(super) async fn verify(context: &Context) -> Result<()> {
    let report = context.connect().await?.call(StoreVerifyParams {}).await?;
    context.print(&report, |out| {
        for problem in &report.problems {
            let threads: Vec<_> = problem.thread_ids.iter().map(ToString::to_string).collect();
            writeln!(out, "{}\n  affects {}", output::safe(&problem.message), threads.join(", "))?;
        }
        let verdict =
            if report.problems.is_empty() { "the store is sound" } else { "the store is damaged" };
        writeln!(
            out,
            "Checked {} and {} entries: {verdict}.",
            output::count(report.threads, "thread"),
            output::number(report.entries)
        )
    })?;
    if !report.problems.is_empty() {
        bail!(
            "the other threads are whole; on sled `threadle repair` keeps what can be read of \
             these, and `threadle restore-backup` brings them back in a new THREADLE_HOME"
        );
    }
    Ok(())
}

pub(super) async fn vacuum(context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let before = disk_use(&context.options.home);
    client.call(StoreVacuumParams {}).await?;
    let after = disk_use(&context.options.home);
    for folder in store::set_aside(&context.options.home.join(store::FOLDER)) {
        let folder = folder.display();
        output::warn(format_args!("{folder}, which a repair set aside, still holds old text"));
    }
    context.print(&json!({"bytesBefore": before, "bytesAfter": after}), |out| {
        writeln!(
            out,
            "Vacuumed. The home took {}, and now takes {}.",
            HumanBytes(before),
            HumanBytes(after)
        )
    })
}

/// The store's reserve holds nothing, and is left out.
fn disk_use(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(|file| file.file_name() != store::RESERVE)
        .filter_map(|file| fs::symlink_metadata(file.ok()?.path()).ok());
    files.map(|file| platform::allocated_bytes(&file)).sum()
}
