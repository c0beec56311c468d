//! Writes a session that Claude Code resumes: Anthropic's messages, in one chain.

use std::io::{self, Write};

use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    Transcript,
    dialogue::{self, Exchange, Message, Part, Said},
    iso, write_line,
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let mut chain = Chain { out, transcript, at_ms: 0, last: None, count: 0 };
    for Message { at_ms, said } in dialogue::messages(transcript, "Bash") {
        chain.at_ms = at_ms;
        match said {
            Said::Prompt(parts) => chain.user(parts.iter().map(block).collect(), json!({}))?,
            Said::Note(text) => chain.user(text.into(), json!({"isMeta": true}))?,
            Said::Summary(text) => {
                chain.boundary()?;
                chain.user(text.into(), json!({"isCompactSummary": true}))?;
            }
            Said::Reply { texts, calls } => chain.reply(texts, &calls)?,
        }
    }
    transcript.header.name.iter().try_for_each(|name| {
        let title =
            json!({"type": "custom-title", "customTitle": name, "sessionId": transcript.id});
        write_line(chain.out, &title)
    })
}

struct Chain<'a> {
    out: &'a mut dyn Write,
    transcript: &'a Transcript,
    at_ms: i64,
    last: Option<Uuid>,
    count: u64,
}

impl Chain<'_> {
    /// Without `uuid` and `parentUuid`, Claude Code silently drops all but the last message.
    fn record(&mut self, kind: &str, mut record: Value) -> io::Result<()> {
        let Transcript { id, settings, .. } = self.transcript;
        self.count += 1;
        let mut bytes = [0; 16];
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{id} {}", self.count).as_bytes()).finalize_xof().fill(&mut bytes);
        let uuid = uuid::Builder::from_random_bytes(bytes).into_uuid();
        let common = [
            ("type", json!(kind)),
            ("uuid", json!(uuid)),
            ("parentUuid", json!(self.last.replace(uuid))),
            ("isSidechain", json!(false)),
            ("timestamp", json!(iso(self.at_ms))),
            ("sessionId", json!(id)),
            ("cwd", json!(settings.cwd)),
        ];
        common.into_iter().for_each(|(name, value)| record[name] = value);
        write_line(self.out, &record)
    }

    fn user(&mut self, content: Value, mut record: Value) -> io::Result<()> {
        record["message"] = json!({"role": "user", "content": content});
        self.record("user", record)
    }

    fn boundary(&mut self) -> io::Result<()> {
        let boundary = json!({
            "subtype": "compact_boundary",
            "content": "Conversation compacted",
            "logicalParentUuid": self.last.take(),
            "compactMetadata": {"trigger": "manual", "preTokens": 0},
        });
        self.record("system", boundary)
    }

    fn reply(&mut self, texts: Vec<String>, calls: &[Exchange]) -> io::Result<()> {
        let asked = |it: &Exchange| json!({"type": "tool_use", "id": it.id, "name": it.name, "input": it.call.arguments});
        let texts = texts.into_iter().map(|text| block(&Part::Text(text)));
        // Claude Code joins the replies that have one id, and those that have none.
        let message = json!({
            "id": format!("msg_threadle_{}", self.count),
            "type": "message",
            "role": "assistant",
            "content": texts.chain(calls.iter().map(asked)).collect::<Value>(),
            "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
            "usage": {"input_tokens": 0, "output_tokens": 0},
        });
        self.record("assistant", json!({"message": message}))?;
        calls.iter().try_for_each(|exchange| self.user(json!([result(exchange)]), json!({})))
    }
}

/// The API takes no image in a result that is an error.
fn result(exchange: &Exchange) -> Value {
    let is_error = exchange.call.is_error();
    let images = exchange.images().filter(|_| !is_error);
    let parts = [Part::Text(exchange.output())].into_iter().chain(images);
    let content: Value = parts.map(|part| block(&part)).collect();
    json!({"type": "tool_result", "tool_use_id": exchange.id, "content": content, "is_error": is_error})
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image { mime, data } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": mime, "data": data}})
        }
    }
}
