//! Whatever a client sends, the reply is one line of JSON that carries its id.

use serde::de::IgnoredAny;

use crate::{
    model::Json,
    protocol::{Error, ErrorKind},
    wire::{
        Line,
        envelope::{Input, Message, parse, reply, too_long},
    },
};

/// Reads `bytes` as a message, and as the start of one that is too long.
pub fn envelope(bytes: &[u8]) {
    let is_json =
        str::from_utf8(bytes).is_ok_and(|it| serde_json::from_str::<IgnoredAny>(it).is_ok());
    let messages = match parse(bytes, "deep") {
        Input::Blank => Vec::new(),
        Input::Single(message) => vec![message],
        Input::Batch(messages) => messages,
    };
    for message in messages.into_iter().chain([too_long(bytes)]) {
        match message {
            Message::Call { id, params, .. } => echo(&id.unwrap_or_default(), Ok(params)),
            Message::Answer { id, outcome } => echo(&id, outcome),
            Message::Invalid { id, error } => {
                let error = Error::from(error);
                assert!(!(is_json && error.kind == ErrorKind::ParseError), "{error}");
                echo(&id, Err(Json::of(&error)));
            }
        }
    }
}

fn echo(id: &Json, outcome: Result<Json, Json>) {
    let line = Line::new(reply(id, outcome));
    let line = str::from_utf8(line.bytes()).unwrap().strip_suffix('\n').unwrap();
    assert!(!line.contains(['\n', '\r', '\u{2028}', '\u{2029}']), "{line}");
    match Message::parse(line) {
        Message::Answer { id: echoed, .. } => assert!(echoed.same_value(id), "{line}"),
        other => panic!("{line} reads as {other:?}"),
    }
    // Unlike the envelope, most clients' parsers refuse a lone surrogate, and nesting past 128.
    if let Err(error) = serde_json::from_str::<serde_json::Value>(line) {
        assert!(error.to_string().starts_with("number out of range"), "{error}: {line}");
    }
}
