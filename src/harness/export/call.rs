//! Every type of tool item as a plain call with its result.

use rustc_hash::FxHashSet;

use crate::{
    harness::{reading::tool_output, record::Outcome},
    model::{
        FileUpdateChange, ItemBody, ItemStatus, Json, JsonObject, PatchChangeKind, ThreadItem,
        ToolOutput,
    },
};

pub(in crate::harness) struct Call {
    pub tool: String,
    /// Always an object.
    pub arguments: Json,
    pub outcome: Outcome,
}

impl Call {
    pub fn of(item: &ThreadItem) -> Option<Self> {
        let text =
            |text: Option<&String>| text.cloned().map(ToolOutput::text).into_iter().collect();
        let (mut exit_code, done) = (None, ItemStatus::Completed);
        let (tool, arguments, status, mut content): (String, _, _, Vec<_>) = match item.body() {
            ItemBody::CommandExecution(run) => {
                exit_code = run.exit_code;
                (
                    "bash".into(),
                    one("command", &run.command),
                    run.status,
                    text(run.aggregated_output.as_ref()),
                )
            }
            ItemBody::FileChange(edit) => (
                "apply_patch".into(),
                one("input", &patch(&edit.changes)),
                edit.status,
                item.answer(),
            ),
            ItemBody::McpToolCall(mcp) => {
                let content = match &mcp.result {
                    Some(result) => tool_output(Some(&Json::of(&result.content))),
                    None => text(mcp.error.as_ref().map(|error| &error.message)),
                };
                (
                    format!("mcp__{}__{}", mcp.server, mcp.tool),
                    mcp.arguments.clone(),
                    mcp.status,
                    content,
                )
            }
            ItemBody::DynamicToolCall(call) => {
                let status =
                    if call.success == Some(false) { ItemStatus::Failed } else { call.status };
                (
                    call.tool.clone(),
                    call.arguments.clone(),
                    status,
                    call.content_items.clone().unwrap_or_default(),
                )
            }
            ItemBody::CollabAgentToolCall(call) => {
                let states = tool_output(Some(&Json::of(&call.agents_states)));
                (call.tool.clone(), one("prompt", &call.prompt), call.status, states)
            }
            ItemBody::WebSearch(search) => (
                "web_search".into(),
                one("query", &search.query),
                done,
                tool_output(Some(&Json::of(&search.results))),
            ),
            ItemBody::ImageView(view) => {
                ("view_image".into(), one("path", &view.path), done, Vec::new())
            }
            _ => return None,
        };
        if let Some(preview) = item.output_preview() {
            content = vec![ToolOutput::text(preview)];
        } else if status == ItemStatus::InProgress && item.process_id().is_some() {
            content.push(ToolOutput::text("The command was still running."));
        } else if status == ItemStatus::InProgress {
            content = vec![ToolOutput::text("The call was interrupted, and has no result.")];
        }
        let is_object = arguments.parse::<JsonObject>().is_ok();
        let arguments = if is_object { arguments } else { one("input", &arguments) };
        Some(Self {
            tool,
            arguments,
            outcome: Outcome { content, status, exit_code, duration_ms: None },
        })
    }

    /// The tool's name, in a form that every model API takes.
    pub fn plain_name(&self) -> String {
        self.tool.chars().take(64).map(|c| if is_plain(c) { c } else { '_' }).collect()
    }

    pub fn is_error(&self) -> bool {
        self.outcome.status != ItemStatus::Completed
    }

    /// The only argument of a command or a patch.
    pub fn sole_argument(&self) -> Option<String> {
        let arguments: JsonObject = self.arguments.read()?;
        arguments.first().filter(|_| arguments.len() == 1)?.1.read()
    }
}

fn one(name: &str, value: &impl serde::Serialize) -> Json {
    Json::of(&JsonObject::from([(name.to_owned(), Json::of(value))]))
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A JSON string's text, a list of blocks' text, or any other value's JSON.
pub(super) fn plain(json: &Json) -> String {
    Outcome::new(tool_output(Some(json)), false).text()
}

/// The changes in the form that `apply_patch` takes.
fn patch(changes: &[FileUpdateChange]) -> String {
    let mut lines = vec!["*** Begin Patch".to_owned()];
    for FileUpdateChange { path, kind, diff } in changes {
        let (verb, sign) = match kind {
            PatchChangeKind::Add => ("Add", "+"),
            PatchChangeKind::Delete => ("Delete", ""),
            PatchChangeKind::Update { .. } => ("Update", ""),
        };
        lines.push(format!("*** {verb} File: {path}"));
        if let PatchChangeKind::Update { move_path: Some(to) } = kind {
            lines.push(format!("*** Move to: {to}"));
        }
        lines.extend(diff.lines().map(|line| format!("{sign}{line}")));
    }
    lines.join("\n") + "\n*** End Patch"
}

/// Gives calls ids that are unique in the file, and that every model API takes.
#[derive(Default)]
pub(in crate::harness) struct CallIds(FxHashSet<String>);

impl CallIds {
    pub fn of(&mut self, item: &ThreadItem) -> String {
        let own = item.id().as_str();
        let is_fit = own.len() <= 40 && own.chars().all(is_plain) && !self.0.contains(own);
        let hash = || blake3::hash(format!("{own} {}", self.0.len()).as_bytes()).to_hex();
        let id = if is_fit { own.to_owned() } else { format!("call_{}", &hash()[..24]) };
        self.0.insert(id.clone());
        id
    }
}
