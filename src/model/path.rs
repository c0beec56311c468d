//! Paths as text, of any platform. No file is opened.

use std::iter::successors;

pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// `path` as seen from `folder`, with `/` between its parts, and no `.`, `..` or last `/`.
pub(crate) fn resolve(folder: &str, path: &str) -> String {
    let base = if is_absolute(path) { "" } else { folder };
    let mut parts = Vec::new();
    for part in base.split(['/', '\\']).chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if base.starts_with('/') || path.starts_with('/') { "/" } else { "" };
    root.to_owned() + &parts.join("/")
}

/// One spelling for each path.
pub(crate) fn normal_path(path: &str) -> String {
    resolve("", path)
}

/// Each value of `file` that matches a normal path: `/a/b/c.rs`, `a/b/c.rs`, `b/c.rs` and `c.rs`.
pub(crate) fn path_ends(path: &str) -> impl Iterator<Item = &str> {
    successors(Some(path), |rest| Some(rest.split_once('/')?.1)).filter(|end| !end.is_empty())
}

/// Each value of `under` that matches a normal folder: `/a/b`, `/a` and `/`.
pub(crate) fn folders_above(folder: &str) -> impl Iterator<Item = &str> {
    successors(Some(folder), |folder| match folder.rsplit_once('/')? {
        ("", "") => None,
        ("", _) => Some("/"),
        (parent, _) => Some(parent),
    })
}

/// How deep a folder may be and still have an index of what lies under it.
const INDEXED_DEPTH: usize = 12;

/// Those of [`folders_above`] that have an index, the deepest first. The root has none, since it
/// would repeat the index of everything.
pub(crate) fn indexed_folders(folder: &str) -> impl Iterator<Item = &str> {
    let is_indexed = |it: &&str| *it != "/" && it.matches('/').count() <= INDEXED_DEPTH;
    folders_above(folder).filter(is_indexed)
}

/// Whether `cwd`, however it is spelt, is the normal folder `under` or lies below it.
pub(crate) fn is_under(cwd: &str, under: &str) -> bool {
    folders_above(&normal_path(cwd)).any(|folder| folder == under)
}
