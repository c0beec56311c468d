//! Writes a session that Pi can load: version 3, one chain of entries.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Call, CallIds, Transcript, input_text, iso, note, speech, thinking, write_line};
use crate::{
    harness::reading::split_data_url,
    model::{
        ContextCompaction, Format, ItemBody, ItemId, Reasoning, Settings, ThreadItem, ToolOutput,
        TurnStatus, UserInput,
    },
    protocol::{ThreadChange, ThreadEvent},
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let at_ms = transcript.created_ms();
    let header = json!({
        "type": "session",
        "version": 3,
        "id": transcript.id,
        "timestamp": iso(at_ms),
        "cwd": transcript.settings.cwd,
    });
    write_line(out, &header)?;
    let (reply, call_ids, entries, prompts) = Default::default();
    let mut file = File {
        out,
        at_ms,
        count: 0,
        settings: &transcript.settings,
        reply,
        call_ids,
        entries,
        prompts,
    };
    for event in &transcript.events {
        file.event(event)?;
    }
    file.end_reply("stop", None)?;
    transcript
        .header
        .name
        .iter()
        .try_for_each(|name| file.entry("session_info", json!({"name": name})))
}

struct File<'a> {
    out: &'a mut dyn Write,
    at_ms: i64,
    /// How many entries have been written. An entry's id is its number.
    count: u32,
    settings: &'a Settings,
    reply: Reply,
    call_ids: CallIds,
    /// The entry that holds each item.
    entries: FxHashMap<&'a ItemId, u32>,
    prompts: FxHashMap<&'a ItemId, String>,
}

/// The assistant's message that is being gathered.
#[derive(Default)]
struct Reply {
    blocks: Vec<Value>,
    results: Vec<Value>,
}

fn entry_id(number: u32) -> String {
    format!("{number:08x}")
}

impl<'a> File<'a> {
    fn entry(&mut self, kind: &str, fields: Value) -> io::Result<()> {
        let parent = (self.count > 0).then(|| entry_id(self.count));
        self.count += 1;
        let head = json!({
            "type": kind,
            "id": entry_id(self.count),
            "parentId": parent,
            "timestamp": iso(self.at_ms),
        });
        let members = [head, fields].into_iter().filter_map(|value| match value {
            Value::Object(members) => Some(members),
            _ => None,
        });
        write_line(self.out, &members.flatten().collect::<Value>())
    }

    fn message(&mut self, mut message: Value) -> io::Result<()> {
        message["timestamp"] = self.at_ms.into();
        self.entry("message", json!({"message": message}))
    }

    fn event(&mut self, event: &'a ThreadEvent) -> io::Result<()> {
        match &event.change {
            ThreadChange::Settings(settings) if settings.model.is_some() => {
                self.end_reply("stop", None)?;
                self.settings = settings;
            }
            ThreadChange::TurnEnded { status: TurnStatus::Failed, error, .. } => {
                // Pi does not send a failed message to the model, so the failure gets its own.
                self.end_reply("stop", None)?;
                self.end_reply(
                    "error",
                    Some(error.as_ref().map_or("The turn failed.", |error| &error.message)),
                )?;
            }
            ThreadChange::Item(item) | ThreadChange::Injected(item) => {
                self.item(item, event.at_ms)?
            }
            ThreadChange::Compacted { item, kept, .. } => {
                if let ItemBody::ContextCompaction(compaction) = item.body() {
                    self.begin_entry(item, event.at_ms)?;
                    self.compaction(compaction, kept)?;
                }
            }
            ThreadChange::Annotated { item_id, label, .. } => {
                self.end_reply("stop", None)?;
                if let Some(target) = self.entries.get(item_id).copied().map(entry_id) {
                    self.entry("label", json!({"targetId": target, "label": label}))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes way for an item that begins the next entry.
    fn begin_entry(&mut self, item: &'a ThreadItem, at_ms: i64) -> io::Result<()> {
        self.end_reply("stop", None)?;
        self.join_entry(item, at_ms);
        Ok(())
    }

    fn join_entry(&mut self, item: &'a ThreadItem, at_ms: i64) {
        self.at_ms = at_ms;
        self.entries.insert(item.id(), self.count + 1);
    }

    fn item(&mut self, item: &'a ThreadItem, at_ms: i64) -> io::Result<()> {
        if let Some(call) = Call::of(item) {
            self.join_entry(item, at_ms);
            self.call(item, &call);
            return Ok(());
        }
        let block = match item.body() {
            ItemBody::Reasoning(reasoning) => Some(thinking_block(reasoning)),
            _ => speech(item).map(text),
        };
        if block.is_none() || !self.reply.results.is_empty() {
            self.end_reply("stop", None)?;
        }
        self.join_entry(item, at_ms);
        match (item.body(), block, note(item)) {
            (_, Some(block), _) => self.reply.blocks.push(block),
            (ItemBody::UserMessage(user), ..) => {
                self.prompts.insert(item.id(), user.text());
                let content: Value = user.content.iter().map(input).collect();
                self.message(json!({"role": "user", "content": content}))?;
            }
            (ItemBody::BranchSummary(branch), ..) => {
                self.entry(
                    "branch_summary",
                    json!({"fromId": entry_id(self.count), "summary": branch.summary}),
                )?;
            }
            (ItemBody::Custom(custom), _, None) => {
                self.entry("custom", json!({"customType": custom.kind, "data": custom.data}))?
            }
            (body, _, Some(note)) => {
                let kind = if let ItemBody::Custom(custom) = body {
                    &custom.kind
                } else {
                    body.type_name()
                };
                self.entry(
                    "custom_message",
                    json!({"customType": kind, "content": note, "display": false}),
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, item: &ThreadItem, call: &Call) {
        let (id, name) = (self.call_ids.of(item), call.plain_name());
        let part = |output: &ToolOutput| match output {
            ToolOutput::InputImage { image_url } => image(image_url),
            _ => text(output.as_text().unwrap_or_default()),
        };
        let content: Value = call.outcome.content.iter().map(part).collect();
        self.reply
            .blocks
            .push(json!({"type": "toolCall", "id": id, "name": name, "arguments": call.arguments}));
        self.reply.results.push(json!({
            "role": "toolResult",
            "toolCallId": id,
            "toolName": name,
            "content": content,
            "isError": call.is_error(),
        }));
    }

    fn end_reply(&mut self, stop_reason: &str, error: Option<&str>) -> io::Result<()> {
        let Reply { blocks, results } = std::mem::take(&mut self.reply);
        if blocks.is_empty() && error.is_none() {
            return Ok(());
        }
        let provider = self.settings.model_provider.as_deref().unwrap_or("unknown");
        let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
        let usage = json!({
            "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost,
        });
        let mut message = json!({
            "role": "assistant",
            "content": blocks,
            "api": if provider == "anthropic" { "anthropic-messages" } else { "openai-responses" },
            "provider": provider,
            "model": self.settings.model.as_deref().unwrap_or("unknown"),
            "usage": usage,
            "stopReason": if results.is_empty() { stop_reason } else { "toolUse" },
        });
        if let Some(error) = error {
            message["errorMessage"] = error.into();
        }
        [message].into_iter().chain(results).try_for_each(|message| self.message(message))
    }

    /// Pi keeps only a tail, so the prompts that were kept from before it join the summary.
    fn compaction(&mut self, compaction: &ContextCompaction, kept: &[ItemId]) -> io::Result<()> {
        let prompts = kept
            .iter()
            .filter_map(|id| self.prompts.get(id))
            .map(|text| format!("The user said earlier:\n{text}"));
        let summary =
            compaction.summary.clone().into_iter().chain(prompts).collect::<Vec<_>>().join("\n\n");
        let first_kept =
            compaction.first_kept_item_id.as_ref().and_then(|id| self.entries.get(id).copied());
        let first_kept = entry_id(first_kept.unwrap_or(self.count + 1));
        self.entry(
            "compaction",
            json!({"summary": summary, "firstKeptEntryId": first_kept, "tokensBefore": 0}),
        )
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image(url: &str) -> Value {
    match split_data_url(url) {
        Some((mime, data)) => json!({"type": "image", "data": data, "mimeType": mime}),
        None => text(&format!("[image: {url}]")),
    }
}

fn input(part: &UserInput) -> Value {
    match part {
        UserInput::Image { url: Some(url), .. } => image(url),
        _ => text(&input_text(part)),
    }
}

fn thinking_block(reasoning: &Reasoning) -> Value {
    let mut block = json!({"type": "thinking", "thinking": thinking(reasoning)});
    let signature = reasoning.opaque.as_ref().and_then(|opaque| match opaque.format {
        Format::OpenaiResponses => Some(opaque.data.to_string()),
        _ => opaque.data.read::<Value>()?["signature"].as_str().map(str::to_owned),
    });
    if let Some(signature) = signature {
        block["thinkingSignature"] = signature.into();
    }
    block
}
