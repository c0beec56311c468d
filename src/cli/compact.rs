//! `threadle compact`

use std::io::Write;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{
    Context, naming,
    output::{self, DIM, paint},
};
use crate::{
    context::item_text,
    model::{CompactionStrategy, Json},
    protocol::ThreadCompactParams,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The thread to compact
    thread: String,
    /// The size to get the context down to [default: half the window, or a quarter of the context]
    #[arg(long, visible_alias = "target", value_name = "N")]
    target_tokens: Option<u64>,
    /// How much of the end to keep word for word
    #[arg(long, value_name = "N")]
    keep_recent_tokens: Option<u64>,
    /// Who writes the summary [default: extractive]
    #[arg(long, value_parser = strategy())]
    strategy: Option<CompactionStrategy>,
    /// A summary of your own
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// What the summary should dwell on
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// Show the summary and the sizes, and change nothing
    #[arg(long)]
    dry_run: bool,
}

fn strategy() -> impl TypedValueParser<Value = CompactionStrategy> {
    PossibleValuesParser::new(["extractive", "model", "provided"])
        .try_map(|name| Json::of(&name).parse())
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.connect().await?;
    let params = ThreadCompactParams {
        thread_id: naming::find(&client, &args.thread).await?.id,
        target_tokens: args.target_tokens,
        keep_recent_tokens: args.keep_recent_tokens,
        strategy: args.strategy,
        summary: args.summary,
        instructions: args.instructions,
        dry_run: Some(args.dry_run),
        expected_seq: None,
    };
    let done = client.call(params).await?;
    let (before, after) = (output::number(done.tokens_before), output::number(done.tokens_after));
    context.print(&done, |out| match &done.compaction {
        None => writeln!(out, "Nothing can be saved: the context stays at {before} tokens."),
        Some(summary) if args.dry_run => {
            writeln!(out, "{}\n", paint(DIM, output::safe(&item_text(summary))))?;
            writeln!(out, "Would compact the context from {before} to {after} tokens.")
        }
        Some(_) => writeln!(
            out,
            "Compacted the context from {before} to {after} tokens. The history is whole."
        ),
    })
}
