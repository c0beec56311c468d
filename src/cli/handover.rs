//! `threadle handover`

use std::{
    io::Write,
    path::{self, Path, PathBuf},
};

use anyhow::{Context as _, Result};
use serde::Serialize;

use super::{
    Context,
    matrix::{self, Profile},
    naming, output,
};
use crate::platform;
use crate::{
    harness::shell_word,
    model::CompactionStrategy,
    protocol::{
        Extended, Extensible, Handover, HandoverContent, HandoverFormat, ThreadHandoverParams,
    },
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    thread: naming::Which,
    /// `json` is the form that `restore` reads. Default: markdown, or json with --json
    #[arg(long)]
    format: Option<Format>,
    /// The most tokens that it may take [default: 8000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// `model` adds a summary that the model writes
    #[arg(long, default_value = "extractive")]
    strategy: Strategy,
    /// Write it to a file for this tool, and print the command that starts the tool on it
    #[arg(long, value_name = "TOOL", value_parser = matrix::profile)]
    to: Option<Profile>,
    /// Write it to this file. Default with --to: handover-ID.md
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Strategy {
    Extractive,
    Model,
}

/// A handover that went to a file.
#[derive(Serialize)]
struct Written<'a> {
    file: &'a Path,
    harness: Option<&'a str>,
    anchor: Option<&'a str>,
    command: Option<String>,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let is_json = match (&args.to, args.format) {
        (_, Some(format)) => format == Format::Json,
        // threadle takes a handover up with `restore`.
        (Some(tool), None) => tool.start.is_none(),
        (None, None) => context.json,
    };
    let client = context.connect().await?;
    let thread = args.thread.find(context, &client).await?;
    let params = ThreadHandoverParams {
        thread_id: thread.id,
        format: is_json.then_some(HandoverFormat::Json),
        max_tokens: args.max_tokens,
        strategy: (args.strategy == Strategy::Model).then_some(CompactionStrategy::Model),
    };
    let response = client.call(Extended::from(params)).await?;
    let name = || {
        format!("handover-{}.{}", output::short_id(thread.id), if is_json { "json" } else { "md" })
    };
    let file = args.out.or_else(|| args.to.as_ref().map(|_| name().into()));
    let tool = args.to.as_ref();
    let more = response.ext.handover.clone().unwrap_or_default();
    let whole = |handover: &Handover| handover.clone().extended(|ext| *ext = more);
    match (&response.base.handover, file) {
        (HandoverContent::Json(handover), None) => Ok(output::json(&whole(handover))?),
        (HandoverContent::Markdown(text), None) => {
            context.print(&response, |out| write!(out, "{}", output::safe(text)))
        }
        (HandoverContent::Json(handover), Some(file)) => {
            save(context, &(serde_json::to_string_pretty(&whole(handover))? + "\n"), &file, tool)
        }
        (HandoverContent::Markdown(text), Some(file)) => save(context, text, &file, tool),
    }
}

fn save(context: &Context, text: &str, file: &Path, tool: Option<&Profile>) -> Result<()> {
    let file = path::absolute(file)?;
    platform::private_file()
        .write(true)
        .truncate(true)
        .open(&file)
        .and_then(|mut created| created.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", file.display()))?;
    let written = Written {
        file: &file,
        harness: tool.map(|tool| tool.id.as_str()),
        anchor: tool.map(|tool| tool.anchor.as_str()),
        command: tool.map(|tool| start_command(tool, &file.to_string_lossy())),
    };
    context.print(&written, |out| {
        writeln!(out, "Wrote {}", file.display())?;
        let Some((tool, command)) = tool.zip(written.command.as_ref()) else { return Ok(()) };
        writeln!(
            out,
            "Put rules that must outlast {}'s compactions in {}.",
            tool.name, tool.anchor
        )?;
        writeln!(out, "Start it with:\n\n  {command}")
    })
}

fn start_command(tool: &Profile, file: &str) -> String {
    let template = tool.start.as_deref().unwrap_or("threadle restore {file}");
    if template.contains("{file}") {
        return template.replace("{file}", &shell_word(file));
    }
    template.replace("{prompt}", &shell_word(&format!("Read {file} and follow its resume prompt.")))
}
