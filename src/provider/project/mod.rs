//! A provider's message, read as typed items.
//!
//! Messages are stored as sent and projected on each read, so the count and order of a message's
//! projection belong to the disk format. They depend on its structure and on which strings are
//! empty, never on what a string says, which lets redaction rewrite strings.

mod anthropic;
mod chat;
mod responses;

use super::object::{Content, Object, tidy_json};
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

fn result(call_id: ItemId, content: Vec<UserInput>, is_error: bool) -> Projected {
    let output = |input| match input {
        UserInput::Text { text, .. } => ToolOutput::text(text),
        UserInput::Image { url: Some(image_url), .. } => ToolOutput::InputImage { image_url },
        UserInput::Audio { url: Some(audio_url), .. } => ToolOutput::InputAudio { audio_url },
        _ => ToolOutput::text("[file]"),
    };
    let content = content.into_iter().map(output).collect();
    Projected::Result(ToolResult { call_id, content, is_error })
}

/// Stands for a part that items cannot hold. The message itself keeps it.
fn placeholder(r#type: &str, name: &str) -> UserInput {
    UserInput::text(if name.is_empty() { format!("[{type}]") } else { format!("[{type}: {name}]") })
}

/// OpenAI's `input_audio` part, which both of its APIs share.
fn audio(part: &Object) -> Result<UserInput> {
    let audio = part.object("input_audio")?;
    let url = format!("data:audio/{};base64,{}", audio.text("format"), audio.text("data"));
    Ok(UserInput::Audio { url: Some(url), file_id: None })
}
