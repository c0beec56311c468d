//! `threadle repair`

use std::{
    fmt::Write as _,
    io::{self, Write},
    panic,
};

use anyhow::{Result, bail};
use serde_json::json;

use super::{Context, output, output::count};
use crate::{
    platform,
    rpc::daemon,
    store::{self, Findings, Repair, ThreadInfo, ThreadLoss},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Do not ask first, and stop the daemon even if it is busy
    #[arg(short, long)]
    yes: bool,
}

pub(super) async fn run(Args { yes }: Args, context: &Context) -> Result<()> {
    if context.options.remote.is_some() {
        bail!(
            "repair works on the store in the home, and THREADLE_URL names a server; run it there"
        );
    }
    if context.options.store_url.is_some() {
        bail!(
            "repair works on the store in the home, and THREADLE_STORE names PostgreSQL; \
             `threadle restore-backup` fills a new database from a backup"
        );
    }
    let home = context.home()?;
    let store = home.path().join(store::FOLDER);
    if !store.exists() {
        bail!("there is no store in {}", home.path().display());
    }
    if !yes && daemon::status(&home).await?.is_some_and(|daemon| daemon.busy) {
        bail!("the daemon is busy, and a repair has to stop it; run `threadle repair --yes`");
    }
    daemon::stop(&home).await?;
    let _lock = home.own(false).await?;
    platform::keep_files_private();
    // sled panics on some damage, which the findings put into words.
    panic::set_hook(Box::new(|panic| tracing::debug!(%panic)));

    let repair = Repair::examine(&store)?;
    let findings = &repair.findings;
    let mut set_aside = Vec::new();
    if !findings.is_sound {
        if !yes && !confirm(findings)? {
            bail!("nothing was changed; answer y, or run `threadle repair --yes`");
        }
        set_aside = repair.apply()?;
    }
    let Findings { cause, commits, lost_commits, salvaged, .. } = findings;
    let damaged = salvaged.damaged.iter().map(|loss| {
        json!({"threadId": loss.info.id, "lostEntries": loss.entries, "lostMetadata": loss.has_lost_metadata})
    });
    let set_aside: Vec<_> = set_aside.iter().map(|folder| folder.display().to_string()).collect();
    let report = json!({
        "repaired": !findings.is_sound,
        "cause": cause,
        "commits": commits,
        "lostCommits": lost_commits,
        "threads": salvaged.threads,
        "damaged": damaged.collect::<Vec<_>>(),
        "lost": salvaged.lost.iter().map(|info| info.id).collect::<Vec<_>>(),
        "unreadablePages": salvaged.has_unreadable_pages,
        "setAside": set_aside,
    });
    context.print(&report, |out| {
        let threads = count(salvaged.threads, "thread");
        if findings.is_sound {
            return writeln!(out, "Checked {threads}: the store is sound, and is left as it is.");
        }
        if yes {
            write!(out, "{}", describe(findings))?;
        }
        writeln!(out, "Repaired the store, which holds {threads}.")?;
        set_aside.iter().try_for_each(|folder| {
            writeln!(
                out,
                "The damaged files are in {folder}. Remove it when you no longer need them."
            )
        })
    })
}

/// What is wrong and what is lost, a line each.
fn describe(Findings { cause, commits, lost_commits, salvaged, .. }: &Findings) -> String {
    let mut lines = vec![match cause {
        Some(cause) => format!("The store does not open: {cause}."),
        None => "The store opens, but is damaged.".to_owned(),
    }];
    if *lost_commits > 0 {
        let (kept, all) = (output::number(commits - lost_commits), count(*commits, "commit"));
        lines.push(format!("{kept} of {all} can be kept."));
    }
    lines.extend(salvaged.damaged.iter().map(describe_loss));
    lines.extend(salvaged.lost.iter().map(|info| format!("  {} is lost.", name(info))));
    if salvaged.has_unreadable_pages {
        lines.push(
            "Some of the database's pages cannot be read, so more may be lost or out of date."
                .to_owned(),
        );
    }
    if *lost_commits > 0 {
        lines.push(
            "A lost commit may also have been a thread's latest turn, a deletion or a redaction."
                .to_owned(),
        );
    } else if salvaged.damaged.is_empty() && salvaged.lost.is_empty() {
        lines.push("No thread that can be found has lost anything.".to_owned());
    }
    lines.iter().fold(String::new(), |mut text, line| {
        let _ = writeln!(text, "{}", output::safe(line));
        text
    })
}

fn describe_loss(loss: &ThreadLoss) -> String {
    let entries = format!("{} of its entries", output::number(loss.entries));
    let lost = match (loss.entries > 0, loss.has_lost_metadata) {
        (true, true) => format!("{entries}, and its name, folder and metadata"),
        (true, false) => entries,
        (false, true) => "its name, folder and metadata".to_owned(),
        (false, false) => "part of its change log".to_owned(),
    };
    format!("  {} has lost {lost}.", name(&loss.info))
}

fn name(info: &ThreadInfo) -> String {
    let title = info.name.as_deref().unwrap_or(&info.preview).lines().next().unwrap_or_default();
    format!("Thread {} \"{}\"", info.id, title.chars().take(48).collect::<String>())
}

fn confirm(findings: &Findings) -> io::Result<bool> {
    let question = "Keep what can be read, and set the damaged files aside? [y/N] ";
    write!(io::stderr(), "{}{question}", describe(findings))?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
