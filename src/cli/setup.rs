//! `threadle setup`: registers the MCP server with another tool, through that tool's own command.

use std::{
    collections::BTreeMap,
    env,
    io::{self, Write},
    path::{self, Path},
    process::{Command, Stdio},
};

use anyhow::{Context as _, Result, bail};
use serde::Serialize;
use serde_json::json;

use super::{Context, output};
use crate::harness::shell_word;

const NAME: &str = "threadle";

/// The variables that say where history is. A tool does not pass them on to its servers by itself.
const FOLDERS: [&str; 4] = ["THREADLE_HOME", "XDG_DATA_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The tool that is to get `search_session`
    tool: Tool,
    /// Only print what to add
    #[arg(long)]
    print: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Tool {
    ClaudeCode,
    Codex,
}

/// How a tool starts the server. Both describe it with these members.
#[derive(Serialize)]
struct Launch {
    command: String,
    args: [&'static str; 1],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    env: BTreeMap<&'static str, String>,
}

pub(super) fn run(Args { tool, print }: Args, context: &Context) -> Result<()> {
    let launch = Launch::of(&context.options.executable);
    let command = tool.command(&launch);
    let registered = !print && register(&command)?;
    let (file, config) = tool.config(&launch)?;
    if env::var_os("THREADLE_STORE").is_some_and(|url| !url.is_empty()) {
        output::warn(
            "THREADLE_STORE may hold a password, so it is not passed on; set `store` in config.toml",
        );
    }
    let report =
        json!({"tool": tool, "registered": registered, "command": command, "config": config});
    context.print(&report, |out| {
        if registered {
            return writeln!(
                out,
                "Registered with `{}`. Its next session has `search_session`.",
                command[0]
            );
        }
        if !print {
            write!(out, "`{}` is not on the PATH, so nothing was changed. ", command[0])?;
        }
        let line: Vec<_> = command.iter().map(|word| shell_word(word)).collect();
        writeln!(
            out,
            "Run:\n\n{}\n\nor add this to {file}:\n\n{}",
            line.join(" "),
            config.trim_end()
        )
    })
}

impl Launch {
    fn of(program: &Path) -> Self {
        let folder =
            |name| Some((name, path::absolute(env::var_os(name)?).ok()?.to_str()?.to_owned()));
        let env = FOLDERS.into_iter().filter_map(folder).collect();
        Self { command: program.to_string_lossy().into_owned(), args: ["mcp"], env }
    }
}

impl Tool {
    fn command(self, launch: &Launch) -> Vec<String> {
        let start: &[&str] = match self {
            Self::ClaudeCode => &["claude", "mcp", "add", "--scope", "user", NAME],
            Self::Codex => &["codex", "mcp", "add", NAME],
        };
        let mut words: Vec<String> = start.iter().copied().map(String::from).collect();
        for (name, value) in &launch.env {
            words.extend(["--env".to_owned(), format!("{name}={value}")]);
        }
        words.extend(["--", &launch.command].into_iter().chain(launch.args).map(String::from));
        words
    }

    /// The tool's settings file, and what to add to it.
    fn config(self, launch: &Launch) -> Result<(&'static str, String)> {
        let servers = BTreeMap::from([(NAME, launch)]);
        Ok(match self {
            Self::ClaudeCode => {
                ("~/.claude.json", serde_json::to_string_pretty(&json!({"mcpServers": servers}))?)
            }
            Self::Codex => (
                "~/.codex/config.toml",
                toml::to_string(&BTreeMap::from([("mcp_servers", servers)]))?,
            ),
        })
    }
}

/// Runs the tool's command. False if the tool is not installed.
fn register(command: &[String]) -> Result<bool> {
    let program = &command[0];
    let ran = match Command::new(program).args(&command[1..]).stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        ran => ran.with_context(|| {
            format!("cannot run `{program}`; --print shows what to add yourself")
        })?,
    };
    let said =
        String::from_utf8_lossy(if ran.stderr.is_empty() { &ran.stdout } else { &ran.stderr });
    if !ran.status.success() {
        if !said.contains("already exists") {
            bail!(
                "`{program} mcp add` failed: {}\n--print shows what to add yourself",
                said.trim()
            );
        }
        output::note(format_args!(
            "It was registered before; to replace that, first run `{program} mcp remove {NAME}`."
        ));
    }
    Ok(true)
}
