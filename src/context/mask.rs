//! Tool calls with less in them. What is left out is named by its item's id.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    Content, notes,
    text::{excerpt, prefix, suffix},
};
use crate::model::{
    CollabAgentToolCall, CommandExecution, DynamicToolCall, FileChange, FileUpdateChange,
    FunctionCallOutput, ImageGeneration, ItemBody, Json, McpToolCall, McpToolCallResult, Part,
    Step, ThreadItem, ToolOutput, WebSearch,
};

/// A text up to this long is no larger than the note that would replace it.
const SHORT_BYTES: usize = 160;

/// The step with its tools' output masked.
pub(super) fn without_output(step: &Arc<Step>) -> Arc<Step> {
    let masked = step.without_output.get_or_init(|| altered(step, mask_output));
    Arc::clone(masked.as_ref().unwrap_or(step))
}

/// The step with its tools' output and long arguments masked. Paths and commands stay.
pub(super) fn without_calls(step: &Arc<Step>) -> Arc<Step> {
    let step = without_output(step);
    let masked = step.without_calls.get_or_init(|| altered(&step, mask_call));
    Arc::clone(masked.as_ref().unwrap_or(&step))
}

/// The step with each tool's output cut to about `bytes`, of which it keeps the start and the end.
pub(super) fn clipped(step: &Arc<Step>, bytes: usize) -> Arc<Step> {
    altered(step, |item| clip(item, bytes)).unwrap_or_else(|| Arc::clone(step))
}

/// The step with the outputs that the model was shown, where its items hold longer ones.
pub(super) fn as_shown(step: &Arc<Step>) -> Arc<Step> {
    let shown = |item: &ThreadItem| with_output(item.body(), item.output_preview()?);
    altered(step, shown).unwrap_or_else(|| Arc::clone(step))
}

/// The step with `change` made to its items, unless it changes none.
pub(super) fn altered(
    step: &Step,
    change: impl Fn(&ThreadItem) -> Option<ItemBody>,
) -> Option<Arc<Step>> {
    let bodies: Vec<_> = step.parts.iter().map(|part| change(part.item())).collect();
    if bodies.iter().all(Option::is_none) {
        return None;
    }
    let parts = step.parts.iter().zip(bodies).map(|(part, body)| {
        let Some(body) = body else { return part.clone() };
        let item = ThreadItem::new(part.item().id().clone(), body);
        match *part {
            Part::Begin(_) => Part::Begin(item),
            Part::Finish { begun, .. } => Part::Finish { begun, item },
        }
    });
    Some(Arc::new(step.masked(parts.collect())))
}

fn mask_output(item: &ThreadItem) -> Option<ItemBody> {
    let content = Content::of(item);
    let bytes: usize = content.output.iter().map(|text| text.len()).sum();
    // A rejection or an answer holds the user's own words.
    if (bytes <= SHORT_BYTES && content.output_media == 0) || !notes::replies(item).is_empty() {
        return None;
    }
    with_output(item.body(), format!("[output masked; see item {}]", item.id().short()))
}

fn clip(item: &ThreadItem, bytes: usize) -> Option<ItemBody> {
    let content = Content::of(item);
    let output = item.output_preview().unwrap_or_else(|| content.output.join("\n"));
    if output.len() <= bytes.saturating_add(SHORT_BYTES) {
        return match content.output_media {
            0 => None,
            _ => with_output(
                item.body(),
                format!("{output}\n[media masked; see item {}]", item.id().short()),
            ),
        };
    }
    let (start, end) = (prefix(&output, bytes / 2), suffix(&output, bytes / 2));
    let (gone, id) = (output.len() - start.len() - end.len(), item.id().short());
    with_output(item.body(), format!("{start}\n[{gone} bytes clipped; see item {id}]\n{end}"))
}

/// The call with `text` as its whole output.
fn with_output(body: &ItemBody, text: String) -> Option<ItemBody> {
    Some(match body {
        ItemBody::CommandExecution(run) => {
            CommandExecution { aggregated_output: Some(text), ..run.clone() }.into()
        }
        ItemBody::DynamicToolCall(call) => {
            DynamicToolCall { content_items: Some(vec![ToolOutput::text(text)]), ..call.clone() }
                .into()
        }
        ItemBody::McpToolCall(call) => {
            let mut call = call.clone();
            if let Some(error) = &mut call.error {
                (error.message, call.result) = (text, None);
            } else {
                let content = vec![Json::of(&json!({"type": "text", "text": text}))];
                call.result = Some(McpToolCallResult { content, structured_content: None });
            }
            call.into()
        }
        ItemBody::FunctionCallOutput(output) => {
            FunctionCallOutput { output: Json::of(&text), ..output.clone() }.into()
        }
        ItemBody::WebSearch(search) => {
            WebSearch { results: Some(vec![Json::of(&text)]), ..search.clone() }.into()
        }
        ItemBody::ImageGeneration(image) => {
            ImageGeneration { result: None, ..image.clone() }.into()
        }
        _ => return None,
    })
}

fn mask_call(item: &ThreadItem) -> Option<ItemBody> {
    let note = || format!("[masked; see item {}]", item.id().short());
    let shorten = |text: &str| {
        (text.len() > 2 * SHORT_BYTES)
            .then(|| format!("{} {}", excerpt(text, SHORT_BYTES / 2), note()))
    };
    Some(match item.body() {
        ItemBody::CommandExecution(run) => {
            let command = shorten(&run.command)?;
            CommandExecution { command, command_actions: Vec::new(), ..run.clone() }.into()
        }
        ItemBody::FileChange(edit) if edit.changes.iter().any(|c| c.diff.len() > SHORT_BYTES) => {
            let changes = edit.changes.iter().enumerate().map(|(at, change)| FileUpdateChange {
                path: change.path.clone(),
                kind: change.kind.clone(),
                diff: if at == 0 { note() } else { String::new() },
            });
            FileChange { changes: changes.collect(), status: edit.status }.into()
        }
        ItemBody::DynamicToolCall(call) => {
            DynamicToolCall { arguments: mask_arguments(&call.arguments, note)?, ..call.clone() }
                .into()
        }
        ItemBody::McpToolCall(call) => {
            McpToolCall { arguments: mask_arguments(&call.arguments, note)?, ..call.clone() }.into()
        }
        ItemBody::CollabAgentToolCall(call) => {
            let prompt = Some(shorten(call.prompt.as_deref()?)?);
            CollabAgentToolCall { prompt, ..call.clone() }.into()
        }
        _ => return None,
    })
}

/// The short arguments, and a note in place of the others.
fn mask_arguments(arguments: &Json, note: impl Fn() -> String) -> Option<Json> {
    if arguments.as_str().len() <= 2 * SHORT_BYTES {
        return None;
    }
    let mut members: serde_json::Map<String, Value> = arguments.parse().unwrap_or_default();
    members.retain(|_, value| value.to_string().len() <= SHORT_BYTES);
    members.insert("masked".into(), note().into());
    Some(Json::of(&members)).filter(|masked| masked.as_str().len() < arguments.as_str().len())
}
