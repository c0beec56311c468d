//! `threadle matrix`: what compaction keeps and loses in each tool.

use std::{fs, io::Write, path::PathBuf, sync::LazyLock};

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::{Context, output};

static MATRIX: LazyLock<Matrix> = LazyLock::new(|| {
    toml::from_str(include_str!("matrix.toml")).expect("the data file is well formed")
});

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Only this tool
    #[arg(long, value_name = "TOOL", value_parser = profile, conflicts_with = "compare")]
    harness: Option<Profile>,
    /// Two tools, side by side
    #[arg(long, value_parser = profile, num_args = 2, value_names = ["A", "B"])]
    compare: Vec<Profile>,
    /// Write to this file, as Markdown unless --json is given
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Matrix {
    harnesses: Vec<Profile>,
    levels: String,
    credit: String,
}

/// How one tool compacts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Profile {
    pub id: String,
    #[serde(default)]
    aliases: Vec<String>,
    pub name: String,
    trigger: String,
    mechanism: String,
    survives: Vec<String>,
    lost: Vec<String>,
    /// Where an instruction is safe from its compactions.
    pub anchor: String,
    evidence: String,
    /// The command that starts it on a handover.
    #[serde(skip_serializing)]
    pub start: Option<String>,
}

/// The tool with this id.
pub(super) fn profile(id: &str) -> Result<Profile, String> {
    let all = &MATRIX.harnesses;
    let found =
        all.iter().find(|tool| tool.id == id || tool.aliases.iter().any(|alias| alias == id));
    found.cloned().ok_or_else(|| {
        let ids: Vec<_> = all.iter().map(|tool| tool.id.as_str()).collect();
        format!("no such tool; there are {}", ids.join(", "))
    })
}

pub(super) fn run(args: Args, context: &Context) -> Result<()> {
    let side_by_side = !args.compare.is_empty();
    let chosen: Vec<_> = args.harness.into_iter().chain(args.compare).collect();
    let mut matrix = MATRIX.clone();
    if !chosen.is_empty() {
        matrix.harnesses = chosen;
    }
    let body = if side_by_side { table(&matrix.harnesses) } else { sections(&matrix.harnesses) };
    let text = format!(
        "# Compaction across tools\n\n{body}\nEvidence levels. {}\n\n{}\n",
        matrix.levels, matrix.credit
    );
    let Some(file) = args.out else {
        return context.print(&matrix, |out| write!(out, "{text}"));
    };
    let content = if context.json { serde_json::to_string_pretty(&matrix)? + "\n" } else { text };
    fs::write(&file, content).with_context(|| format!("cannot write {}", file.display()))?;
    output::note(format_args!("Wrote {}", file.display()));
    context.print(&serde_json::json!({ "file": file }), |_| Ok(()))
}

type Cell = fn(&Profile) -> String;

const ASPECTS: [(&str, Cell); 6] = [
    ("Trigger", |tool| tool.trigger.clone()),
    ("Mechanism", |tool| tool.mechanism.clone()),
    ("Survives", |tool| tool.survives.join("; ")),
    ("Lost", |tool| tool.lost.join("; ")),
    ("Durable anchor", |tool| tool.anchor.clone()),
    ("Evidence", |tool| tool.evidence.clone()),
];

fn sections(tools: &[Profile]) -> String {
    let section = |tool: &Profile| {
        let lines = ASPECTS.map(|(aspect, of)| format!("- {aspect}: {}\n", of(tool)));
        format!("## {} ({})\n\n{}", tool.name, tool.id, lines.concat())
    };
    tools.iter().map(section).collect::<Vec<_>>().join("\n")
}

fn table(tools: &[Profile]) -> String {
    let row = |label: &str, cell: Cell| {
        format!("| {label} | {} |\n", tools.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    let head =
        row("", |tool| format!("{} ({})", tool.name, tool.id)) + &row("---", |_| "---".into());
    head + &ASPECTS.map(|(aspect, of)| row(aspect, of)).concat()
}
