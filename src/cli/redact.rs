//! `threadle redact`

use std::io::{self, Write};

use anyhow::{Context as _, Result, bail};

use super::{Context, bound, naming, output::count};
use crate::protocol::StoreRedactParams;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The text to remove. With -, it is read from standard input, and so stays out of the shell's
    /// history
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Only this thread, its forks and its sub-agents' threads
    thread: Option<String>,
    /// Say where the text is, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(Args { mut text, thread, dry_run }: Args, context: &Context) -> Result<()> {
    if text == "-" {
        let read = io::read_to_string(io::stdin()).context("cannot read the text as UTF-8")?;
        text = read.trim_start_matches('\u{feff}').trim().to_owned();
    }
    let client = context.connect().await?;
    let mut params = StoreRedactParams::new(text);
    params.dry_run = Some(dry_run);
    if let Some(name) = thread {
        params.thread_id = Some(naming::find(&client, &name).await?.id);
    }
    let found = client.call(params).await?;
    let sessions = bound::sessions(&client, found.thread_ids.clone()).await?;
    let mut report = serde_json::to_value(&found)?;
    report["bindings"] = serde_json::to_value(&sessions)?;
    context.print(&report, |out| {
        let threads = count(found.thread_ids.len() as u64, "thread");
        match (found.thread_ids.is_empty(), dry_run) {
            (true, _) if !found.remaining_thread_ids.is_empty() => Ok(()),
            (true, true) => writeln!(out, "No thread holds that text."),
            (true, false) => writeln!(out, "No thread holds that text. Imports will leave it out."),
            (false, true) => {
                writeln!(out, "The text is in {threads}:")?;
                found.thread_ids.iter().try_for_each(|id| writeln!(out, "  {id}"))
            }
            (false, false) => writeln!(
                out,
                "Removed the text from {threads}. Imports will leave it out.\n\
                 `threadle vacuum` erases its bytes. Backups, exports and other tools' session \
                 files still hold it."
            ),
        }?;
        bound::name(out, "These sessions were written from those threads:", &sessions)
    })?;
    if !found.remaining_thread_ids.is_empty() {
        let ids: Vec<_> = found.remaining_thread_ids.iter().map(ToString::to_string).collect();
        bail!(
            "the text is also where it cannot be changed, as in an id or a damaged thread; \
             `threadle delete {}` removes that",
            ids.join(" ")
        );
    }
    Ok(())
}
