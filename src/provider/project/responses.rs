//! Items of the Responses API. Each is one typed item, or one result.

use super::*;
use crate::model::{FunctionCallOutput, Reasoning, WebSearch};

pub(super) fn project(item: &Object, json: &str) -> Result<Projected> {
    let id = item.optional::<String>("id")?.filter(|id| !id.is_empty());
    let id = id.as_deref().map(ItemId::adopt);
    let r#type: Option<String> = item.optional("type")?;
    if let Some(kind) = CallKind::of_call(item) {
        return tool_call(kind, item);
    }
    if let Some(kind) = CallKind::of_output(item) {
        return tool_output(kind, item);
    }
    let is_reference = id.is_some() && item.raw("role").is_none() && item.raw("content").is_none();
    Ok(match r#type.as_deref().unwrap_or(if is_reference { "item_reference" } else { "message" }) {
        "message" => begin(id, message(item)?),
        "reasoning" => begin(id, reasoning(item, json)?),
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

fn tool_call(kind: CallKind, item: &Object) -> Result<Projected> {
    let (id, member) = (call_id(item, "call_id")?, kind.input_member());
    let input = match kind {
        CallKind::Function => arguments(&item.required::<String>(member)?),
        CallKind::Custom => Json::of(&item.required::<String>(member)?),
        _ => {
            let batch =
                || Json::of(&Object::default().with_some("actions", item.get::<Json>("actions")));
            return Ok(call(
                id,
                None,
                kind.tool().to_owned(),
                item.get(member).unwrap_or_else(batch),
            ));
        }
    };
    Ok(call(id, item.optional("namespace")?, item.required("name")?, input))
}

fn tool_output(kind: CallKind, item: &Object) -> Result<Projected> {
    let mut has_failed = item.text("status") == "failed";
    let content = match kind {
        CallKind::Function if item.raw("call_id").is_none() => return unprompted_output(item),
        CallKind::Function | CallKind::Custom => inputs(item.required_content("output")?, part)?,
        CallKind::Shell => {
            let runs = item.parts("output");
            has_failed |= runs.iter().any(|run| shell_failure(run).is_some());
            let said = |run: &Object| {
                [
                    run.text("stdout").into(),
                    run.text("stderr").into(),
                    shell_failure(run).unwrap_or_default(),
                ]
            };
            let texts = runs.iter().flat_map(said).chain([item.text("output").into_owned()]);
            texts.filter(|text| !text.is_empty()).map(UserInput::text).collect()
        }
        CallKind::LocalShell | CallKind::ApplyPatch => vec![UserInput::text(item.text("output"))],
        CallKind::Computer => {
            let screenshot: Object = item.get("output").unwrap_or_default();
            let uploaded = || placeholder("screenshot", &screenshot.text("file_id"));
            vec![screenshot.get::<String>("image_url").map_or_else(uploaded, UserInput::image)]
        }
        CallKind::ToolSearch => vec![UserInput::text(item.raw("tools").unwrap_or("[]"))],
    };
    Ok(result(call_id(item, kind.link_in(item))?, content, ending(has_failed)))
}

/// How one of a shell call's commands went wrong, if it did.
fn shell_failure(run: &Object) -> Option<String> {
    let outcome: Object = run.get("outcome")?;
    if outcome.text("type") == "timeout" {
        return Some("The command timed out.".to_owned());
    }
    outcome
        .get::<i64>("exit_code")
        .filter(|code| *code != 0)
        .map(|code| format!("Exit code {code}"))
}

/// An output that names no call, which the API takes as it is.
fn unprompted_output(item: &Object) -> Result<Projected> {
    item.required_content("output")?;
    let name = item.optional("name")?.unwrap_or_default();
    let (namespace, output) = (item.optional("namespace")?, item.required("output")?);
    Ok(begin(None, FunctionCallOutput { name, namespace, output }))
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
        _ => UserInput::text(file_placeholder(part)),
    })
}
