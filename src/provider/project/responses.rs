//! Items of the Responses API. Each is one typed item, or one result.

use super::*;
use crate::model::{Reasoning, WebSearch};

pub(super) fn project(item: &Object, json: &str) -> Result<Projected> {
    let id = item.optional::<String>("id")?.filter(|id| !id.is_empty());
    let id = id.as_deref().map(ItemId::adopt);
    let r#type: Option<String> = item.optional("type")?;
    Ok(match r#type.as_deref().unwrap_or("message") {
        "message" => begin(id, message(item)?),
        "reasoning" => begin(id, reasoning(item, json)?),
        "function_call" => tool_call(item, arguments(&item.required::<String>("arguments")?))?,
        "custom_tool_call" => tool_call(item, Json::of(&item.required::<String>("input")?))?,
        "function_call_output" | "custom_tool_call_output" => {
            let call_id = call_id(item, "call_id")?;
            result(call_id, inputs(item.required_content("output")?, part)?, false)
        }
        "web_search_call" => {
            let action: Object = item.get("action").unwrap_or_default();
            begin(id, WebSearch { query: action.text("query").into(), ..Default::default() })
        }
        other => foreign("openai", other, item),
    })
}

fn message(item: &Object) -> Result<ItemBody> {
    let role: String = item.required("role")?;
    let content = inputs(item.required_content("content")?, part)?;
    Ok(match role.as_str() {
        "user" => user_message(content).into(),
        "assistant" => {
            AgentMessage { text: joined_text(&content), phase: item.get("phase") }.into()
        }
        "system" | "developer" => instructions(&role, &content).into(),
        _ => return Err(unknown_role(item, &role, "user, assistant, system or developer")),
    })
}

fn reasoning(item: &Object, json: &str) -> Result<Reasoning> {
    let texts = |name| -> Result<Vec<String>> {
        Ok(item.list(name)?.iter().map(|part| part.text("text").into()).collect())
    };
    Ok(Reasoning {
        summary: texts("summary")?,
        content: texts("content")?,
        opaque: opaque(Format::OpenaiResponses, json.parse()?),
    })
}

fn tool_call(item: &Object, arguments: Json) -> Result<Projected> {
    let id = call_id(item, "call_id")?;
    Ok(call(id, item.optional("namespace")?, item.required("name")?, arguments))
}

fn part(part: &Object) -> Result<UserInput> {
    Ok(match part.required::<String>("type")?.as_str() {
        "input_text" | "output_text" => UserInput::text(part.required::<String>("text")?),
        "refusal" => UserInput::text(part.required::<String>("refusal")?),
        "input_image" => UserInput::Image {
            url: part.optional("image_url")?,
            file_id: part.optional("file_id")?,
            detail: part.optional("detail")?,
        },
        "input_audio" => audio(part)?,
        other => placeholder(other, &part.text("filename")),
    })
}
