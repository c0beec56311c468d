//! Tells by its content which tool wrote a file.

use std::{fs, path::Path};

use super::{
    Harness, ReadError, aider, cline, cursor, native, opencode,
    reading::{Lines, cause_of, parse_document},
};
use crate::model::{Json, JsonObject};

/// How many lines may pass before one gives the file away.
const MAX_LINES: usize = 200;

pub(crate) fn sniff(path: &Path) -> Result<Harness, ReadError> {
    if path.is_dir() {
        fs::read_dir(path)?;
        let task = cline::is_task(path).then_some(Harness::Cline);
        return task
            .or(opencode::is_storage(path).then_some(Harness::Opencode))
            .ok_or(ReadError::Unrecognised);
    }
    if opencode::is_database(path)? {
        return Ok(Harness::Opencode);
    }
    let mut lines = Lines::open(path)?;
    let (mut verdict, mut is_unfinished) = (ReadError::Empty, false);
    for _ in 0..MAX_LINES {
        let Some(line) = lines.next()? else { break };
        if line.text().starts_with(aider::SESSION_HEADING) {
            return Ok(Harness::Aider);
        }
        let is_first = matches!(verdict, ReadError::Empty);
        if is_first && cursor::begins_text(line.text()) {
            return Ok(Harness::Cursor);
        }
        match line.parse::<Json>() {
            None => {}
            Some(Ok(json)) => match recognise(&json) {
                Some(harness) => return Ok(harness),
                None => verdict = ReadError::Unrecognised,
            },
            // A line that only opens a value begins a document.
            Some(Err(_)) if is_first && matches!(line.text().trim(), "{" | "[") => {
                return of_document(path);
            }
            Some(Err(error)) if is_first && line.text().starts_with(['{', '[']) => {
                is_unfinished = error.is_eof();
                verdict = ReadError::Malformed { line: line.number, cause: cause_of(&error) };
            }
            Some(Err(_)) if is_first => verdict = ReadError::Unrecognised,
            Some(Err(_)) => {}
        }
    }
    if is_unfinished { of_document(path) } else { Err(verdict) }
}

fn of_document(path: &Path) -> Result<Harness, ReadError> {
    recognise(&parse_document(&fs::read(path)?)?).ok_or(ReadError::Unrecognised)
}

/// The tool that writes such a record, or such a document.
fn recognise(json: &Json) -> Option<Harness> {
    if let Ok(list) = json.parse::<Vec<Json>>() {
        let first: JsonObject = list.first()?.read()?;
        return (first.contains_key("role") && first.contains_key("content"))
            .then_some(Harness::Cline);
    }
    let record: JsonObject = json.read()?;
    let has = |keys: &[&str]| keys.iter().all(|key| record.contains_key(*key));
    let text = |key| record.get(key).and_then(|json| json.read::<String>()).unwrap_or_default();
    Some(match text("type").as_str() {
        _ if text("format") == native::FORMAT => Harness::Threadle,
        "session_meta" | "response_item" | "event_msg" | "turn_context" | "compacted"
            if has(&["payload"]) =>
        {
            Harness::Codex
        }
        "message" if has(&["role", "content"]) => Harness::Codex,
        "session" if has(&["id"]) => Harness::Pi,
        "message" if has(&["message", "parentId"]) => Harness::Pi,
        "user" | "assistant" if has(&["message"]) => Harness::ClaudeCode,
        "summary" if has(&["leafUuid"]) => Harness::ClaudeCode,
        "file-history-snapshot" | "queue-operation" | "permission-mode" => Harness::ClaudeCode,
        _ if has(&["uuid", "parentUuid"]) => Harness::ClaudeCode,
        "session.start" | "user.message" | "assistant.message" if has(&["data"]) => {
            Harness::CopilotCli
        }
        "" if has(&["sessionId", "projectHash"])
            || has(&["sessionId", "startTime"])
            || has(&["$set"]) =>
        {
            Harness::GeminiCli
        }
        "" if has(&["sessionId", "messages"]) => Harness::Cline,
        "" if has(&["info", "messages"]) => Harness::Opencode,
        "" if has(&["role", "message"]) => Harness::Cursor,
        "" if has(&["id", "timestamp", "instructions"]) || has(&["record_type"]) => Harness::Codex,
        _ => return None,
    })
}
