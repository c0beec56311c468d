//! Messages of the Chat Completions API.

use super::*;
use crate::model::Reasoning;

pub(super) fn project(message: &Object) -> Result<Vec<Projected>> {
    let role: String = message.required("role")?;
    let content = || inputs(message.required_content("content")?, part);
    Ok(vec![match role.as_str() {
        "assistant" => {
            let mut thoughts = message.parts("content");
            thoughts.retain(|part| part.text("type") == "thinking");
            return assistant(message, &thoughts);
        }
        "user" => begin(None, user_message(content()?)),
        "system" | "developer" => begin(None, instructions(&role, &content()?)),
        "tool" => result(call_id(message, "tool_call_id")?, content()?, ItemStatus::Completed),
        "function" => foreign("openai", &role, message),
        _ => {
            return Err(unknown_role(message, &role, "user, assistant, tool, system or developer"));
        }
    }])
}

/// `thoughts` are those of the message's parts that are read as reasoning, as Mistral writes it.
pub(super) fn assistant(message: &Object, thoughts: &[Object]) -> Result<Vec<Projected>> {
    let mut projected = Vec::new();
    // Compatible servers put the model's thinking under one of these names.
    let thinking = ["reasoning_content", "reasoning"].map(|name| message.text(name));
    if let Some(text) = thinking.into_iter().find(|text| !text.is_empty()) {
        let reasoning = Reasoning { content: vec![text.into()], ..Default::default() };
        projected.push(begin(None, reasoning));
    }
    let mut content = message.content("content")?;
    if let (Some(Content::Parts(parts)), [_, ..]) = (&mut content, thoughts) {
        parts.retain(|part| part.text("type") != "thinking");
        let content = thoughts.iter().map(|part| texts_in(part, "thinking", "")).collect();
        projected.push(begin(None, Reasoning { content, ..Default::default() }));
    }
    let content = content.map(|content| inputs(content, part)).transpose()?;
    let text = joined_text(&content.unwrap_or_default()) + message.text("refusal").as_ref();
    let calls = message.list("tool_calls")?;
    if !text.is_empty() || (calls.is_empty() && projected.is_empty()) {
        projected.push(agent_message(text));
    }
    for entry in &calls {
        projected.push(tool_call(entry)?);
    }
    Ok(projected)
}

fn tool_call(entry: &Object) -> Result<Projected> {
    let id = call_id(entry, "id")?;
    if entry.text("type") == "custom" {
        let custom = entry.object("custom")?;
        let input = Json::of(&custom.required::<String>("input")?);
        return Ok(call(id, None, custom.required("name")?, input));
    }
    let function = entry.object("function")?;
    let arguments = arguments(&function.required::<String>("arguments")?);
    Ok(call(id, None, function.required("name")?, arguments))
}

fn part(part: &Object) -> Result<UserInput> {
    Ok(match part.required::<String>("type")?.as_str() {
        "text" => UserInput::text(part.required::<String>("text")?),
        "refusal" => UserInput::text(part.required::<String>("refusal")?),
        "image_url" => {
            let image = part.object("image_url")?;
            let (url, detail) = (Some(image.required("url")?), image.optional("detail")?);
            UserInput::Image { url, file_id: None, detail }
        }
        "input_audio" => audio(part)?,
        _ => UserInput::text(file_placeholder(part)),
    })
}
