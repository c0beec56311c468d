//! Writes a rollout that Codex can resume: response items for its model, and events for its screen.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Call, CallIds, Transcript, input_text, iso, note, speech, thinking, write_line};
use crate::{
    model::{
        ContextCompaction, Format, ItemBody, ItemId, OpaqueContent, ThreadItem, ToolOutput,
        TurnStatus, UserInput,
    },
    protocol::{CODEX_VERSION, ThreadChange, ThreadEvent},
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let at_ms = transcript.created_ms();
    let mut rollout = Rollout { out, at_ms, call_ids: CallIds::default(), history: Vec::new() };
    let instructions =
        transcript.settings.base_instructions.as_ref().map(|text| json!({"text": text}));
    let mut meta = json!({
        "id": transcript.id,
        "timestamp": iso(at_ms),
        "cwd": transcript.settings.cwd,
        "originator": "threadle",
        "cli_version": CODEX_VERSION,
        "source": "cli",
        "base_instructions": instructions,
    });
    if let Some(provider) = &transcript.codex_provider {
        meta["model_provider"] = json!(provider);
    }
    rollout.line("session_meta", &meta)?;
    if let Some(text) = &transcript.settings.developer_instructions {
        rollout.line("response_item", &message("developer", text))?;
    }
    transcript.events.iter().try_for_each(|event| rollout.event(event))
}

struct Rollout<'a> {
    out: &'a mut dyn Write,
    at_ms: i64,
    call_ids: CallIds,
    /// The response items so far, each with the item that it comes from.
    history: Vec<(ItemId, Value)>,
}

impl Rollout<'_> {
    fn line(&mut self, kind: &str, payload: &Value) -> io::Result<()> {
        write_line(
            self.out,
            &json!({"timestamp": iso(self.at_ms), "type": kind, "payload": payload}),
        )
    }

    fn event(&mut self, event: &ThreadEvent) -> io::Result<()> {
        self.at_ms = event.at_ms;
        let shown = match &event.change {
            ThreadChange::TurnStarted { turn_id } => {
                json!({"type": "task_started", "turn_id": turn_id})
            }
            ThreadChange::TurnEnded { turn_id, status: TurnStatus::Interrupted, .. } => {
                json!({"type": "turn_aborted", "turn_id": turn_id, "reason": "interrupted"})
            }
            ThreadChange::TurnEnded { turn_id, error, .. } => {
                if let Some(error) = error {
                    self.line("event_msg", &json!({"type": "error", "message": error.message}))?;
                }
                json!({"type": "task_complete", "turn_id": turn_id, "last_agent_message": null})
            }
            ThreadChange::Injected(item) => return self.item(item),
            ThreadChange::Item(item) => {
                self.item(item)?;
                let Some(shown) = shown(item) else { return Ok(()) };
                shown
            }
            ThreadChange::Compacted { item, kept, .. } => {
                let ItemBody::ContextCompaction(compaction) = item.body() else { return Ok(()) };
                self.compacted(compaction, kept)?;
                json!({"type": "context_compacted"})
            }
            _ => return Ok(()),
        };
        self.line("event_msg", &shown)
    }

    fn item(&mut self, item: &ThreadItem) -> io::Result<()> {
        let said = match (item.body(), speech(item), Call::of(item)) {
            (ItemBody::UserMessage(user), ..) => {
                let content: Value = user.content.iter().map(input).collect();
                vec![json!({"type": "message", "role": "user", "content": content})]
            }
            (ItemBody::Reasoning(reasoning), ..) => {
                own_block(reasoning.opaque.as_ref()).into_iter().collect()
            }
            (_, Some(text), _) => vec![message("assistant", text)],
            (.., Some(call)) => pair(&self.call_ids.of(item), item, &call).into(),
            _ => note(item).map(|text| message("developer", &text)).into_iter().collect(),
        };
        for payload in said {
            self.line("response_item", &payload)?;
            self.history.push((item.id().clone(), payload));
        }
        Ok(())
    }

    fn compacted(&mut self, compaction: &ContextCompaction, kept: &[ItemId]) -> io::Result<()> {
        let first_kept =
            |(id, _): &(ItemId, Value)| Some(id) == compaction.first_kept_item_id.as_ref();
        let (earlier, tail) = self
            .history
            .split_at(self.history.iter().position(first_kept).unwrap_or(self.history.len()));
        let summary = compaction.summary.as_deref();
        let replacement: Vec<Value> =
            (earlier.iter().filter(|(id, _)| kept.contains(id)).map(|(_, item)| item.clone()))
                .chain(own_block(compaction.opaque.as_ref()))
                .chain(summary.map(|text| message("user", text)))
                .chain(tail.iter().map(|(_, item)| item.clone()))
                .collect();
        self.line(
            "compacted",
            &json!({"message": summary.unwrap_or_default(), "replacement_history": replacement}),
        )
    }
}

/// The event that shows an item on Codex's screen.
fn shown(item: &ThreadItem) -> Option<Value> {
    match item.body() {
        ItemBody::UserMessage(user) => {
            let images: Vec<_> = user
                .content
                .iter()
                .map(input)
                .filter_map(|part| part.get("image_url").cloned())
                .collect();
            Some(json!({"type": "user_message", "message": user.text(), "images": images}))
        }
        ItemBody::Reasoning(reasoning) => {
            let text = Some(thinking(reasoning)).filter(|text| !text.is_empty())?;
            Some(json!({"type": "agent_reasoning", "text": text}))
        }
        _ => speech(item).map(|text| json!({"type": "agent_message", "message": text})),
    }
}

/// An encrypted block, if OpenAI issued it. No other reasoning can be sent back.
fn own_block(opaque: Option<&OpaqueContent>) -> Option<Value> {
    opaque.filter(|opaque| opaque.format == Format::OpenaiResponses)?.data.read()
}

fn message(role: &str, text: &str) -> Value {
    let kind = if role == "assistant" { "output_text" } else { "input_text" };
    json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})
}

fn input(part: &UserInput) -> Value {
    match part {
        UserInput::Image { url: Some(url), .. } => json!({"type": "input_image", "image_url": url}),
        _ => json!({"type": "input_text", "text": input_text(part)}),
    }
}

/// A call and its output, as Codex's own tools would have given them.
fn pair(call_id: &str, item: &ThreadItem, call: &Call) -> [Value; 2] {
    let function = |name: &str, arguments: String| json!({"type": "function_call", "name": name, "arguments": arguments, "call_id": call_id});
    let (asked, kind) = match item.body() {
        ItemBody::CommandExecution(run) => {
            let arguments = json!({"cmd": run.command, "workdir": run.cwd});
            (function("exec_command", arguments.to_string()), "function_call_output")
        }
        ItemBody::FileChange(_) => {
            let patch = json!({
                "type": "custom_tool_call",
                "name": "apply_patch",
                "input": call.sole_argument(),
                "call_id": call_id,
            });
            (patch, "custom_tool_call_output")
        }
        _ => (function(&call.plain_name(), call.arguments.to_string()), "function_call_output"),
    };
    let text = call.outcome.text();
    let part = |output: &ToolOutput| match output {
        ToolOutput::InputImage { image_url } => {
            json!({"type": "input_image", "image_url": image_url})
        }
        _ => json!({"type": "input_text", "text": output.as_text().unwrap_or_default()}),
    };
    let output = match call.outcome.exit_code {
        Some(code) => format!("Exit code: {code}\nOutput:\n{text}").into(),
        None if call.outcome.content.iter().all(|output| output.as_text().is_some()) => text.into(),
        None => call.outcome.content.iter().map(part).collect::<Value>(),
    };
    [asked, json!({"type": kind, "call_id": call_id, "output": output})]
}
