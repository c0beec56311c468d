//! Requests and streams of the Responses API.

use super::{
    Channel, Delta, ModelError, Reply, Request, Tool,
    stream::{Decoder, OnDelta, cut_short},
};
use crate::{
    model::{Format, Json},
    provider::{object::Object, usage},
};

/// The API refuses a lower limit.
const MIN_OUTPUT_TOKENS: u64 = 16;

pub(super) fn body(
    Request { model, instructions, items, options, .. }: Request,
) -> Object<'static> {
    let tool = |tool: &Tool| {
        Object::of_type("function")
            .with("name", &tool.name)
            .with("description", &tool.description)
            .with("parameters", &tool.parameters)
            .with("strict", &false)
    };
    let tools: Vec<_> = options.tools.iter().map(tool).collect();
    let reasoning = Object::default()
        .with_some("effort", options.effort)
        .with_some("summary", options.summary.filter(|summary| *summary != "none"));
    let text = options.output_schema.map(|schema| {
        let format = Object::of_type("json_schema").with("name", "output").with("strict", &true);
        Object::default().with("format", &format.with("schema", schema))
    });
    Object::default()
        .with("model", model)
        .with_some("instructions", instructions)
        .with_list("input", items)
        .with_some("tools", (!tools.is_empty()).then_some(tools))
        .with_some("reasoning", reasoning.non_empty())
        .with_some("text", text)
        .with_some("service_tier", options.service_tier)
        .with_some("max_output_tokens", options.max_output_tokens.map(|n| n.max(MIN_OUTPUT_TOKENS)))
        .with("store", &false)
        .with("include", &["reasoning.encrypted_content"])
        .with("stream", &true)
}

/// The items that are done. Their encrypted reasoning is whole only then.
#[derive(Default)]
pub(super) struct Output {
    items: Vec<Json>,
    messages: usize,
    reasonings: usize,
}

impl Decoder for Output {
    fn event(
        &mut self,
        r#type: &str,
        data: &Object,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        let index = |name| data.get(name).unwrap_or(0);
        let mut delta =
            |channel, item| on_delta(Delta { channel, item, text: &data.text("delta") });
        match r#type.strip_prefix("response.").unwrap_or_default() {
            "output_text.delta" | "refusal.delta" => delta(Channel::Text, self.messages),
            "reasoning_summary_text.delta" => {
                delta(Channel::Summary(index("summary_index")), self.reasonings);
            }
            "reasoning_text.delta" => {
                delta(Channel::Thinking(index("content_index")), self.reasonings)
            }
            "output_item.done" => {
                let kind = data.object("item")?.text("type");
                self.messages += usize::from(kind == "message");
                self.reasonings += usize::from(kind == "reasoning");
                self.items.push(data.required("item")?);
            }
            "completed" => return Ok(Some(self.reply(&data.get("response").unwrap_or_default()))),
            "incomplete" => return Ok(Some(self.incomplete(&data.object("response")?))),
            "failed" => {
                let error = data.object("response")?.raw("error");
                return Err(ModelError::reported(None, error.unwrap_or("the response failed")));
            }
            _ => {}
        }
        Ok(None)
    }
}

impl Output {
    fn reply(&mut self, response: &Object) -> Reply {
        // Some servers give the items only at the end.
        let listed: Vec<Json> = response.get("output").unwrap_or_default();
        let done = std::mem::take(&mut self.items);
        let report = response.get::<Json>("usage");
        Reply {
            messages: if listed.len() > done.len() { listed } else { done },
            usage: report.and_then(|report| usage(Format::OpenaiResponses, &report).ok()),
            cut_short: None,
        }
    }

    fn incomplete(&mut self, response: &Object) -> Reply {
        let details: Object = response.get("incomplete_details").unwrap_or_default();
        let mut reply = self.reply(response);
        let is_call = |item: Object| item.raw("call_id").is_some();
        reply.messages.retain(|item| !Object::parse(item.as_str()).is_ok_and(is_call));
        Reply { cut_short: Some(cut_short(&details.text("reason"))), ..reply }
    }
}
