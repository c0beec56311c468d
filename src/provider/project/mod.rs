//! A provider's message, read as typed items.
//!
//! Messages are stored as sent and projected on each read, so the count and order of a message's
//! projection belong to the disk format. They depend on its structure and on which strings are
//! empty, never on what a string says, which lets redaction rewrite strings. Where version 0.1.0
//! made other items of a message, [`project_as_released`] still makes those, for what it stored.

mod anthropic;
mod chat;
mod responses;

use super::{
    call_kind::CallKind,
    object::{Content, Object, tidy_json},
};
use crate::model::{
    AgentMessage, Custom, DynamicToolCall, Format, HookPrompt, HookPromptFragment, InvalidJson,
    ItemBody, ItemId, ItemStatus, Json, JsonObject, OpaqueContent, Projected, ThreadItem,
    ToolOutput, ToolResult, UserInput, UserMessage,
};

type Result<T> = std::result::Result<T, InvalidJson>;

/// The items that a message begins and the results that it delivers: at least one of either.
pub(crate) fn project(format: Format, json: &str) -> Result<Vec<Projected>> {
    let message = || Object::parse(json);
    match format {
        Format::Items => {
            let item = ThreadItem::try_from(json.parse::<Json>()?)?;
            Ok(vec![begin(Some(item.id().clone()), item.body().clone())])
        }
        Format::OpenaiResponses => Ok(vec![responses::project(&message()?, json)?]),
        Format::OpenaiChat => chat::project(&message()?),
        Format::Anthropic => anthropic::project(&message()?),
    }
}

/// The same as version 0.1.0 had it: a built-in tool's call or output is a `custom` item, and
/// thinking among a Chat message's parts is no item of its own.
pub(crate) fn project_as_released(format: Format, json: &str) -> Result<Vec<Projected>> {
    let message = Object::parse(json)?;
    match format {
        Format::OpenaiResponses if is_built_in(json) => {
            Ok(vec![foreign("openai", &message.text("type"), &message)])
        }
        Format::OpenaiChat if message.text("role") == "assistant" => chat::assistant(&message, &[]),
        _ => project(format, json),
    }
}

/// Whether an item of the Responses API is a call to a built-in tool, or the output of one.
pub(crate) fn is_built_in(json: &str) -> bool {
    let item = Object::parse(json).unwrap_or_default();
    CallKind::of_call(&item)
        .or_else(|| CallKind::of_output(&item))
        .is_some_and(CallKind::is_built_in)
}

/// The text that stands in an item for a part that holds a file.
pub(super) fn file_placeholder(part: &Object) -> String {
    let name = match part.text("type").as_ref() {
        "file" => part.get::<Object>("file").unwrap_or_default().text("filename"),
        "document" => part.text("title"),
        _ => part.text("filename"),
    };
    bracketed(&part.text("type"), &name)
}

fn begin(id: Option<ItemId>, body: impl Into<ItemBody>) -> Projected {
    Projected::Item { id, body: Box::new(body.into()) }
}

fn agent_message(text: impl Into<String>) -> Projected {
    begin(None, AgentMessage::from_text(text))
}

fn call(id: ItemId, namespace: Option<String>, tool: String, arguments: Json) -> Projected {
    let status = ItemStatus::InProgress;
    begin(Some(id), DynamicToolCall { namespace, tool, arguments, status, ..Default::default() })
}

fn call_id(object: &Object, name: &str) -> Result<ItemId> {
    Ok(ItemId::adopt(&object.required::<String>(name)?))
}

/// Arguments that came as a string. A model may write invalid JSON, which is kept as a string.
fn arguments(text: &str) -> Json {
    if text.trim().is_empty() {
        return Json::of(&JsonObject::new());
    }
    tidy_json(text).unwrap_or_else(|_| Json::of(text))
}

fn opaque(format: Format, data: Json) -> Option<OpaqueContent> {
    Some(OpaqueContent { format, model: None, data })
}

/// A message or block of a type that has no item of its own.
fn foreign(api: &str, r#type: &str, object: &Object) -> Projected {
    let kind = format!("{api}/{type}");
    begin(None, Custom { kind, data: Json::of(object), in_context: None })
}

fn unknown_role(message: &Object, role: &str, expected: &str) -> InvalidJson {
    let role: String = role.chars().take(64).collect();
    message.invalid("role", format_args!("unknown role `{role}`, expected {expected}"))
}

/// How one API's content parts are read.
type ReadPart = fn(&Object) -> Result<UserInput>;

fn inputs(content: Content, read: ReadPart) -> Result<Vec<UserInput>> {
    match content {
        Content::Text(text) => Ok(vec![UserInput::text(text)]),
        Content::Parts(parts) => parts.iter().map(read).collect(),
    }
}

fn user_message(content: Vec<UserInput>) -> UserMessage {
    UserMessage { content, client_id: None }
}

/// A system or developer message. The role is kept as the fragments' origin.
fn instructions(role: &str, content: &[UserInput]) -> HookPrompt {
    let fragment = |text: &str| HookPromptFragment { text: text.into(), hook_run_id: role.into() };
    HookPrompt { fragments: content.iter().filter_map(UserInput::as_text).map(fragment).collect() }
}

fn joined_text(content: &[UserInput]) -> String {
    content.iter().filter_map(UserInput::as_text).collect()
}

fn result(call_id: ItemId, content: Vec<UserInput>, status: ItemStatus) -> Projected {
    let output = |input| match input {
        UserInput::Text { text, .. } => ToolOutput::text(text),
        UserInput::Image { url: Some(image_url), .. } => ToolOutput::InputImage { image_url },
        UserInput::Audio { url: Some(audio_url), .. } => ToolOutput::InputAudio { audio_url },
        _ => ToolOutput::text("[file]"),
    };
    let content = content.into_iter().map(output).collect();
    Projected::Result(ToolResult { call_id, content, status })
}

/// How a result says that its call has ended.
fn ending(has_failed: bool) -> ItemStatus {
    if has_failed { ItemStatus::Failed } else { ItemStatus::Completed }
}

/// Stands for a part that items cannot hold. The message itself keeps it.
fn placeholder(r#type: &str, name: &str) -> UserInput {
    UserInput::text(bracketed(r#type, name))
}

fn bracketed(r#type: &str, name: &str) -> String {
    if name.is_empty() { format!("[{type}]") } else { format!("[{type}: {name}]") }
}

/// OpenAI's `input_audio` part, which both of its APIs share.
fn audio(part: &Object) -> Result<UserInput> {
    let (url, file_id) = (part.get("audio_url"), part.get("file_id"));
    if url.is_some() || file_id.is_some() {
        return Ok(UserInput::Audio { url, file_id });
    }
    let audio = part.object("input_audio")?;
    let url = format!("data:audio/{};base64,{}", audio.text("format"), audio.text("data"));
    Ok(UserInput::Audio { url: Some(url), file_id: None })
}

/// What a member says, whether it is a string or a list of text parts.
pub(super) fn texts_in(object: &Object, name: &str, separator: &str) -> String {
    let texts: Vec<_> = object.parts(name).iter().map(|part| part.text("text")).collect();
    texts.join(separator) + object.text(name).as_ref()
}
