//! The tools that can be set up: where each keeps its settings, and its own commands for plugins.

use std::{
    env, fmt, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context as _, Result, bail};
use serde::Serialize;
use serde_json::Value;

use crate::harness::{Places, shell_word};

/// The name of the server, of the plugin, and of the marketplace that holds only it.
pub(super) const NAME: &str = "threadle";
pub(super) const PLUGIN: &str = "threadle@threadle";

/// How the tools say that what is to be added is there already, and what is to be removed is not.
const ADDED_BEFORE: &[&str] = &["already exists"];
const REMOVED_BEFORE: &[&str] = &["No MCP server named", "not found", "is not configured"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::cli) enum Tool {
    ClaudeCode,
    Codex,
    Pi,
}

impl Tool {
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
        }
    }

    pub fn is_on_path(self) -> bool {
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path).any(|folder| folder.join(self.program()).is_file())
    }

    /// The folder of the user's settings.
    pub(super) fn folder(self, places: &Places) -> PathBuf {
        let (variable, default) = match self {
            Self::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Codex => ("CODEX_HOME", ".codex"),
            Self::Pi => ("PI_CODING_AGENT_DIR", ".pi/agent"),
        };
        places.variables.get(variable).map_or(places.home.join(default), |it| places.cwd.join(it))
    }

    /// What `setup` writes: the plugin's folder, or Pi's extension. It lies among the tool's own
    /// settings, so that it is found whichever home threadle has.
    pub(super) fn target(self, places: &Places) -> PathBuf {
        let name = if self == Self::Pi { "extensions/threadle.ts" } else { "threadle-plugin" };
        self.folder(places).join(name)
    }

    /// The file that lists the user's MCP servers, which for Codex has all else too. It is only
    /// read, and if that fails the tool's own commands say why.
    pub(super) fn settings(self, places: &Places) -> Value {
        match self {
            Self::ClaudeCode => {
                let is_moved = places.variables.contains_key("CLAUDE_CONFIG_DIR");
                let folder = if is_moved { self.folder(places) } else { places.home.clone() };
                read_json(&folder.join(".claude.json"))
            }
            Self::Codex => {
                let text = fs::read_to_string(self.folder(places).join("config.toml"));
                toml::from_str(&text.unwrap_or_default()).unwrap_or_default()
            }
            Self::Pi => Value::Null,
        }
    }

    /// The server that is registered apart from the plugin, as `setup` once did. Null if none is.
    pub(super) fn lone_server(self, places: &Places) -> Value {
        let servers = if self == Self::Codex { "mcp_servers" } else { "mcpServers" };
        self.settings(places)[servers][NAME].clone()
    }

    /// The commands that install the plugin in `folder`. It has the server, so any other goes.
    pub(super) fn installation(self, folder: &Path) -> Vec<Call> {
        let verb = match self {
            Self::ClaudeCode => "install",
            Self::Codex => "add",
            Self::Pi => return Vec::new(),
        };
        vec![
            self.call(&["plugin", "marketplace", "add", &folder.to_string_lossy()]),
            self.call(&["plugin", verb, PLUGIN]),
            self.server_removal(),
        ]
    }

    pub(super) fn removal(self) -> Vec<Call> {
        let verb = match self {
            Self::ClaudeCode => "uninstall",
            Self::Codex => "remove",
            Self::Pi => return Vec::new(),
        };
        vec![
            self.call(&["plugin", verb, PLUGIN]),
            self.call(&["plugin", "marketplace", "remove", NAME]),
            self.server_removal(),
        ]
    }

    fn server_removal(self) -> Call {
        match self {
            Self::ClaudeCode => self.call(&["mcp", "remove", "--scope", "user", NAME]),
            _ => self.call(&["mcp", "remove", NAME]),
        }
    }

    pub(super) fn call(self, args: &[&str]) -> Call {
        Call([self.program()].iter().chain(args).map(|word| (*word).to_owned()).collect())
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "Pi",
        })
    }
}

/// A command line of a tool's.
#[derive(Serialize)]
pub(super) struct Call(pub Vec<String>);

impl Call {
    /// Runs it, and gives what it printed. That there was nothing left to do is no failure.
    pub fn run(&self) -> Result<String> {
        let ran = Command::new(&self.0[0]).args(&self.0[1..]).stdin(Stdio::null()).output();
        let ran = ran.with_context(|| format!("cannot run `{}`", self.0[0]))?;
        let printed = String::from_utf8_lossy(&ran.stdout);
        let complaint = String::from_utf8_lossy(&ran.stderr);
        let said = if complaint.is_empty() { &printed } else { &complaint };
        let removes = self.0.iter().any(|word| word == "remove" || word == "uninstall");
        let excuses = if removes { REMOVED_BEFORE } else { ADDED_BEFORE };
        if !ran.status.success() && !excuses.iter().any(|words| said.contains(words)) {
            bail!("`{self}` failed: {}", said.trim());
        }
        Ok(printed.into_owned())
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "))
    }
}

/// Null if the file is missing, or is not JSON.
pub(super) fn read_json(path: &Path) -> Value {
    let text = fs::read_to_string(path).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Removes a file or a folder, if it is there.
pub(super) fn erase(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        erased => erased.with_context(|| format!("cannot remove {}", path.display())),
    }
}
