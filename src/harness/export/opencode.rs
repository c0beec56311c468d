//! Writes a document for `opencode import`: the rows of a session, its messages and their parts.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{
    Transcript,
    dialogue::{self, Exchange, Message, Part, Said},
    write_line,
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let Transcript { id, header, settings, .. } = transcript;
    let mut rows = Rows { transcript, count: 0, prompt: String::new() };
    let messages = dialogue::messages(transcript, "bash");
    let messages: Value = messages.into_iter().map(|message| rows.message(message)).collect();
    let info = json!({
        "id": id,
        "slug": "threadle",
        "projectID": "global",
        "directory": settings.cwd,
        "title": header.name.as_deref().unwrap_or("From threadle"),
        "version": "0",
        "time": {"created": transcript.created_ms(), "updated": transcript.seed().end_at_ms},
    });
    write_line(out, &json!({"info": info, "messages": messages}))
}

struct Rows<'a> {
    transcript: &'a Transcript,
    count: u64,
    /// The user's message that a reply answers.
    prompt: String,
}

impl Rows<'_> {
    /// OpenCode orders rows by id, and its own begin with the time. These come before them all.
    fn next_id(&mut self, kind: &str) -> String {
        self.count += 1;
        let session = blake3::hash(self.transcript.id.as_bytes()).to_hex();
        format!("{kind}_{:012x}{}", self.count, &session[..14])
    }

    fn message(&mut self, Message { at_ms, said }: Message) -> Value {
        let (id, session) = (self.next_id("msg"), &self.transcript.id);
        let settings = &self.transcript.settings;
        let provider = settings.model_provider.as_deref().unwrap_or("unknown");
        let model = settings.model.as_deref().unwrap_or("unknown");
        let (mut info, mut parts): (Value, Vec<Value>) = match said {
            Said::Reply { texts, calls } => {
                let info = json!({
                    "role": "assistant",
                    "parentID": if self.prompt.is_empty() { &id } else { &self.prompt },
                    "mode": "build",
                    "providerID": provider,
                    "modelID": model,
                    "path": {"cwd": settings.cwd, "root": "/"},
                    "cost": 0,
                    "tokens": {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}},
                    "time": {"created": at_ms, "completed": at_ms},
                    "finish": if calls.is_empty() { "stop" } else { "tool-calls" },
                });
                let texts = texts.into_iter().map(|text| part(Part::Text(text)));
                (info, texts.chain(calls.iter().map(|exchange| call(exchange, at_ms))).collect())
            }
            Said::Prompt(parts) => (Value::Null, parts.into_iter().map(part).collect()),
            Said::Note(text) | Said::Summary(text) => {
                (Value::Null, vec![json!({"type": "text", "text": text, "synthetic": true})])
            }
        };
        if info.is_null() {
            self.prompt.clone_from(&id);
            let model = json!({"providerID": provider, "modelID": model});
            info = json!({"role": "user", "time": {"created": at_ms}, "model": model});
        }
        (info["id"], info["sessionID"], info["agent"]) =
            (json!(id), json!(session), json!("build"));
        for part in &mut parts {
            part["id"] = self.next_id("prt").into();
            (part["sessionID"], part["messageID"]) = (json!(session), json!(id));
        }
        json!({"info": info, "parts": parts})
    }
}

fn part(part: Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { mime, data } => {
            json!({"type": "file", "url": format!("data:{mime};base64,{data}"), "mime": mime})
        }
    }
}

fn call(exchange: &Exchange, at_ms: i64) -> Value {
    let (input, output) = (&exchange.call.arguments, exchange.output());
    let time = json!({"start": at_ms, "end": at_ms});
    let state = match exchange.call.is_error() {
        true => json!({"status": "error", "input": input, "error": output, "time": time}),
        false => json!({
            "status": "completed", "input": input, "output": output, "title": "", "metadata": {},
            "time": time,
        }),
    };
    json!({"type": "tool", "callID": exchange.id, "tool": exchange.name, "state": state})
}
