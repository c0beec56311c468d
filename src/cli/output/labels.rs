//! When and where a thread happened, in a form that a person recognises.

use jiff::{Timestamp, tz::TimeZone};

use super::one_line;
use crate::model::Thread;

/// Folders that many projects have, whose name alone says nothing.
const COMMON_FOLDERS: [&str; 14] = [
    "api", "app", "backend", "client", "cwd", "docs", "frontend", "lib", "main", "repo", "server",
    "src", "tests", "web",
];

/// A time in Unix seconds, by the local clock: `2026-03-01 14:05`.
pub(in crate::cli) fn date_time(time: i64) -> String {
    let local = TimeZone::system().to_datetime(Timestamp::from_second(time).unwrap_or_default());
    local.strftime("%Y-%m-%d %H:%M").to_string()
}

/// The thread's project, in at most `width` columns: `parser`, or for a worktree `parser/2`.
pub(in crate::cli) fn project(thread: &Thread, width: usize) -> String {
    let origin = thread.git_info.as_ref().and_then(|git| git.origin_url.as_deref());
    one_line(&project_name(&thread.cwd, origin), width)
}

pub(super) fn project_name(cwd: &str, origin: Option<&str>) -> String {
    let parts: Vec<_> = cwd.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let Some((&last, above)) = parts.split_last() else { return "/".to_owned() };
    let repository = origin
        .and_then(|url| url.rsplit(['/', ':']).find(|part| !part.is_empty()))
        .map(|name| name.trim_end_matches(".git"));
    let (project, place) = match (worktree(&parts), repository) {
        (Some((_, place)), Some(repository)) => (repository, place),
        (Some(worktree), None) => worktree,
        (None, Some(repository)) => (repository, last),
        (None, None) if is_telling(last) => (last, last),
        (None, None) => (*above.iter().rfind(|part| is_telling(part)).unwrap_or(&last), last),
    };
    if project == place { project.to_owned() } else { format!("{project}/{place}") }
}

fn is_telling(name: &str) -> bool {
    name.chars().filter(|c| c.is_alphabetic()).count() > 1 && !COMMON_FOLDERS.contains(&name)
}

/// The project and the worktree's own name, for a path through a folder of worktrees.
fn worktree<'a>(parts: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let at = parts.iter().position(|part| part.ends_with("worktrees"))?;
    let named = parts[at].trim_end_matches("worktrees").trim_end_matches(['.', '-', '_']);
    match (&parts[..at], &parts[at + 1..]) {
        (_, []) => None,
        (_, [name, ..]) if !named.is_empty() => Some((named, name)),
        // These two tools keep the worktrees of every project in the user's home.
        ([.., ".codex"], [name, project, ..]) | ([.., ".cursor"], [project, name, ..]) => {
            Some((project, name))
        }
        (above, [name, ..]) => Some((above.iter().rfind(|part| !part.starts_with('.'))?, name)),
    }
}
