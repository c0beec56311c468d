//! Requests and streams of the Chat Completions API.

use serde_json::{Map, Value};

use super::{
    Cause, Channel, Delta, ModelError, Reply, Request, Tool,
    stream::{Decoder, OnDelta, cut_short},
};
use crate::{
    model::{Format, Json, TokenUsage},
    provider::{object::Object, project::texts_in, usage},
};

/// The data of a stream's last event.
pub(super) const DONE: &str = "[DONE]";

pub(super) fn body(
    Request { model, instructions, mut items, options, is_loopback, .. }: Request,
) -> Object<'static> {
    if let Some(text) = instructions {
        items.insert(0, Json::of(&Object::default().with("role", "system").with("content", text)));
    }
    let tool = |tool: &Tool| {
        let function = Object::default()
            .with("name", &tool.name)
            .with("description", &tool.description)
            .with("parameters", &tool.parameters);
        Object::of_type("function").with("function", &function)
    };
    let tools: Vec<_> = options.tools.iter().map(tool).collect();
    let format = options.output_schema.map(|schema| {
        let named = Object::default().with("name", "output").with("strict", &true);
        Object::of_type("json_schema").with("json_schema", &named.with("schema", schema))
    });
    // OpenAI's reasoning models refuse the older name, and some local servers know no other.
    let limit = if is_loopback { "max_tokens" } else { "max_completion_tokens" };
    Object::default()
        .with("model", model)
        .with_list("messages", items)
        .with_some("tools", (!tools.is_empty()).then_some(tools))
        .with_some("response_format", format)
        .with_some("reasoning_effort", options.effort)
        .with_some("service_tier", options.service_tier)
        .with_some(limit, options.max_output_tokens)
        .with("stream", &true)
        .with("stream_options", &Object::default().with("include_usage", &true))
}

/// The assistant's message so far.
#[derive(Default)]
pub(super) struct Message {
    content: String,
    /// The thinking, and the name that this server gives it.
    reasoning: Option<(&'static str, String)>,
    /// OpenRouter's signed or encrypted reasoning, which it wants back.
    details: Vec<Map<String, Value>>,
    calls: Vec<Call>,
    finish_reason: String,
    usage: Option<TokenUsage>,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// What a server attaches to a call and wants back, such as the signature of a thought.
    extra_content: Option<Json>,
}

impl Decoder for Message {
    fn event(
        &mut self,
        r#type: &str,
        data: &Object,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        if r#type == DONE {
            return Ok(Some(std::mem::take(self).reply()));
        }
        if let Some(report) = data.get::<Json>("usage") {
            self.usage = usage(Format::OpenaiChat, &report).ok().or(self.usage);
        }
        if let Some(choice) = data.parts("choices").first() {
            self.add(&choice.get("delta").unwrap_or_default(), on_delta);
            if let Some(reason) = choice.get("finish_reason") {
                self.finish_reason = reason;
            }
            if let Some(error) = choice.raw("error") {
                return Err(ModelError::reported(None, error));
            }
        }
        match self.finish_reason.as_str() {
            reason @ ("error" | "insufficient_system_resource") => Err(ModelError::new(
                Cause::Server,
                format!("the model's server failed in the middle of its reply ({reason})"),
            )),
            _ => Ok(None),
        }
    }

    fn end(&mut self) -> Option<Reply> {
        (!self.finish_reason.is_empty()).then(|| std::mem::take(self).reply())
    }
}

impl Message {
    fn add(&mut self, delta: &Object, on_delta: &mut OnDelta) {
        let names = ["reasoning_content", "reasoning"];
        if let Some(name) = names.into_iter().find(|name| !delta.text(name).is_empty()) {
            self.think(name, &delta.text(name), on_delta);
        }
        delta
            .get::<Vec<_>>("reasoning_details")
            .into_iter()
            .flatten()
            .for_each(|it| self.add_detail(it));
        // Mistral's content is a list, with the thinking among its parts.
        let parts = delta.parts("content");
        for part in parts.iter().filter(|part| part.text("type") == "thinking") {
            self.think("reasoning_content", &texts_in(part, "thinking", ""), on_delta);
        }
        for text in [texts_in(delta, "content", "").into(), delta.text("refusal")] {
            self.content.push_str(&text);
            on_delta(Delta { channel: Channel::Text, item: 0, text: &text });
        }
        delta.parts("tool_calls").iter().for_each(|fragment| self.add_to_call(fragment));
    }

    fn think(&mut self, name: &'static str, text: &str, on_delta: &mut OnDelta) {
        self.reasoning.get_or_insert((name, String::new())).1.push_str(text);
        on_delta(Delta { channel: Channel::Thinking(0), item: 0, text });
    }

    /// Text and summaries come in pieces, and the signature in the last. Encrypted data comes whole.
    fn add_detail(&mut self, piece: Map<String, Value>) {
        let continues = |last: &&mut Map<String, Value>| {
            ["type", "index"].iter().all(|name| last.get(*name) == piece.get(*name))
                && !piece.contains_key("data")
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(piece);
        };
        for (name, value) in piece {
            match (name.as_str(), last.get_mut(&name), value) {
                ("text" | "summary", Some(Value::String(text)), Value::String(more)) => {
                    text.push_str(&more)
                }
                (_, Some(_), value) if value.is_null() || value == "" => {}
                (.., value) => drop(last.insert(name, value)),
            }
        }
    }

    fn add_to_call(&mut self, fragment: &Object) {
        let (id, index) = (fragment.text("id"), fragment.get("index"));
        // Some servers give no index, or give every call the same. A new id starts a new call then.
        let is_named = !fragment.get::<Object>("function").unwrap_or_default().is_blank("name");
        let is_its = |call: &Call| {
            (index.is_none() || call.index == index)
                && (id.is_empty() || call.id.is_empty() || call.id == id || !is_named)
        };
        let at = self.calls.iter().rposition(is_its).unwrap_or_else(|| {
            self.calls.push(Call { index, ..Call::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        let function: Object = fragment.get("function").unwrap_or_default();
        if call.id.is_empty() {
            call.id = id.into();
        }
        // Some servers repeat the name in every fragment.
        if call.name != function.text("name") {
            call.name.push_str(&function.text("name"));
        }
        match function.raw("arguments") {
            Some(object) if object.starts_with('{') => call.arguments.push_str(object),
            _ => call.arguments.push_str(&function.text("arguments")),
        }
        call.extra_content = call.extra_content.take().or_else(|| fragment.get("extra_content"));
    }

    fn reply(mut self) -> Reply {
        self.calls.sort_by_key(|call| call.index);
        let early = matches!(self.finish_reason.as_str(), "length" | "content_filter");
        let calls: Vec<_> = self.calls.into_iter().filter(|_| !early).map(Call::whole).collect();
        let is_empty = self.content.is_empty() && calls.is_empty() && self.reasoning.is_none();
        let content = (calls.is_empty() || !self.content.is_empty()).then_some(self.content);
        let mut message = Object::default().with("role", "assistant").with("content", &content);
        if let Some((name, text)) = &self.reasoning {
            message.set(name, text);
        }
        let details = (!self.details.is_empty()).then_some(self.details);
        let message = message
            .with_some("reasoning_details", details)
            .with_some("tool_calls", (!calls.is_empty()).then_some(calls));
        Reply {
            messages: if is_empty { Vec::new() } else { vec![Json::of(&message)] },
            usage: self.usage,
            cut_short: early.then(|| cut_short(&self.finish_reason)),
        }
    }
}

impl Call {
    fn whole(self) -> Object<'static> {
        let fresh = || format!("call_{}", uuid::Uuid::new_v4().simple());
        let arguments = if self.arguments.is_empty() { "{}" } else { &self.arguments };
        Object::of_type("function")
            .with("id", &if self.id.is_empty() { fresh() } else { self.id })
            .with(
                "function",
                &Object::default().with("name", &self.name).with("arguments", arguments),
            )
            .with_some("extra_content", self.extra_content)
    }
}
