//! Which type of item a harness's tool amounts to.

use std::fmt::Write;

use serde::Deserialize;

use crate::{
    harness::{
        reading::{Loose, split_data_url},
        shell_word,
    },
    model::{
        CommandExecution, DynamicToolCall, FileChange, FileUpdateChange, ItemBody, ItemId,
        ItemStatus, Json, JsonObject, McpToolCall, McpToolCallError, McpToolCallResult,
        PatchChangeKind, ThreadItem, ToolOutput,
    },
};

/// How a call ended.
#[derive(Debug, Default)]
pub(in crate::harness) struct Outcome {
    pub content: Vec<ToolOutput>,
    pub status: ItemStatus,
    pub exit_code: Option<i64>,
    pub duration_ms: Option<i64>,
}

impl Outcome {
    pub fn new(content: Vec<ToolOutput>, is_error: bool) -> Self {
        let status = if is_error { ItemStatus::Failed } else { ItemStatus::Completed };
        Self { content, status, ..Self::default() }
    }

    pub fn of_text(text: impl Into<String>, is_error: bool) -> Self {
        Self::new(vec![ToolOutput::text(text)], is_error)
    }

    /// The outcome of a command that gave this exit code, if that is known.
    pub fn exited(self, exit_code: Option<i64>) -> Self {
        let failed = exit_code.is_some_and(|code| code != 0);
        Self { exit_code, status: if failed { ItemStatus::Failed } else { self.status }, ..self }
    }

    pub fn text(&self) -> String {
        self.content.iter().filter_map(ToolOutput::as_text).collect::<Vec<_>>().join("\n")
    }
}

/// The arguments of the shell and edit tools, in every harness's spelling.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    #[serde(alias = "cmd", alias = "commands")]
    command: Option<Json>,
    #[serde(alias = "working_directory", alias = "dir_path", alias = "cwd")]
    workdir: Loose<String>,
    #[serde(
        alias = "file_path",
        alias = "filePath",
        alias = "absolutePath",
        alias = "absolute_path"
    )]
    path: Option<String>,
    #[serde(alias = "contents", alias = "file_text")]
    content: Option<String>,
    #[serde(alias = "oldString", alias = "oldText", alias = "old_str", alias = "old_text")]
    old_string: Option<String>,
    #[serde(alias = "newString", alias = "newText", alias = "new_str", alias = "new_text")]
    new_string: Option<String>,
    edits: Vec<Arguments>,
    #[serde(alias = "patchText", alias = "input", alias = "diff")]
    patch: Option<String>,
}

/// The item for a call that has no result yet. Arguments that do not fit the tool's usual shape
/// make it a `dynamicToolCall`, which keeps them as they are.
pub(super) fn typed(tool: &str, arguments: Option<Json>, cwd: &str) -> ItemBody {
    let status = ItemStatus::InProgress;
    let arguments = arguments.unwrap_or_else(|| Json::of(&JsonObject::new()));
    if let Some((server, tool)) = tool.strip_prefix("mcp__").and_then(|name| name.split_once("__"))
    {
        let (server, tool) = (server.to_owned(), tool.to_owned());
        return McpToolCall { server, tool, status, arguments, ..Default::default() }.into();
    }
    let parsed = || serde_json::from_str::<Arguments>(arguments.as_str()).ok();
    let changed = |changes| ItemBody::from(FileChange { changes, status });
    let body = match tool.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "powershell" | "shell_command" | "exec_command" | "local_shell"
        | "container.exec" | "run_shell_command" | "run_terminal_cmd" | "execute_command"
        | "run_commands" => parsed().and_then(|parsed| parsed.into_command(tool, cwd)),
        "write" | "write_file" | "write_to_file" | "create" | "edit" | "multiedit" | "replace"
        | "strreplace" | "replace_in_file" | "editor" => {
            parsed().and_then(Arguments::into_change).map(|change| changed(vec![change]))
        }
        "apply_patch" | "applypatch" => {
            let patch = arguments.read().or_else(|| parsed()?.patch);
            patch.and_then(|patch: String| patch_changes(&patch)).map(changed)
        }
        _ => None,
    };
    body.unwrap_or_else(|| {
        DynamicToolCall { tool: tool.to_owned(), arguments, status, ..Default::default() }.into()
    })
}

impl Arguments {
    fn into_command(self, tool: &str, cwd: &str) -> Option<ItemBody> {
        let command = self.command?;
        let command = match command.parse::<Vec<String>>().as_deref() {
            Ok(lines) if tool == "run_commands" => lines.join("\n"),
            Ok([_shell, flag, script]) if flag == "-lc" || flag == "-c" => script.clone(),
            Ok(words) => words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "),
            Err(_) => command.read()?,
        };
        let cwd = match self.workdir.0 {
            Some(folder) => std::path::Path::new(cwd).join(folder).to_string_lossy().into_owned(),
            None => cwd.to_owned(),
        };
        Some(
            CommandExecution { command, cwd, status: ItemStatus::InProgress, ..Default::default() }
                .into(),
        )
    }

    fn into_change(self) -> Option<FileUpdateChange> {
        let hunks: String = self.edits.iter().chain([&self]).filter_map(Self::hunk).collect();
        let (kind, diff) = match self.content {
            Some(content) => (PatchChangeKind::Add, content),
            None if hunks.is_empty() => (PatchChangeKind::Update { move_path: None }, self.patch?),
            None => (PatchChangeKind::Update { move_path: None }, hunks),
        };
        Some(FileUpdateChange { path: self.path?, kind, diff })
    }

    /// A replacement as a diff's hunk. The call does not say where in the file it falls.
    fn hunk(&self) -> Option<String> {
        let (old, new) = (self.old_string.as_deref()?, self.new_string.as_deref()?);
        let mut hunk = "@@\n".to_owned();
        for (sign, text) in [('-', old), ('+', new)] {
            for line in text.lines() {
                writeln!(hunk, "{sign}{line}").ok()?;
            }
        }
        Some(hunk)
    }
}

/// The changes in a patch of Codex's `*** Begin Patch` form, if it is one.
pub(in crate::harness) fn patch_changes(patch: &str) -> Option<Vec<FileUpdateChange>> {
    let mut changes = Vec::new();
    for line in patch.lines() {
        let marker =
            line.strip_prefix("*** ").map(|rest| rest.split_once(": ").unwrap_or((rest, "")));
        let (kind, path) = match (marker, changes.last_mut()) {
            (Some(("Add File", path)), _) => (PatchChangeKind::Add, path),
            (Some(("Delete File", path)), _) => (PatchChangeKind::Delete, path),
            (Some(("Update File", path)), _) => (PatchChangeKind::Update { move_path: None }, path),
            (Some(("Move to", path)), Some(FileUpdateChange { kind, .. })) => {
                *kind = PatchChangeKind::Update { move_path: Some(path.to_owned()) };
                continue;
            }
            (None, Some(FileUpdateChange { kind, diff, .. })) => {
                let added = line.strip_prefix('+').filter(|_| *kind == PatchChangeKind::Add);
                diff.extend([added.unwrap_or(line), "\n"]);
                continue;
            }
            _ => continue,
        };
        changes.push(FileUpdateChange { path: path.to_owned(), kind, diff: String::new() });
    }
    (!changes.is_empty()).then_some(changes)
}

/// The call with its result.
pub(super) fn finished(id: ItemId, mut body: ItemBody, outcome: Outcome) -> ThreadItem {
    let Outcome { status, exit_code, duration_ms, .. } = outcome;
    let is_error = status != ItemStatus::Completed;
    // Only commands and file changes can be declined.
    let plain_status = if is_error { ItemStatus::Failed } else { status };
    match &mut body {
        ItemBody::CommandExecution(call) => {
            call.aggregated_output = (!outcome.content.is_empty()).then(|| outcome.text());
            (call.status, call.exit_code, call.duration_ms) = (status, exit_code, duration_ms);
        }
        ItemBody::McpToolCall(call) => {
            (call.status, call.duration_ms) = (plain_status, duration_ms);
            if is_error {
                call.error = Some(McpToolCallError { message: outcome.text() });
            } else {
                let content = outcome.content.iter().map(mcp_block).collect();
                call.result = Some(McpToolCallResult { content, structured_content: None });
            }
        }
        ItemBody::DynamicToolCall(call) => {
            (call.status, call.duration_ms, call.success) =
                (plain_status, duration_ms, Some(!is_error));
            call.content_items = Some(outcome.content);
        }
        ItemBody::FileChange(call) => {
            call.status = status;
            // The type has no field for what the tool answered, so that goes beside its own.
            if !outcome.content.is_empty() {
                return ThreadItem::new(id, body).with_member("contentItems", &outcome.content);
            }
        }
        _ => {}
    }
    ThreadItem::new(id, body)
}

fn mcp_block(output: &ToolOutput) -> Json {
    let image = match output {
        ToolOutput::InputImage { image_url } => split_data_url(image_url),
        _ => None,
    };
    Json::of(&match image {
        Some((mime, data)) => serde_json::json!({"type": "image", "mimeType": mime, "data": data}),
        None => serde_json::json!({"type": "text", "text": output.as_text().unwrap_or_default()}),
    })
}
