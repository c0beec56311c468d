//! `threadle setup`: puts the hooks and the MCP server into another tool, by that tool's own means.

mod files;
mod state;
mod tool;
mod trust;

use std::{
    env,
    io::{self, Write},
};

use anyhow::{Context as _, Result, bail};
use serde_json::json;

use self::{
    files::{Files, Launch, ensure_ours},
    tool::{Call, NAME, erase},
};
pub(super) use self::{state::examine, tool::Tool};
use super::{Context, output, tools};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The tool whose sessions are to be recorded
    tool: Tool,
    /// Only print what would be written and run
    #[arg(long)]
    print: bool,
    /// Take threadle out of the tool again. The recorded threads stay
    #[arg(long)]
    remove: bool,
}

pub(super) async fn run(Args { tool, print, remove }: Args, context: &Context) -> Result<()> {
    match remove {
        true => uninstall(tool, print, context).await,
        false => install(tool, print, context),
    }
}

fn install(tool: Tool, print: bool, context: &Context) -> Result<()> {
    let places = tools::places(context);
    let (target, launch) =
        (tool.target(&places), Launch::new(&context.options.executable, tool, &places));
    let (files, commands) = (Files::of(tool, &target, &launch), tool.installation(&target));
    let registered = !print && (commands.is_empty() || tool.is_on_path());
    if registered {
        if let Some(feature) = state::codex_feature_off(&places).filter(|_| tool == Tool::Codex) {
            bail!("Codex has {feature} turned off; first run `codex features enable {feature}`");
        }
        ensure_ours(&target)?;
        files.write()?;
        run_all(&commands)?;
    }
    if env::var_os("THREADLE_URL").is_some_and(|url| !url.is_empty()) {
        output::warn(
            "an agent may be started without THREADLE_URL and THREADLE_TOKEN; set `url` and `token_file` in config.toml",
        );
    }
    if env::var_os("THREADLE_STORE").is_some_and(|url| !url.is_empty()) {
        output::warn(
            "THREADLE_STORE may hold a password, so it is not passed on; set `store` in config.toml",
        );
    }
    let (command, config) = (launch.registration(tool), launch.config(tool)?);
    let next = (tool == Tool::Codex).then_some(trust::STEP);
    let report = json!({
        "tool": tool, "registered": registered, "files": serde_json::to_value(&files)?,
        "commands": commands, "next": next, "command": command, "config": config,
    });
    context.print(&report, |out| {
        if registered {
            writeln!(
                out,
                "{tool} is set up. From its next start each session is recorded, gets back what a \
                 compaction drops, and can search its past."
            )?;
        } else {
            describe(out, &files, &commands)?;
            writeln!(out, "For the search tools alone, with no hooks, run:\n\n{command}\n")?;
            writeln!(out, "which adds this to its settings:\n\n{}\n", config.trim_end())?;
        }
        if !registered && !print {
            return writeln!(
                out,
                "`{}` is not on the PATH, so nothing was changed.",
                tool.program()
            );
        }
        if let Some(step) = next {
            writeln!(
                out,
                "One step is yours, since Codex runs no hook until you trust it: {step}."
            )?;
        }
        writeln!(out, "`threadle doctor` checks that it all works.")
    })
}

async fn uninstall(tool: Tool, print: bool, context: &Context) -> Result<()> {
    let places = tools::places(context);
    let (target, commands) = (tool.target(&places), tool.removal());
    let was_set_up = target.exists() || !tool.lone_server(&places).is_null();
    if !print {
        ensure_ours(&target)?;
        if tool != Tool::Pi && (was_set_up || tool.is_on_path()) {
            run_all(&commands)?;
            // Each tool leaves some of its copy behind.
            erase(&tool.folder(&places).join("plugins/cache").join(NAME))?;
        }
        if tool == Tool::Codex && tool.is_on_path() {
            trust::withdraw(&places).await?;
        }
        erase(&target)?;
    }
    let report = json!({
        "tool": tool, "removed": was_set_up && !print, "path": target.to_string_lossy(),
        "commands": commands,
    });
    context.print(&report, |out| match (print, was_set_up) {
        (true, _) => {
            describe(out, &Files::default(), &commands)?;
            writeln!(out, "It removes {}.", target.display())
        }
        (false, true) => writeln!(out, "threadle is out of {tool}. The recorded threads stay."),
        (false, false) => writeln!(out, "{tool} was not set up."),
    })
}

fn run_all(commands: &[Call]) -> Result<()> {
    let ran = commands.iter().try_for_each(|command| command.run().map(drop));
    ran.context("it is not finished, and can be run again; --print shows each step")
}

fn describe(out: &mut impl Write, files: &Files, commands: &[Call]) -> io::Result<()> {
    for (path, content) in &files.0 {
        writeln!(out, "It writes {}:\n\n{content}", path.display())?;
    }
    if !commands.is_empty() {
        let lines: Vec<_> = commands.iter().map(Call::to_string).collect();
        writeln!(out, "It runs:\n\n{}\n", lines.join("\n"))?;
    }
    Ok(())
}
