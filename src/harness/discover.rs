//! Finds sessions: where each tool keeps them, and what in a folder is one.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{Harness, cline, codex, cursor, opencode, reading::name_of};

const AIDER_FILE: &str = ".aider.chat.history.md";
const CLINE_EXTENSION: &str = "User/globalStorage/saoudrizwan.claude-dev/tasks";
/// Files that tools keep beside their sessions.
const SIDE_FILES: &[&str] = &[
    "workspace.yaml",
    "sessions-index.json",
    ".meta.json",
    "-wal",
    "-shm",
    ".lock",
    ".record",
    ".compaction.json",
    "session_index.jsonl",
];

/// What decides where the tools keep their sessions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Places {
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// Those of [`Self::VARIABLES`] that are set.
    pub variables: HashMap<&'static str, PathBuf>,
}

impl Places {
    /// The environment variables that move a tool's folder.
    pub const VARIABLES: [&'static str; 14] = [
        "CODEX_HOME",
        "CLAUDE_CONFIG_DIR",
        "PI_CODING_AGENT_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
        "GEMINI_CLI_HOME",
        "OPENCODE_DB",
        "COPILOT_HOME",
        "CLINE_DIR",
        "CLINE_DATA_DIR",
        "AIDER_CHAT_HISTORY_FILE",
        "CURSOR_CONFIG_DIR",
        "CURSOR_DATA_DIR",
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
    ];

    /// The sessions that a tool has in its own folders. Nothing else there is opened.
    pub fn sources(&self, harness: Harness) -> Vec<PathBuf> {
        let is_session = |path: &PathBuf| {
            let (name, is_under) = (name_of(path), |folder| path.iter().any(|part| part == folder));
            match harness {
                Harness::Codex => name.trim_end_matches(".zst").ends_with(".jsonl"),
                Harness::ClaudeCode | Harness::Pi | Harness::CopilotCli => name.ends_with(".jsonl"),
                Harness::GeminiCli => is_under("chats") && name.contains(".json"),
                Harness::Cline => path.is_dir() || name.ends_with(".messages.json"),
                Harness::Cursor => {
                    is_under("agent-transcripts")
                        && (name.ends_with(".jsonl") || name.ends_with(".txt"))
                }
                Harness::Opencode | Harness::Aider | Harness::Threadle => true,
            }
        };
        let roots = self.roots(harness).into_iter().filter(|root| root.exists());
        let mut sources = roots.flat_map(|root| expand(&root)).filter(is_session).collect();
        codex::drop_earlier_rollouts(&mut sources);
        sources
    }

    /// Where a tool keeps its sessions. It writes new ones in the first.
    pub fn roots(&self, harness: Harness) -> Vec<PathBuf> {
        let or =
            |name, default| self.variables.get(name).map_or(default, |path| self.cwd.join(path));
        let folder = |name, default| or(name, self.home.join(default));
        match harness {
            Harness::Codex => {
                codex::FOLDERS.map(|name| folder("CODEX_HOME", ".codex").join(name)).into()
            }
            Harness::ClaudeCode => vec![folder("CLAUDE_CONFIG_DIR", ".claude").join("projects")],
            Harness::Pi => {
                vec![or(
                    "PI_CODING_AGENT_SESSION_DIR",
                    folder("PI_CODING_AGENT_DIR", ".pi/agent").join("sessions"),
                )]
            }
            Harness::GeminiCli => vec![folder("GEMINI_CLI_HOME", "").join(".gemini/tmp")],
            Harness::Opencode => {
                let data = folder("XDG_DATA_HOME", ".local/share").join("opencode");
                let databases = match self.variables.get("OPENCODE_DB") {
                    Some(path) => vec![data.join(path)],
                    None => opencode::databases_in(&data),
                };
                let storage =
                    Some(data.join("storage")).filter(|storage| opencode::is_storage(storage));
                storage.into_iter().chain(databases).collect()
            }
            Harness::CopilotCli => vec![folder("COPILOT_HOME", ".copilot").join("session-state")],
            Harness::Cline => {
                let data = or("CLINE_DATA_DIR", folder("CLINE_DIR", ".cline").join("data"));
                let configs = [
                    folder("XDG_CONFIG_HOME", ".config"),
                    self.home.join("Library/Application Support"),
                ];
                let editors = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
                let editors = configs
                    .iter()
                    .flat_map(|config| editors.map(|name| config.join(name).join(CLINE_EXTENSION)));
                editors.chain([data.join("tasks"), data.join("sessions")]).collect()
            }
            Harness::Aider => {
                // Aider keeps its history in the repository, so only those near by can be found.
                let near =
                    self.cwd.ancestors().chain([&*self.home]).map(|folder| folder.join(AIDER_FILE));
                near.chain(
                    self.variables.get("AIDER_CHAT_HISTORY_FILE").map(|path| self.cwd.join(path)),
                )
                .collect()
            }
            Harness::Cursor => {
                let folders = ["CURSOR_DATA_DIR", "CURSOR_CONFIG_DIR"]
                    .map(|name| self.variables.get(name).map(|path| self.cwd.join(path)));
                let mut folders: Vec<_> = folders.into_iter().flatten().collect();
                folders.extend(folders.is_empty().then(|| self.home.join(".cursor")));
                folders.dedup();
                folders.iter().map(|folder| folder.join("projects")).collect()
            }
            Harness::Threadle => Vec::new(),
        }
    }
}

/// The sources that a path stands for: itself with its sub-agents, or those under a folder.
pub(crate) fn expand(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return under(path);
    }
    if cline::TASK_FILES.contains(&name_of(path)) && path.is_file() {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        return vec![folder.unwrap_or(Path::new(".")).to_owned()];
    }
    let session = cline::messages_of(path).unwrap_or_else(|| codex::latest_rollout(path));
    [session].into_iter().chain(under(&path.with_extension("").join("subagents"))).collect()
}

fn under(folder: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                // A folder that is closed to the user is a source that fails, so that they are told.
                let is_closed = error
                    .io_error()
                    .is_some_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied);
                sources.extend(error.path().filter(|_| is_closed).map(Path::to_owned));
                continue;
            }
        };
        let (path, name) = (entry.path(), name_of(entry.path()));
        if entry.file_type().is_file() {
            let is_manifest =
                name.ends_with(".json") && path.with_extension("messages.json").exists();
            let is_hidden = name.starts_with('.') && name != AIDER_FILE;
            if !is_hidden
                && !is_manifest
                && !cursor::is_superseded(path)
                && !SIDE_FILES.iter().any(|end| name.ends_with(end))
            {
                sources.push(path.to_owned());
            }
        } else if entry.file_type().is_dir() {
            let is_source = cline::is_task(path) || opencode::is_storage(path);
            sources.extend(is_source.then(|| path.to_owned()));
            if is_source || [".git", "node_modules", "tool-results"].contains(&name) {
                walk.skip_current_dir();
            }
        }
    }
    codex::drop_earlier_rollouts(&mut sources);
    sources
}
