//! `threadle completions`

use std::{
    io::{self, Write},
    sync::LazyLock,
};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::Cli;

/// A static, because a command's name must be one.
static CLI: LazyLock<Command> = LazyLock::new(|| {
    let mut cli = Cli::command();
    cli.build();
    cli
});

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<()> {
    // The generator panics when a write fails, so it is not given the pipe itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut visible(&CLI), "threadle", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// `command` without its hidden subcommands and flags, which the generator would offer.
fn visible(command: &'static Command) -> Command {
    // The generator adds its own `help` and `--version`.
    let is_own = |name: &str| name != "help" && name != "version";
    let arguments = command.get_arguments().filter(|it| is_own(it.get_id().as_str()));
    let commands = command.get_subcommands().filter(|it| is_own(it.get_name()));
    Command::new(command.get_name())
        .about(command.get_about().cloned().unwrap_or_default())
        .version(command.get_version())
        .args(arguments.filter(|it| !it.is_hide_set()))
        .subcommands(commands.filter(|it| !it.is_hide_set()).map(visible))
}
