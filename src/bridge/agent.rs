//! The coding agents that are known by name.

use std::path::Path;

use crate::harness::Foreign;

/// An agent to run.
pub(crate) struct Agent {
    /// The name that threads pick it by.
    pub name: String,
    pub command: Vec<String>,
    pub(super) profile: Option<&'static Profile>,
    /// Whether the command speaks Codex's protocol, and not ACP.
    pub(super) is_app_server: bool,
}

pub(super) struct Profile {
    pub name: &'static str,
    command: &'static [&'static str],
    /// The npm packages that provide it.
    pub packages: &'static str,
    /// The program in which its user logs in.
    pub login: &'static str,
    /// The format of its sessions, if that can be written.
    pub format: Option<Foreign>,
    /// The mode in which it changes the folder's files without asking.
    pub edit_mode: Option<&'static str>,
    /// What makes it ask, unless the user has set that variable.
    pub env: Option<(&'static str, &'static str)>,
}

const PROFILES: [Profile; 6] = [
    Profile {
        name: "claude-code",
        command: &["claude-agent-acp"],
        packages: "@agentclientprotocol/claude-agent-acp",
        login: "claude",
        format: Some(Foreign::ClaudeCode),
        edit_mode: Some("acceptEdits"),
        env: None,
    },
    Profile {
        name: "codex",
        command: &["codex", "app-server"],
        packages: "@openai/codex",
        login: "codex",
        format: Some(Foreign::Codex),
        edit_mode: None,
        env: None,
    },
    Profile {
        name: "gemini-cli",
        command: &["gemini", "--acp"],
        packages: "@google/gemini-cli",
        login: "gemini",
        format: Some(Foreign::GeminiCli),
        edit_mode: Some("autoEdit"),
        env: None,
    },
    Profile {
        name: "opencode",
        command: &["opencode", "acp"],
        packages: "opencode-ai",
        login: "opencode",
        format: Some(Foreign::Opencode),
        edit_mode: None,
        env: Some(("OPENCODE_PERMISSION", r#"{"bash": "ask", "edit": "ask"}"#)),
    },
    Profile {
        name: "qwen-code",
        command: &["qwen", "--acp"],
        packages: "@qwen-code/qwen-code",
        login: "qwen",
        format: None,
        edit_mode: Some("auto-edit"),
        env: None,
    },
    Profile {
        name: "pi",
        command: &["pi-acp"],
        packages: "@earendil-works/pi-coding-agent pi-acp",
        login: "pi",
        format: Some(Foreign::Pi),
        edit_mode: None,
        env: None,
    },
];

impl Agent {
    pub fn known_names() -> [&'static str; 6] {
        PROFILES.map(|profile| profile.name)
    }

    /// A known agent, or with a command any that speaks ACP. None if it is neither.
    pub fn new(name: &str, command: Vec<String>) -> Option<Self> {
        let runs = |profile: &&Profile| {
            command.first().is_some_and(|program| Path::new(program).ends_with(profile.command[0]))
        };
        let profiles: &'static [Profile] = &PROFILES;
        let profile = profiles.iter().find(runs).or(profiles.iter().find(|it| it.name == name));
        let command = match command.is_empty() {
            true => profile?.command.iter().map(|word| (*word).to_owned()).collect(),
            false => command,
        };
        let is_app_server = profile.is_some_and(|profile| profile.name == "codex")
            && command.iter().any(|word| word == "app-server");
        Some(Self { name: name.to_owned(), command, profile, is_app_server })
    }

    /// The tool that its sessions are bound as, which is how an importer knows them.
    pub(super) fn tool(&self) -> String {
        self.profile.map_or_else(|| self.name.replace(':', "-"), |profile| profile.name.to_owned())
    }

    pub(super) fn format(&self) -> Option<Foreign> {
        self.profile?.format
    }
}
