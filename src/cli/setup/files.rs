//! The files that `setup` writes: the plugin for Claude Code and Codex, and Pi's extension.
//!
//! Codex's trust is for a hash of the plugin, so nothing in it may change from release to release
//! without need: not even a version.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use super::tool::{Call, NAME, Tool, read_json};
use crate::harness::{Places, shell_word};

/// The variables that say where history is. A tool does not pass them on to its servers by itself.
const FOLDERS: [&str; 4] = ["THREADLE_HOME", "XDG_DATA_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
const SERVERS_FILE: &str = "threadle/.mcp.json";
const DESCRIPTION: &str = "Records each session, and gives back what a compaction drops";

const EXTENSION: &str = include_str!("../../../clients/pi/threadle.ts");
/// How each version of the extension begins, and the value in it that `setup` fills in.
const EXTENSION_MARK: &str = "// threadle's extension for Pi.";
const DEFAULT_LAUNCH: &str = r#"{ command: "threadle", args: ["mcp"], env: {} }"#;

/// How a tool starts the server. All three describe it with these members.
#[derive(Serialize)]
pub(super) struct Launch {
    command: String,
    args: Vec<String>,
    env: BTreeMap<&'static str, String>,
}

impl Launch {
    /// Flags that the user has given the server, such as `--all-projects`, stay.
    pub fn new(program: &Path, tool: Tool, places: &Places) -> Self {
        let folder =
            |name| Some((name, path::absolute(env::var_os(name)?).ok()?.to_str()?.to_owned()));
        let env = FOLDERS.into_iter().filter_map(folder).collect();
        let installed = read_json(&tool.target(places).join(SERVERS_FILE));
        let args = [&tool.lone_server(places), &installed["mcpServers"][NAME]]
            .into_iter()
            .filter_map(|server| serde_json::from_value::<Vec<String>>(server["args"].clone()).ok())
            .find(|args| args.first().is_some_and(|first| first == "mcp"));
        let args = args.unwrap_or_else(|| vec!["mcp".to_owned()]);
        Self { command: program.to_string_lossy().into_owned(), args, env }
    }

    /// The command that registers the server alone, with no hooks.
    pub fn registration(&self, tool: Tool) -> Call {
        let Call(mut words) = match tool {
            Tool::ClaudeCode => tool.call(&["mcp", "add", "--scope", "user", NAME]),
            Tool::Codex | Tool::Pi => tool.call(&["mcp", "add", NAME]),
        };
        for (name, value) in &self.env {
            words.extend(["--env".to_owned(), format!("{name}={value}")]);
        }
        words.extend(["--".to_owned(), self.command.clone()]);
        words.extend_from_slice(&self.args);
        Call(words)
    }

    /// What that command adds to the tool's settings.
    pub fn config(&self, tool: Tool) -> Result<String> {
        let servers = BTreeMap::from([(NAME, self)]);
        Ok(match tool {
            Tool::Codex => toml::to_string(&BTreeMap::from([("mcp_servers", servers)]))?,
            _ => serde_json::to_string_pretty(&json!({"mcpServers": servers}))?,
        })
    }

    /// The hook's command line. `|| true` keeps a binary that is missing, or too old to know the
    /// command, from vetoing anything.
    fn hook(&self) -> String {
        let variables =
            self.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
        let words: Vec<_> = variables.chain([shell_word(&self.command)]).collect();
        format!("{} hook || true", words.join(" "))
    }
}

/// Files by their paths.
#[derive(Default, Serialize)]
pub(super) struct Files(pub BTreeMap<PathBuf, String>);

impl Files {
    pub fn of(tool: Tool, target: &Path, launch: &Launch) -> Self {
        if tool == Tool::Pi {
            let source = EXTENSION.replace(DEFAULT_LAUNCH, &json!(launch).to_string());
            return Self(BTreeMap::from([(target.to_owned(), source)]));
        }
        let file = |(name, content): (&str, Value)| (target.join(name), format!("{content:#}\n"));
        Self(plugin(launch).into_iter().map(file).collect())
    }

    pub fn are_written(&self) -> bool {
        self.0.iter().all(|(path, content)| fs::read(path).is_ok_and(|it| it == content.as_bytes()))
    }

    pub fn write(&self) -> Result<()> {
        self.0.iter().try_for_each(|(path, content)| {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all);
            let written = written.and_then(|()| fs::write(path, content));
            written.with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

/// Fails if the user has a file of their own where Pi's extension goes.
pub(super) fn ensure_ours(target: &Path) -> Result<()> {
    ensure!(
        !target.is_file() || fs::read_to_string(target)?.contains(EXTENSION_MARK),
        "{} was not written by threadle, so it is left alone; give it another name first",
        target.display()
    );
    Ok(())
}

/// A marketplace with one plugin, as both Claude Code and Codex read it.
fn plugin(launch: &Launch) -> [(&'static str, Value); 4] {
    let within =
        |seconds: u32| json!([{"type": "command", "command": launch.hook(), "timeout": seconds}]);
    let hooks = json!({
        "SessionStart": [{"matcher": "compact", "hooks": within(10)}],
        "PreCompact": [{"hooks": within(10)}],
        "Stop": [{"hooks": within(10)}],
        "SubagentStop": [{"hooks": within(10)}],
        "SessionEnd": [{"hooks": within(1)}],
    });
    let (owner, listed) = (json!({"name": NAME}), json!({"name": NAME, "source": "./threadle"}));
    [
        (
            ".claude-plugin/marketplace.json",
            json!({"name": NAME, "description": DESCRIPTION, "owner": owner, "plugins": [listed]}),
        ),
        (
            "threadle/.claude-plugin/plugin.json",
            json!({"name": NAME, "version": "1.0.0", "description": DESCRIPTION, "author": owner}),
        ),
        ("threadle/hooks/hooks.json", json!({"hooks": hooks})),
        (SERVERS_FILE, json!({"mcpServers": {NAME: launch}})),
    ]
}
