//! The context as typed items.

use serde_json::json;

use super::{
    neutral::NO_RESULT,
    outcomes::{Outcomes, is_pending},
};
use crate::model::{ItemBody, ItemStatus, Json, ThreadItem, ToolOutput, ToolResult, View};

pub(super) fn render<'a>(view: &'a View, outcomes: &Outcomes<'a>) -> Vec<Json> {
    let shown = |item: &&ThreadItem| match item.body() {
        ItemBody::Custom(custom) => custom.in_context == Some(true),
        _ => true,
    };
    let json = |item: &ThreadItem| {
        let failed = is_pending(item).then(|| failed(item)).flatten();
        failed.as_ref().unwrap_or(item).json().clone()
    };
    outcomes.items(view).filter(shown).map(json).collect()
}

fn failed(call: &ThreadItem) -> Option<ThreadItem> {
    match call.body() {
        ItemBody::CommandExecution(_) | ItemBody::DynamicToolCall(_) => {
            let content = vec![ToolOutput::text(NO_RESULT)];
            call.with_result(&ToolResult { call_id: call.id().clone(), content, is_error: true })
        }
        ItemBody::McpToolCall(_) => {
            call.patched(&json!({"status": ItemStatus::Failed, "error": {"message": NO_RESULT}}))
        }
        _ => call.patched(&json!({"status": ItemStatus::Failed})),
    }
    .ok()
}
