//! The paths that tool calls name, seen from a thread's folder. No file is opened.

use crate::model::path;

const TEMPORARY: [&str; 6] =
    ["/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/private/var/", "/dev/"];
/// Where tools keep their own plans, notes and output.
const TOOL_FOLDERS: [&str; 4] =
    ["/.claude/projects/", "/.claude/plans/", "/.codex/sessions/", "/AppData/Local/Temp/"];

/// A thread's working folder. It is empty if it is not known.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Folder<'a>(pub &'a str);

impl Folder<'_> {
    /// One spelling for each file: absolute if the folder is known, and with no `.` or `..`.
    pub fn resolve(self, path: &str) -> String {
        path::resolve(self.0, path)
    }

    /// The shortest way to write `path`: from the folder if it lies near, or else whole.
    pub fn shorten(self, path: &str) -> String {
        let (path, folder) = (self.resolve(path), self.resolve(""));
        let under = |folder: &str| {
            Some(path.strip_prefix(folder)?.strip_prefix('/')?).filter(|_| !self.0.is_empty())
        };
        let parents =
            std::iter::successors(Some(folder.as_str()), |it| Some(it.rsplit_once('/')?.0));
        // A path through the root is no shorter.
        let mut bases = parents.zip(["", "../", "../../"]).filter(|(base, _)| !base.is_empty());
        let relative = bases.find_map(|(base, up)| Some(format!("{up}{}", under(base)?)));
        relative.filter(|it| it.len() < path.len()).unwrap_or_else(|| path.clone())
    }

    /// Whether `path` is a temporary file, or a tool's own, outside the folder.
    pub fn is_scratch(self, path: &str) -> bool {
        let path = self.resolve(path);
        let is_passing = TEMPORARY.iter().any(|folder| path.starts_with(folder))
            || TOOL_FOLDERS.iter().any(|folder| path.contains(folder));
        let is_inside = || path.starts_with(&(self.resolve("") + "/"));
        is_passing && (path.starts_with("/dev/") || !is_inside())
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
