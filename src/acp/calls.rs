//! Items as ACP's tool calls. Whatever is neither a message nor a thought is shown as one, since
//! that is the card that every editor can fold away.

use std::path::Path;

use agent_client_protocol_schema::v1::{
    ContentBlock, ImageContent, ToolCall, ToolCallContent, ToolCallLocation, ToolCallStatus,
    ToolKind,
};
use serde_json::Value;

use super::{
    content::{headline, media},
    diff,
};
use crate::{
    context::{
        Content,
        inert::{self, code, fenced},
    },
    model::*,
};

/// How much of the start of a long output is shown, and how much of its end.
const OUTPUT_BYTES: usize = 32 << 10;

/// The arguments that name a file, across the common harnesses' tools.
const PATHS: [&str; 4] = ["file_path", "filePath", "absolute_path", "path"];
/// Those that say more about a call than a file does.
const TELLING: [&str; 5] = ["command", "pattern", "query", "url", "description"];

/// The card of an item, unless it has none.
pub(super) fn card(id: &str, item: &ThreadItem, cwd: &Path) -> Option<ToolCall> {
    let card = |kind, title: &str| {
        ToolCall::new(id.to_owned(), title).kind(kind).status(ToolCallStatus::Completed)
    };
    let prose = |text: &str| vec![inert::block(text).into()];
    let results = || output(&Content::output_of(item).join("\n"));
    Some(match item.body() {
        ItemBody::CommandExecution(run) => {
            let mut content = results();
            let failure = run.exit_code.filter(|code| *code != 0);
            content.extend(failure.map(|code| format!("Exit code {code}.").into()));
            let input = serde_json::json!({"command": run.command, "cwd": run.cwd});
            let card = card(ToolKind::Execute, &inert::printable(&run.command));
            let card = with_status(card.raw_input(input).content(content), run.status);
            if failure.is_some() { card.status(ToolCallStatus::Failed) } else { card }
        }
        ItemBody::FileChange(edit) => {
            let (kind, title) = edit_title(&edit.changes, cwd);
            let (diffs, locations): (Vec<_>, Vec<_>) =
                edit.changes.iter().map(|change| diff::show(change, cwd)).unzip();
            let content = diffs.into_iter().flatten().chain(results()).collect();
            with_status(card(kind, &title).content(content).locations(locations), edit.status)
        }
        ItemBody::McpToolCall(call) => {
            let blocks = call.result.iter().flat_map(|result| &result.content);
            let blocks = blocks.filter_map(|block| block.read::<ContentBlock>());
            let mut content: Vec<_> = blocks
                .flat_map(|block| match block {
                    ContentBlock::Text(block) => output(&block.text),
                    other => vec![other.into()],
                })
                .collect();
            content.extend(call.error.iter().flat_map(|error| output(&error.message)));
            let data = call.result.as_ref().and_then(|result| result.structured_content.as_ref());
            let card = card(ToolKind::Other, &format!("{}: {}", call.server, call.tool))
                .content(content)
                .raw_output(data.and_then(value));
            with_status(with_arguments(card, &call.arguments, cwd), call.status)
        }
        ItemBody::DynamicToolCall(call) => {
            let content = call.content_items.iter().flatten().flat_map(|part| match part {
                ToolOutput::InputText { text } => output(text),
                ToolOutput::InputImage { image_url: url }
                | ToolOutput::InputAudio { audio_url: url } => vec![media(url).into()],
                ToolOutput::Unknown => Vec::new(),
            });
            let card = card(kind_of(&call.tool), &call.tool).content(content.collect());
            let status = if call.success == Some(false) { ItemStatus::Failed } else { call.status };
            with_status(with_arguments(card, &call.arguments, cwd), status)
        }
        ItemBody::CollabAgentToolCall(call) => {
            let mut content = call.prompt.as_deref().map(prose).unwrap_or_default();
            content.extend(results());
            let card = card(ToolKind::Think, &about("Sub-agent", &call.tool)).content(content);
            with_status(card, call.status)
        }
        ItemBody::SubAgentActivity(news) => {
            card(ToolKind::Think, &about(&format!("Sub-agent {}:", news.kind), &news.agent_path))
        }
        ItemBody::FunctionCallOutput(answer) => {
            card(ToolKind::Other, &about("Output of", &answer.name)).content(results())
        }
        ItemBody::WebSearch(search) => {
            card(ToolKind::Fetch, &about("Search the web for", &search.query)).content(results())
        }
        ItemBody::ImageView(image) => card(ToolKind::Read, &about("View", &image.path))
            .locations(vec![ToolCallLocation::new(cwd.join(&image.path))]),
        ItemBody::ImageGeneration(image) => {
            let mut content = image.revised_prompt.as_deref().map(prose).unwrap_or_default();
            let picture = |data| ContentBlock::Image(ImageContent::new(data, "image/png")).into();
            content.extend(image.result.as_deref().filter(|data| !data.is_empty()).map(picture));
            let saved = image.saved_path.iter().map(|path| ToolCallLocation::new(cwd.join(path)));
            let card = card(ToolKind::Other, "Make an image").content(content);
            let status = if image.status == "failed" { ItemStatus::Failed } else { <_>::default() };
            with_status(card.locations(saved.collect()), status)
        }
        ItemBody::Sleep(pause) => {
            card(ToolKind::Other, &format!("Wait {} s", pause.duration_ms as f64 / 1000.0))
        }
        ItemBody::EnteredReviewMode(mode) => {
            card(ToolKind::SwitchMode, &about("Review", &mode.review))
        }
        ItemBody::ContextCompaction(compaction) => card(ToolKind::Think, "Compact the context")
            .content(compaction.summary.as_deref().map(prose).unwrap_or_default()),
        ItemBody::BranchSummary(branch) => {
            card(ToolKind::Think, "Summary of a branch that was left")
                .content(prose(&branch.summary))
        }
        ItemBody::HookPrompt(_) => card(ToolKind::Other, "Added to the context")
            .content(output(&Content::of(item).said.join("\n"))),
        ItemBody::Custom(custom) if custom.in_context == Some(true) => {
            card(ToolKind::Other, &about("Added to the context by", &custom.kind))
                .raw_input(value(&custom.data))
        }
        ItemBody::Unknown { r#type } => {
            card(ToolKind::Other, &about("Item of type", r#type)).raw_input(value(item.json()))
        }
        // An extension's own state.
        ItemBody::Custom(_) => return None,
        ItemBody::UserMessage(_)
        | ItemBody::AgentMessage(_)
        | ItemBody::Reasoning(_)
        | ItemBody::Plan(_)
        | ItemBody::ExitedReviewMode(_) => return None,
    })
}

/// What a tool printed, as a block of code. The middle of a long output is left out.
pub(super) fn output(text: &str) -> Vec<ToolCallContent> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    if text.len() <= 2 * OUTPUT_BYTES {
        return vec![fenced("", text).into()];
    }
    let boundary = |at| (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(at);
    let (head, tail) = (boundary(OUTPUT_BYTES), boundary(text.len() - OUTPUT_BYTES));
    let gap = format!("{} bytes are left out here.", tail - head);
    [fenced("", &text[..head]), gap, fenced("", &text[tail..])].map(Into::into).into()
}

/// ACP has no status for a call that was refused or cut short, so the card says which.
pub(super) fn with_status(mut card: ToolCall, status: ItemStatus) -> ToolCall {
    let (status, remark) = match status {
        ItemStatus::InProgress => (ToolCallStatus::InProgress, None),
        ItemStatus::Completed => (ToolCallStatus::Completed, None),
        ItemStatus::Failed => (ToolCallStatus::Failed, None),
        ItemStatus::Declined => (ToolCallStatus::Failed, Some("Declined.")),
        ItemStatus::Interrupted => (ToolCallStatus::Failed, Some("It did not finish.")),
    };
    card.content.extend(remark.map(Into::into));
    card.status(status)
}

/// Adds the arguments, and puts the one that says most in the title.
fn with_arguments(mut card: ToolCall, arguments: &Json, cwd: &Path) -> ToolCall {
    let arguments = value(arguments).unwrap_or_default();
    let first = |names: &[&str]| names.iter().find_map(|name| arguments[*name].as_str());
    let path = first(&PATHS);
    card.locations.extend(path.map(|path| ToolCallLocation::new(cwd.join(path))));
    let name = inert::inline(&headline(&card.title));
    card.title = match first(&TELLING).or(path.map(|path| relative(path, cwd))) {
        Some(subject) if !name.contains(subject) => about(&name, subject),
        _ => name,
    };
    card.raw_input(arguments)
}

fn edit_title(changes: &[FileUpdateChange], cwd: &Path) -> (ToolKind, String) {
    let [change] = changes else {
        return (ToolKind::Edit, format!("Edit {} files", changes.len()));
    };
    let path = relative(&change.path, cwd);
    match &change.kind {
        PatchChangeKind::Add => (ToolKind::Edit, about("Write", path)),
        PatchChangeKind::Delete => (ToolKind::Delete, about("Delete", path)),
        PatchChangeKind::Update { move_path: None } => (ToolKind::Edit, about("Edit", path)),
        PatchChangeKind::Update { move_path: Some(moved) } => {
            (ToolKind::Move, about("Move", path) + &about(" to", relative(moved, cwd)))
        }
    }
}

/// The editor picks a call's icon by this.
fn kind_of(tool: &str) -> ToolKind {
    const WORDS: [(ToolKind, &[&str]); 4] = [
        (ToolKind::Think, &["todo", "plan", "task", "agent", "think"]),
        (ToolKind::Fetch, &["web", "fetch"]),
        (ToolKind::Search, &["search", "grep", "glob", "find"]),
        (ToolKind::Read, &["read", "view", "list"]),
    ];
    let tool = tool.to_ascii_lowercase();
    let known = WORDS.into_iter().find(|(_, words)| words.iter().any(|word| tool.contains(word)));
    known.map_or(ToolKind::Other, |(kind, _)| kind)
}

/// Editors read a title as Markdown, so its subject goes in as code.
fn about(verb: &str, subject: &str) -> String {
    format!("{verb} {}", code(&headline(subject)))
}

fn relative<'a>(path: &'a str, cwd: &Path) -> &'a str {
    let below = Path::new(path).strip_prefix(cwd).ok().and_then(Path::to_str);
    below.filter(|below| !below.is_empty()).unwrap_or(path)
}

fn value(json: &Json) -> Option<Value> {
    json.read()
}
