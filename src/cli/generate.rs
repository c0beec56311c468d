//! `threadle app-server generate-json-schema` and `generate-ts`

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use clap::Subcommand;
use serde_json::json;

use super::Context;
use crate::codegen::{self, Artifact};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Write the protocol's JSON Schema
    GenerateJsonSchema(Args),
    /// Write the protocol's TypeScript types
    GenerateTs(Args),
    /// Write every generated file of a checkout of threadle
    #[command(hide = true)]
    Regenerate(Args),
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The folder to write to. It is created if need be
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Codex's flag. Here, nothing is experimental
    #[arg(long, hide = true)]
    experimental: bool,
}

pub(super) fn run(command: Command, context: &Context) -> Result<()> {
    let (args, artifacts) = match command {
        Command::GenerateJsonSchema(args) => (args, codegen::json_schema()),
        Command::GenerateTs(args) => (args, codegen::typescript()),
        Command::Regenerate(args) => (args, codegen::repository()),
    };
    let files = artifacts.iter().map(|artifact| write(&args.out, artifact));
    let files = files.collect::<Result<Vec<_>>>()?;
    context.print(&json!({ "files": files }), |out| {
        files.iter().try_for_each(|file| writeln!(out, "{file}"))
    })
}

/// Writes `artifact` under `folder`, and says where.
fn write(folder: &Path, artifact: &Artifact) -> Result<String> {
    let path = folder.join(&artifact.path);
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| fs::write(&path, &artifact.text))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path.display().to_string())
}
