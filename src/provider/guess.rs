//! Telling a provider's message that was sent as a typed item.

use super::object::Object;
use crate::model::{Format, Json};

/// The format that `json` seems to be in, if that is a provider's.
pub(crate) fn guess_format(json: &Json) -> Option<Format> {
    let message = Object::parse(json.as_str()).ok()?;
    let has = |name| message.raw(name).is_some();
    let is_anthropic = |block: &Object| {
        let r#type = block.text("type");
        matches!(&*r#type, "tool_use" | "tool_result" | "thinking" | "redacted_thinking")
            || block.raw("source").is_some()
    };
    let is_responses =
        |part: &Object| matches!(&*part.text("type"), "input_text" | "output_text" | "input_image");
    let parts = message.parts("content");
    Some(match message.text("type").as_ref() {
        "tool_use" | "tool_result" => Format::Anthropic,
        "" | "message" if !has("role") => return None,
        "" | "message" if has("stop_reason") || parts.iter().any(is_anthropic) => Format::Anthropic,
        "" if !parts.iter().any(is_responses) => Format::OpenaiChat,
        "" | "message" | "item_reference" => Format::OpenaiResponses,
        "reasoning" | "compaction" if has("encrypted_content") => Format::OpenaiResponses,
        other if has("call_id") || other.ends_with("_call") => Format::OpenaiResponses,
        _ => return None,
    })
}
