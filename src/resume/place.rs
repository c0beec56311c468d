//! Where each tool looks for the sessions of a folder, and what it needs to find in one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{ResumeError, save};
use crate::harness::{Foreign, Harness, Places};

/// Claude Code ends a longer name with a hash of its own.
const MAX_NAME: usize = 200;
/// The file by which Gemini CLI knows whose folder this is.
const GEMINI_MARK: &str = ".project_root";

/// The folder for a new session that works in `cwd`. OpenCode has none.
pub(super) fn folder(
    places: &Places,
    tool: Foreign,
    cwd: &Path,
) -> Result<Option<PathBuf>, ResumeError> {
    let root = places.roots(tool.harness()).into_iter().next().unwrap_or_default();
    Ok(Some(match tool {
        Foreign::ClaudeCode => root.join(format!("{:.MAX_NAME$}", claude_code_name(cwd))),
        Foreign::Codex => root.join(jiff::Timestamp::now().strftime("%Y/%m/%d").to_string()),
        Foreign::Pi if places.variables.contains_key("PI_CODING_AGENT_SESSION_DIR") => root,
        Foreign::Pi => {
            let name = cwd.to_string_lossy().replace(['/', '\\', ':'], "-");
            root.join(format!("-{name:.MAX_NAME$}--"))
        }
        Foreign::GeminiCli => gemini_project(&root, cwd)?.join("chats"),
        Foreign::Opencode => return Ok(None),
    }))
}

/// Whether Claude Code, started in `cwd`, finds this file by its session's id.
pub(super) fn claude_code_finds(file: &Path, cwd: &Path) -> bool {
    let is_among_projects = file.ancestors().nth(2).is_some_and(|it| it.ends_with("projects"));
    is_among_projects && file.parent().is_some_and(|it| it.ends_with(claude_code_name(cwd)))
}

/// It is made in JavaScript, where a character is a unit of UTF-16.
fn claude_code_name(cwd: &Path) -> String {
    let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    cwd.to_string_lossy().encode_utf16().map(|unit| plain(unit).map_or('-', char::from)).collect()
}

/// The project that Gemini CLI has for `cwd`, or a new one, which it adopts by its mark.
fn gemini_project(root: &Path, cwd: &Path) -> Result<PathBuf, ResumeError> {
    let own = cwd.to_string_lossy();
    let registry = fs::read(root.with_file_name("projects.json")).unwrap_or_default();
    let registry: Value = serde_json::from_slice(&registry).unwrap_or_default();
    let is_marked = |project: &PathBuf| {
        fs::read_to_string(project.join(GEMINI_MARK)).is_ok_and(|folder| folder.trim() == own)
    };
    let projects = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let registered = registry["projects"][&*own].as_str().map(|name| root.join(name));
    let project =
        registered.or_else(|| projects.into_iter().find(is_marked)).unwrap_or_else(|| {
            root.join(format!("threadle-{:.12}", blake3::hash(own.as_bytes()).to_hex().as_str()))
        });
    if !project.join(GEMINI_MARK).exists() {
        save(&project.join(GEMINI_MARK), |out| out.write_all(own.as_bytes()))?;
    }
    Ok(project)
}

/// The provider of this user's Codex, if they have used it.
pub(crate) fn codex_provider(places: &Places) -> Option<String> {
    let sessions = places.roots(Harness::Codex).into_iter().next()?;
    let settings =
        fs::read_to_string(sessions.parent().filter(|home| home.is_dir())?.join("config.toml"));
    let settings: Value = toml::from_str(&settings.unwrap_or_default()).unwrap_or_default();
    Some(settings["model_provider"].as_str().unwrap_or("openai").to_owned())
}
