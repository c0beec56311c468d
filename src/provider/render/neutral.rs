//! What a typed item says to a model, in no API's spelling.

use std::borrow::Cow;

use serde::Serialize;

use super::{
    ids::tool_name,
    media,
    outcomes::{is_left_running, is_pending},
    read,
};
use crate::model::{
    CommandExecution, FunctionCallOutput, HookPrompt, ItemBody, ItemStatus, Json, McpToolCall,
    MessagePhase, OpaqueContent, ThreadItem, ToolOutput, UserInput,
};

/// What a model is told of a call that has no result.
pub(super) const NO_RESULT: &str = "Error: the call was interrupted, and has no result.";
const STILL_RUNNING: &str = "The command was still running.";

pub(super) enum Piece<'a> {
    User(Vec<Content<'a>>),
    System { role: &'a str, text: String },
    Summary { text: Option<String>, opaque: Option<&'a OpaqueContent> },
    Text(&'a str, Option<MessagePhase>),
    Reasoning(Option<&'a OpaqueContent>),
    Call(Call),
    Nothing,
}

pub(super) enum Content<'a> {
    Text(Cow<'a, str>),
    Image {
        url: Cow<'a, str>,
        detail: Option<&'a str>,
    },
    /// A PDF, inline or linked.
    Document {
        name: String,
        url: String,
    },
}

/// Content as OpenAI's APIs take it.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Body<'a, Part> {
    Text(Cow<'a, str>),
    Parts(Vec<Part>),
}

pub(super) struct Call {
    pub name: String,
    /// Always an object.
    pub arguments: Json,
}

/// A call's result. It has at least one part, and no part is blank.
pub(super) struct Output<'a> {
    pub content: Vec<Content<'a>>,
    pub is_error: bool,
}

pub(super) fn piece(item: &ThreadItem) -> Piece<'_> {
    use ItemBody as B;
    match item.body() {
        B::UserMessage(message) => user(message.content.iter().filter_map(input)),
        B::HookPrompt(prompt) => hook_prompt(prompt),
        B::AgentMessage(message) => agent(&message.text, message.phase),
        B::Plan(plan) => agent(&plan.text, None),
        B::ExitedReviewMode(exit) => agent(&exit.review, None),
        B::EnteredReviewMode(entry) => note(format!("Review requested: {}", entry.review)),
        B::Reasoning(reasoning) => Piece::Reasoning(reasoning.opaque.as_ref()),
        B::FunctionCallOutput(output) => stray_output(output),
        B::SubAgentActivity(news) => note(format!("Sub-agent {}: {}", news.agent_path, news.kind)),
        B::BranchSummary(branch) => {
            note(format!("Summary of a branch that was left:\n\n{}", branch.summary))
        }
        B::ContextCompaction(compaction) => Piece::Summary {
            text: compaction.summary.as_deref().and_then(summary),
            opaque: compaction.opaque.as_ref(),
        },
        B::Custom(custom) if custom.in_context == Some(true) => {
            note(format!("[{}] {}", custom.kind, plain(&custom.data)))
        }
        B::Custom(custom) if custom.kind == "anthropic/compaction" => {
            user(summary(&read(&custom.data).text("content")).map(text))
        }
        B::Custom(_) | B::Unknown { .. } => Piece::Nothing,
        B::CommandExecution(run) => call("shell", "command", &run.command),
        B::FileChange(edit) => call("apply_patch", "changes", &edit.changes),
        B::McpToolCall(mcp) => {
            tool(Some(&format!("mcp__{}", mcp.server)), &mcp.tool, &mcp.arguments)
        }
        B::DynamicToolCall(own) => tool(own.namespace.as_deref(), &own.tool, &own.arguments),
        B::CollabAgentToolCall(collab) => call(&collab.tool, "prompt", &collab.prompt),
        B::WebSearch(search) => call("web_search", "query", &search.query),
        B::ImageView(view) => call("view_image", "path", &view.path),
        B::Sleep(sleep) => call("sleep", "duration_ms", &sleep.duration_ms),
        B::ImageGeneration(image) => call("generate_image", "prompt", &image.revised_prompt),
    }
}

/// The result of a call.
pub(super) fn output(item: &ThreadItem) -> Output<'_> {
    use ItemBody as B;
    if is_pending(item) {
        return Output { content: vec![text(NO_RESULT)], is_error: true };
    }
    let done = ItemStatus::Completed;
    let (mut content, status) = match item.body() {
        B::CommandExecution(run) if is_left_running(item) => {
            (command_output(run).into_iter().chain([text(STILL_RUNNING)]).collect(), done)
        }
        B::CommandExecution(run) => (command_output(run), run.status),
        B::FileChange(edit) => (
            item.answer()
                .iter()
                .filter_map(ToolOutput::as_text)
                .map(|said| text(said.to_owned()))
                .collect(),
            edit.status,
        ),
        B::McpToolCall(mcp) => (mcp_output(mcp), mcp.status),
        B::DynamicToolCall(own) if is_left_running(item) => {
            let said = own.content_items.iter().flatten().filter_map(tool_output);
            (said.chain([text("The tool was still running.")]).collect(), done)
        }
        B::DynamicToolCall(own) => (
            own.content_items.iter().flatten().filter_map(tool_output).collect(),
            if own.success == Some(false) && own.status == done {
                ItemStatus::Failed
            } else {
                own.status
            },
        ),
        B::CollabAgentToolCall(collab) => (vec![json_text(&collab.agents_states)], collab.status),
        B::WebSearch(search) => (search.results.iter().map(json_text).collect(), done),
        B::ImageGeneration(image) => (
            image.saved_path.iter().map(|path| text(format!("Saved as {path}"))).collect(),
            if image.status == "failed" { ItemStatus::Failed } else { done },
        ),
        _ => (Vec::new(), done),
    };
    content.retain(Content::says_something);
    if content.is_empty() {
        content.push(text(match status {
            ItemStatus::Completed => "(no output)",
            ItemStatus::Declined => "Error: the user declined the call.",
            ItemStatus::Failed => "Error: the call failed.",
            ItemStatus::InProgress | ItemStatus::Interrupted => NO_RESULT,
        }));
    }
    Output { content, is_error: status != done }
}

/// Whether a tool answered with nothing, or with nothing but white space.
pub(super) fn is_blank(item: &ThreadItem) -> bool {
    let ItemBody::DynamicToolCall(call) = item.body() else { return false };
    let mut content = call.content_items.iter().flatten();
    content.all(|part| part.as_text().is_some_and(|text| text.trim().is_empty()))
}

impl Content<'_> {
    fn says_something(&self) -> bool {
        !matches!(self, Self::Text(text) if text.trim().is_empty())
    }
}

/// The parts as one text, if none is a file.
pub(super) fn only_text<'a>(content: &'a [Content]) -> Option<Cow<'a, str>> {
    let texts = content.iter().map(|part| match part {
        Content::Text(text) => Some(text.as_ref()),
        Content::Image { .. } | Content::Document { .. } => None,
    });
    Some(match texts.collect::<Option<Vec<_>>>()?.as_slice() {
        [only] => Cow::Borrowed(*only),
        texts => texts.join("\n").into(),
    })
}

pub(super) fn text<'a>(text: impl Into<Cow<'a, str>>) -> Content<'a> {
    Content::Text(text.into())
}

fn json_text<'a>(value: &impl Serialize) -> Content<'a> {
    text(Json::of(value).to_string())
}

/// A JSON string's text, or any other value's JSON.
fn plain(json: &Json) -> String {
    serde_json::from_str(json.as_str()).unwrap_or_else(|_| json.to_string())
}

fn image<'a>(url: impl Into<Cow<'a, str>>, detail: Option<&'a str>) -> Content<'a> {
    let url = url.into();
    if media::is_image(&url) { Content::Image { url, detail } } else { text("[image]") }
}

fn user<'a>(content: impl IntoIterator<Item = Content<'a>>) -> Piece<'a> {
    let content: Vec<_> = content.into_iter().filter(Content::says_something).collect();
    if content.is_empty() { Piece::Nothing } else { Piece::User(content) }
}

fn summary(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| format!("Summary of the earlier conversation:\n\n{text}"))
}

fn note<'a>(note: String) -> Piece<'a> {
    user([text(note)])
}

fn agent(text: &str, phase: Option<MessagePhase>) -> Piece<'_> {
    if text.trim().is_empty() { Piece::Nothing } else { Piece::Text(text, phase) }
}

fn input(input: &UserInput) -> Option<Content<'_>> {
    Some(match input {
        UserInput::Text { text: said, .. } => text(said),
        UserInput::Image { url, detail, .. } => {
            image(url.as_deref().unwrap_or_default(), detail.as_deref())
        }
        UserInput::LocalImage { path } => text(format!("[image: {path}]")),
        UserInput::Audio { .. } => text("[audio]"),
        UserInput::LocalAudio { path } => text(format!("[audio: {path}]")),
        UserInput::Skill { name, path } => text(format!("[skill {name}: {path}]")),
        UserInput::Mention { name, path } => text(format!("[{name}: {path}]")),
        UserInput::Unknown => return None,
    })
}

fn hook_prompt(prompt: &HookPrompt) -> Piece<'_> {
    let texts = prompt.fragments.iter().map(|fragment| fragment.text.as_str());
    match prompt.fragments.first().map(|fragment| fragment.hook_run_id.as_str()) {
        Some(role @ ("system" | "developer")) if texts.clone().any(|t| !t.trim().is_empty()) => {
            Piece::System { role, text: texts.collect::<Vec<_>>().join("\n") }
        }
        _ => user(texts.map(text)),
    }
}

/// No API takes a result without its call, so the model is told of it in words.
fn stray_output(stray: &FunctionCallOutput) -> Piece<'_> {
    let mut content = vec![text(format!("Output of the tool call {}:", stray.name))];
    match stray.output.parse::<Vec<Json>>() {
        Ok(parts) => content.extend(parts.iter().map(loose_part)),
        Err(_) => content.push(text(plain(&stray.output))),
    }
    user(content)
}

/// A content part of MCP's or of the Responses API's.
fn loose_part<'a>(json: &Json) -> Content<'a> {
    let part = read(json);
    match part.text("type").as_ref() {
        "text" | "input_text" => text(part.text("text").into_owned()),
        "input_image" => image(part.text("image_url").into_owned(), None),
        "image" => {
            image(format!("data:{};base64,{}", part.text("mimeType"), part.text("data")), None)
        }
        "audio" | "input_audio" => text("[audio]"),
        _ => text(json.to_string()),
    }
}

fn call<'a>(name: &str, member: &str, value: &impl Serialize) -> Piece<'a> {
    let arguments = Json::of(&indexmap::IndexMap::from([(member, value)]));
    Piece::Call(Call { name: tool_name(None, name), arguments })
}

fn tool<'a>(namespace: Option<&str>, tool: &str, arguments: &Json) -> Piece<'a> {
    let name = tool_name(namespace, tool);
    if arguments.as_str().starts_with('{') {
        Piece::Call(Call { name, arguments: arguments.clone() })
    } else {
        call(&name, "input", arguments)
    }
}

fn command_output(run: &CommandExecution) -> Vec<Content<'_>> {
    let failure = run.exit_code.filter(|code| *code != 0).map(|code| format!("Exit code {code}"));
    run.aggregated_output.iter().map(text).chain(failure.map(text)).collect()
}

fn mcp_output(mcp: &McpToolCall) -> Vec<Content<'_>> {
    let mut content: Vec<_> = mcp.error.iter().map(|error| text(&error.message)).collect();
    if let Some(result) = &mcp.result {
        content.extend(result.content.iter().map(loose_part));
        if result.content.is_empty() {
            content.extend(result.structured_content.iter().map(json_text));
        }
    }
    content
}

fn tool_output(output: &ToolOutput) -> Option<Content<'_>> {
    match output {
        ToolOutput::InputText { text: said } => Some(text(said)),
        ToolOutput::InputImage { image_url } => Some(image(image_url, None)),
        ToolOutput::InputAudio { .. } => Some(text("[audio]")),
        ToolOutput::Unknown => None,
    }
}
