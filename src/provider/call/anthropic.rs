//! Requests and streams of Anthropic's Messages API.

use std::collections::BTreeMap;

use super::{
    Cause, Channel, Delta, ModelError, Reply, Request, Tool,
    stream::{Decoder, OnDelta, cut_short},
};
use crate::{
    model::{Format, InvalidJson, Json, JsonObject},
    provider::{
        object::{Object, tidy_json},
        usage,
    },
};

/// The API needs a limit. Thinking counts towards it.
const OUTPUT_TOKENS: u64 = 16_384;

pub(super) fn body(
    Request { model, instructions, mut items, options, thinks_adaptively, .. }: Request,
) -> Object<'static> {
    // Most models refuse a request that does not end with the user.
    let last = items.last().and_then(|message| Object::parse(message.as_str()).ok());
    if last.is_none_or(|message| message.text("role") != "user") {
        items.push(Json::of(&Object::default().with("role", "user").with("content", "Continue.")));
    }
    let tool = |tool: &Tool| {
        Object::default()
            .with("name", &tool.name)
            .with("description", &tool.description)
            .with("input_schema", &tool.parameters)
    };
    let tools: Vec<_> = options.tools.iter().map(tool).collect();
    let adaptive = || Object::of_type("adaptive").with("display", "summarized");
    let (effort, thinking) = match options.effort {
        None => (None, None),
        Some("none") => (None, Some(Object::of_type("disabled"))),
        Some("minimal") => (Some("low"), thinks_adaptively.then(adaptive)),
        effort => (effort, thinks_adaptively.then(adaptive)),
    };
    let format = options.output_schema.map(|it| Object::of_type("json_schema").with("schema", it));
    let output = Object::default().with_some("effort", effort).with_some("format", format);
    Object::default()
        .with("model", model)
        .with("max_tokens", &options.max_output_tokens.unwrap_or(OUTPUT_TOKENS).max(1))
        .with_some("system", instructions)
        .with_list("messages", items)
        .with_some("tools", (!tools.is_empty()).then_some(tools))
        .with_some("thinking", thinking)
        .with_some("output_config", output.non_empty())
        .with("cache_control", &Object::of_type("ephemeral"))
        .with("stream", &true)
}

/// The assistant's message so far.
#[derive(Default)]
pub(super) struct Message {
    blocks: BTreeMap<u64, Block>,
    usage: JsonObject,
    stop_reason: String,
    /// How many agent messages and reasoning items the blocks so far amount to.
    texts: usize,
    thoughts: usize,
    /// Whether the last block is part of a run of text that has been counted.
    in_text: bool,
}

#[derive(Default)]
struct Block {
    start: Json,
    /// Its text, its thinking or its input's JSON.
    body: String,
    signature: String,
    citations: Vec<Json>,
}

impl Decoder for Message {
    fn event(
        &mut self,
        r#type: &str,
        data: &Object,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        match r#type {
            "message_start" => self.add_usage(&data.object("message")?),
            "content_block_start" => {
                let (index, block) = (data.required("index")?, data.object("content_block")?);
                let r#type = block.text("type");
                self.in_text &= r#type == "text";
                self.thoughts += usize::from(matches!(&*r#type, "thinking" | "redacted_thinking"));
                self.blocks.insert(index, Block { start: Json::of(&block), ..Block::default() });
                self.add(index, &block, on_delta);
            }
            "content_block_delta" => {
                self.add(data.required("index")?, &data.object("delta")?, on_delta)
            }
            "message_delta" => {
                self.add_usage(data);
                if let Some(reason) = data.object("delta")?.get("stop_reason") {
                    self.stop_reason = reason;
                }
            }
            "message_stop" => return std::mem::take(self).reply().map(Some),
            _ => {}
        }
        Ok(None)
    }
}

impl Message {
    /// Counts are cumulative, so a later one replaces an earlier one.
    fn add_usage(&mut self, holder: &Object) {
        let counts = holder.get::<JsonObject>("usage").unwrap_or_default();
        self.usage.extend(counts.into_iter().filter(|(_, count)| !count.is_null()));
    }

    /// Adds a delta, or what a block starts with, which uses the same names.
    fn add(&mut self, index: u64, delta: &Object, on_delta: &mut OnDelta) {
        let Some(block) = self.blocks.get_mut(&index) else { return };
        let (text, thinking) = (delta.text("text"), delta.text("thinking"));
        block.body.extend([&*text, &*thinking, &*delta.text("partial_json")]);
        block.signature.push_str(&delta.text("signature"));
        block.citations.extend(delta.get::<Json>("citation"));
        if !text.is_empty() && !std::mem::replace(&mut self.in_text, true) {
            self.texts += 1;
        }
        on_delta(Delta { channel: Channel::Text, item: self.texts.saturating_sub(1), text: &text });
        let item = self.thoughts.saturating_sub(1);
        on_delta(Delta { channel: Channel::Thinking(0), item, text: &thinking });
    }

    fn reply(self) -> Result<Reply, ModelError> {
        if self.stop_reason == "model_context_window_exceeded" {
            return Err(ModelError::new(
                Cause::Overflow,
                "the model's reply filled its context window",
            ));
        }
        // What broke its schema is no answer, and no call to run.
        let is_void = self.stop_reason == "schema_enforcement_failed";
        let early = is_void || matches!(self.stop_reason.as_str(), "max_tokens" | "refusal");
        let mut content = Vec::new();
        for block in self.blocks.values().filter(|_| !is_void) {
            content.extend(block.whole(early)?);
        }
        let message = Object::default().with("role", "assistant").with("content", &content);
        Ok(Reply {
            messages: if content.is_empty() { Vec::new() } else { vec![Json::of(&message)] },
            usage: usage(Format::Anthropic, &Json::of(&self.usage)).ok(),
            cut_short: early.then(|| cut_short(&self.stop_reason)),
        })
    }
}

impl Block {
    fn whole(&self, stopped_early: bool) -> Result<Option<Object<'_>>, InvalidJson> {
        let block = Object::parse(self.start.as_str())?;
        Ok(Some(match block.text("type").as_ref() {
            "text" if self.body.is_empty() => return Ok(None),
            "tool_use" if stopped_early => return Ok(None),
            "text" => {
                let citations = (!self.citations.is_empty()).then_some(&self.citations);
                block.with("text", &self.body).with_some("citations", citations)
            }
            "thinking" => block.with("thinking", &self.body).with("signature", &self.signature),
            _ if self.body.trim().is_empty() => block,
            _ => block.with("input", &tidy_json(&self.body)?),
        }))
    }
}
