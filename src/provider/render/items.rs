//! The context as typed items.

use serde_json::json;

use super::{
    Ledger,
    neutral::NO_RESULT,
    outcomes::{Outcomes, is_pending},
};
use crate::model::{ItemBody, ItemStatus, Json, ThreadItem, ToolResult, View};

pub(super) fn render<'a>(
    view: &'a View,
    outcomes: &Outcomes<'a>,
    ledger: &mut Ledger,
) -> Vec<Json> {
    let shown = |item: &&ThreadItem| match item.body() {
        ItemBody::Custom(custom) => custom.in_context == Some(true),
        _ => true,
    };
    let json = |item: &ThreadItem| {
        let failed = is_pending(item).then(|| failed(item)).flatten();
        failed.as_ref().unwrap_or(item).json().clone()
    };
    let mut items = Vec::new();
    for step in &view.steps {
        items.extend(outcomes.items(step).filter(shown).map(json));
        ledger.note_pending(step, outcomes);
        ledger.mark(step.depth);
    }
    items
}

fn failed(call: &ThreadItem) -> Option<ThreadItem> {
    match call.body() {
        ItemBody::CommandExecution(_) | ItemBody::DynamicToolCall(_) => {
            call.with_result(&ToolResult::failure(call.id().clone(), NO_RESULT))
        }
        ItemBody::McpToolCall(_) => {
            call.patched(&json!({"status": ItemStatus::Failed, "error": {"message": NO_RESULT}}))
        }
        _ => call.patched(&json!({"status": ItemStatus::Failed})),
    }
    .ok()
}
