//! A stored edit as ACP's diffs, which hold the text before and after in place of a patch.

use std::path::Path;

use agent_client_protocol_schema::v1::{Diff, ToolCallContent, ToolCallLocation};

use crate::{
    context::inert::fenced,
    model::{FileUpdateChange, PatchChangeKind},
};

/// The lines that one `@@` of a patch covers.
#[derive(Default)]
struct Hunk {
    line: Option<u32>,
    old: String,
    new: String,
}

/// What to show of a change, and where it is. The rest of an edited file is not stored, so each
/// hunk is a diff of its own.
pub(super) fn show(
    change: &FileUpdateChange,
    cwd: &Path,
) -> (Vec<ToolCallContent>, ToolCallLocation) {
    let path = cwd.join(match &change.kind {
        PatchChangeKind::Update { move_path: Some(moved) } => moved,
        _ => &change.path,
    });
    let (text, location) = (change.diff.clone(), ToolCallLocation::new(&path));
    match change.kind {
        PatchChangeKind::Add => (vec![Diff::new(path, text).into()], location),
        PatchChangeKind::Delete => (vec![Diff::new(path, "").old_text(text).into()], location),
        PatchChangeKind::Update { .. } => match hunks(&text) {
            Some(hunks) => {
                let location = location.line(hunks.first().and_then(|hunk| hunk.line));
                let diff = |hunk: Hunk| Diff::new(&path, hunk.new).old_text(hunk.old).into();
                (hunks.into_iter().map(diff).collect(), location)
            }
            None => (vec![fenced("diff", &text).into()], location),
        },
    }
}

/// None for a patch in a tool's own form. Imported hunks often have no line numbers, and so no
/// library for unified diffs takes them.
fn hunks(patch: &str) -> Option<Vec<Hunk>> {
    let mut lines = patch.split_inclusive('\n').peekable();
    if patch.starts_with(['d', 'I', '-']) && patch.contains("\n+++ ") {
        // The header, which names the files.
        while lines.next_if(|line| !line.starts_with("@@")).is_some() {}
    }
    let mut hunks = vec![Hunk::default()];
    for line in lines {
        if line.starts_with("@@") {
            let after = line.split_once(" +").and_then(|(_, after)| after.split([',', ' ']).next());
            hunks.push(Hunk { line: after.and_then(|it| it.parse().ok()), ..Hunk::default() });
            continue;
        }
        let Hunk { old, new, .. } = hunks.last_mut()?;
        match line.split_at_checked(1)? {
            ("-", rest) => old.push_str(rest),
            ("+", rest) => new.push_str(rest),
            (" ", rest) => [old, new].into_iter().for_each(|side| side.push_str(rest)),
            ("\n" | "\r", _) => [old, new].into_iter().for_each(|side| side.push_str(line)),
            // No newline at the end of the file.
            ("\\", _) => {}
            _ => return None,
        }
    }
    hunks.retain(|hunk| hunk.old != hunk.new);
    Some(hunks)
}
