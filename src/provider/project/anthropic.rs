//! Messages of Anthropic's Messages API.

use super::*;
use crate::model::Reasoning;

pub(super) fn project(message: &Object) -> Result<Vec<Projected>> {
    let role: String = message.required("role")?;
    match (role.as_str(), message.required_content("content")?) {
        ("user", Content::Parts(blocks)) => user(&blocks),
        ("user", text) => Ok(vec![begin(None, user_message(inputs(text, part)?))]),
        ("assistant", Content::Parts(blocks)) => assistant(&blocks),
        ("assistant", Content::Text(text)) => Ok(vec![agent_message(text)]),
        ("system", content) => Ok(vec![begin(None, instructions(&role, &inputs(content, part)?))]),
        _ => Err(unknown_role(message, &role, "user or assistant")),
    }
}

/// The results in order, then one message of whatever else the user said.
fn user(blocks: &[Object]) -> Result<Vec<Projected>> {
    let mut projected = Vec::new();
    let mut said = Vec::new();
    for block in blocks {
        match block.text("type").as_ref() {
            "tool_result" => projected.push(tool_result(block)?),
            "tool_use" | "thinking" | "redacted_thinking" => return Err(misplaced(block, "user")),
            _ => said.push(part(block)?),
        }
    }
    if !said.is_empty() || projected.is_empty() {
        projected.push(begin(None, user_message(said)));
    }
    Ok(projected)
}

fn assistant(blocks: &[Object]) -> Result<Vec<Projected>> {
    let mut projected = Vec::new();
    // Citations split one answer into many text blocks.
    for run in blocks.chunk_by(|a, b| a.text("type") == "text" && b.text("type") == "text") {
        let [block, ..] = run else { continue };
        match block.required::<String>("type")?.as_str() {
            "text" => {
                let texts = run.iter().map(|block| block.required::<String>("text"));
                let text = texts.collect::<Result<String>>()?;
                projected.extend((!text.is_empty()).then(|| agent_message(text)));
            }
            "thinking" => projected.push(thinking(block, vec![block.required("thinking")?])),
            "redacted_thinking" => projected.push(thinking(block, Vec::new())),
            "tool_use" => projected.push(tool_use(block)?),
            "tool_result" => return Err(misplaced(block, "assistant")),
            other => projected.push(foreign("anthropic", other, block)),
        }
    }
    if projected.is_empty() {
        projected.push(agent_message(""));
    }
    Ok(projected)
}

fn misplaced(block: &Object, role: &str) -> InvalidJson {
    let r#type = block.text("type");
    block.invalid("type", format_args!("a `{type}` block cannot be in a message of role `{role}`"))
}

fn thinking(block: &Object, content: Vec<String>) -> Projected {
    let opaque = opaque(Format::Anthropic, Json::of(block));
    begin(None, Reasoning { summary: Vec::new(), content, opaque })
}

fn tool_use(block: &Object) -> Result<Projected> {
    let (id, name) = (call_id(block, "id")?, block.required("name")?);
    let input: Json = block.required("input")?;
    if !input.as_str().starts_with('{') {
        return Err(block.invalid("input", "expected an object"));
    }
    Ok(call(id, None, name, input))
}

fn tool_result(block: &Object) -> Result<Projected> {
    let id = call_id(block, "tool_use_id")?;
    let content = block.content("content")?.map(|content| inputs(content, part)).transpose()?;
    let status = match (block.optional("is_error")?, block.text("status").as_ref()) {
        (Some(true), _) | (_, "failed") => ItemStatus::Failed,
        (_, "running") => ItemStatus::InProgress,
        _ => ItemStatus::Completed,
    };
    Ok(result(id, content.unwrap_or_default(), status))
}

fn part(block: &Object) -> Result<UserInput> {
    Ok(match block.required::<String>("type")?.as_str() {
        "text" => UserInput::text(block.required::<String>("text")?),
        "image" => image(&block.object("source")?)?,
        "search_result" => {
            let (title, source) = (block.text("title"), block.text("source"));
            UserInput::text(format!("{title} ({source})\n{}", texts_in(block, "content", "\n")))
        }
        other => {
            let source: Object = block.get("source").unwrap_or_default();
            match source.text("type").as_ref() {
                "text" => UserInput::text(source.text("data")),
                "content" => UserInput::text(texts_in(&source, "content", "\n")),
                _ => placeholder(other, &block.text("title")),
            }
        }
    })
}

fn image(source: &Object) -> Result<UserInput> {
    Ok(match source.required::<String>("type")?.as_str() {
        "base64" => {
            let media_type: String = source.required("media_type")?;
            let data: String = source.required("data")?;
            UserInput::image(format!("data:{media_type};base64,{data}"))
        }
        "url" => UserInput::image(source.required::<String>("url")?),
        _ => placeholder("image", &source.text("file_id")),
    })
}
