//! Writes a chat that Gemini CLI resumes: a header, and then a message on each line.

use std::io::{self, Write};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    Transcript,
    dialogue::{self, Exchange, Message, Part, Said},
    iso, write_line,
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let folder = Sha256::digest(&transcript.settings.cwd);
    let header = json!({
        "sessionId": transcript.id,
        "projectHash": folder.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        "startTime": iso(transcript.created_ms()),
        "lastUpdated": iso(transcript.seed().end_at_ms),
        "kind": "main",
    });
    write_line(out, &header)?;
    let messages = dialogue::messages(transcript, "run_shell_command");
    for (number, Message { at_ms, said }) in messages.into_iter().enumerate() {
        let mut line = match said {
            Said::Prompt(parts) => user(parts),
            Said::Note(text) | Said::Summary(text) => user(vec![Part::Text(text)]),
            Said::Reply { texts, calls } => {
                let calls: Value = calls.iter().map(|exchange| call(exchange, at_ms)).collect();
                json!({"type": "gemini", "content": texts.join("\n\n"), "toolCalls": calls})
            }
        };
        (line["id"], line["timestamp"]) = (format!("threadle-{number}").into(), iso(at_ms).into());
        write_line(out, &line)?;
    }
    Ok(())
}

fn user(parts: Vec<Part>) -> Value {
    let part = |part| match part {
        Part::Text(text) => json!({"text": text}),
        Part::Image { mime, data } => json!({"inlineData": {"mimeType": mime, "data": data}}),
    };
    json!({"type": "user", "content": parts.into_iter().map(part).collect::<Value>()})
}

fn call(exchange: &Exchange, at_ms: i64) -> Value {
    let Exchange { id, name, call } = exchange;
    let (status, member) = if call.is_error() { ("error", "error") } else { ("success", "output") };
    let response = json!({"id": id, "name": name, "response": {member: exchange.output()}});
    json!({
        "id": id,
        "name": name,
        "args": call.arguments,
        "status": status,
        "timestamp": iso(at_ms),
        "result": [{"functionResponse": response}],
    })
}
