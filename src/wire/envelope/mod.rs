//! JSON-RPC 2.0's envelope. Codex's clients leave out `jsonrpc`, so it is optional here.

mod shape;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IgnoredAny, MapAccess},
};
use serde_json::value::RawValue;

use self::shape::Shape;
use super::{
    json::{Json, mend_surrogates},
    limits::{DEEP_METHOD_LEVELS, MAX_BATCH_MESSAGES, MAX_DEPTH, MAX_MESSAGE_BYTES, MAX_VALUES},
};

/// One message. An id is kept as the text that it came in, so that any id is echoed exactly.
#[derive(Debug)]
pub(crate) enum Message {
    /// A request, or with no id a notification.
    Call { id: Option<Json>, method: String, params: Json },
    /// The result of a request from this side, or its error.
    Answer { id: Json, outcome: Result<Json, Json> },
    /// Something else, to be answered with an error.
    Invalid { id: Json, error: Refusal },
}

/// Why a message was not taken.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RefusalKind {
    ParseError,
    InvalidRequest,
    TooLarge,
}

/// What one line or frame holds.
#[derive(Debug)]
pub(crate) enum Input {
    Blank,
    Single(Message),
    Batch(Vec<Message>),
}

impl Input {
    /// Whether a line comes back for it.
    pub fn expects_reply(&self) -> bool {
        let is_answered = |it: &Message| {
            matches!(it, Message::Call { id: Some(_), .. } | Message::Invalid { .. })
        };
        match self {
            Self::Blank => false,
            Self::Single(message) => is_answered(message),
            Self::Batch(messages) => messages.iter().any(is_answered),
        }
    }
}

/// Reads what a client sent, whatever it is. A call of `deep_method` may pass [`MAX_DEPTH`] by
/// [`DEEP_METHOD_LEVELS`].
pub(crate) fn parse(bytes: &[u8], deep_method: &str) -> Input {
    let bytes = trim(bytes);
    let refuse = |id, kind, why| {
        Input::Single(Message::Invalid { id, error: Refusal { kind, message: why } })
    };
    let text = match str::from_utf8(bytes) {
        Ok("") => return Input::Blank,
        Ok(text) => mend_surrogates(text),
        Err(error) => {
            let why = format!("Parse error: invalid UTF-8 at byte {}", error.valid_up_to());
            return refuse(Json::default(), RefusalKind::ParseError, why);
        }
    };
    let shape = Shape::of(bytes);
    let is_deep_method =
        || matches!(Message::parse(&text), Message::Call { method, .. } if method == deep_method);
    if shape.depth > MAX_DEPTH
        && (shape.depth > MAX_DEPTH + DEEP_METHOD_LEVELS || !is_deep_method())
    {
        let why = format!(
            "the message is nested {} levels deep, and the limit is {MAX_DEPTH}; \
             send such data as a string",
            shape.depth
        );
        return refuse(find_id(bytes), RefusalKind::TooLarge, why);
    }
    if shape.values > MAX_VALUES {
        let why = format!(
            "the message holds {} values, and the limit is {MAX_VALUES}; \
             send it in parts, or send such data as a string",
            shape.values
        );
        return refuse(find_id(bytes), RefusalKind::TooLarge, why);
    }
    if !text.starts_with('[') {
        return Input::Single(Message::parse(&text));
    }
    if shape.outer_commas >= MAX_BATCH_MESSAGES {
        let why = format!("a batch takes up to {MAX_BATCH_MESSAGES} messages; split this one");
        return refuse(Json::default(), RefusalKind::TooLarge, why);
    }
    match serde_json::from_str::<Vec<&RawValue>>(&text) {
        Ok(batch) if batch.is_empty() => Input::Single(invalid(None, "the batch is empty")),
        Ok(batch) => Input::Batch(batch.iter().map(|raw| Message::parse(raw.get())).collect()),
        Err(error) => Input::Single(malformed(&error)),
    }
}

/// The refusal of a message that passed the size limit, given its start.
pub(crate) fn too_long(start: &[u8]) -> Message {
    Message::Invalid { id: find_id(trim(start)), error: too_long_error() }
}

pub(crate) fn too_long_error() -> Refusal {
    let limit = MAX_MESSAGE_BYTES >> 20;
    let why = format!("the message is too large: the limit is {limit} MiB; send it in parts");
    Refusal { kind: RefusalKind::TooLarge, message: why }
}

fn trim(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii()
}

#[derive(Deserialize)]
struct Members<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

impl Message {
    /// Reads one message that is not a batch.
    pub fn parse(text: &str) -> Self {
        let members = text.starts_with('{').then(|| serde_json::from_str::<Members>(text));
        match members {
            Some(Ok(members)) => members.into(),
            wrong => match (serde_json::from_str::<IgnoredAny>(text), wrong) {
                (Err(error), _) => malformed(&error),
                (Ok(_), Some(Err(error))) => invalid(None, &error.to_string()),
                (Ok(_), _) => invalid(None, "a message must be an object"),
            },
        }
    }
}

impl From<Members<'_>> for Message {
    fn from(members: Members) -> Self {
        let Members { jsonrpc, id, method, params, result, error } = members;
        if id.is_some_and(|id| !is_id(id)) {
            return invalid(None, "`id` must be a string or a number");
        }
        if jsonrpc.is_some_and(|version| version.get() != r#""2.0""#) {
            return invalid(id, r#"`jsonrpc` must be "2.0", or be left out"#);
        }
        let Some(method) = method else {
            return match (id, error.map(Err).or(result.map(Ok))) {
                (Some(id), Some(outcome)) => {
                    Self::Answer { id: own(id), outcome: outcome.map(own).map_err(own) }
                }
                _ => invalid(id, "`method` is missing"),
            };
        };
        let Ok(method) = serde_json::from_str(method.get()) else {
            return invalid(id, "`method` must be a string");
        };
        let params = match params {
            Some(params) if params.get() != "[]" => own(params),
            _ => Json::of(&serde_json::Map::new()),
        };
        Self::Call { id: id.map(own), method, params }
    }
}

fn own(raw: &RawValue) -> Json {
    raw.to_owned().into()
}

fn is_id(raw: &RawValue) -> bool {
    !raw.get().starts_with(['{', '[', 't', 'f'])
}

fn invalid(id: Option<&RawValue>, why: &str) -> Message {
    let error =
        Refusal { kind: RefusalKind::InvalidRequest, message: format!("Invalid request: {why}") };
    Message::Invalid { id: id.map(own).unwrap_or_default(), error }
}

fn malformed(error: &serde_json::Error) -> Message {
    let error = Refusal {
        kind: RefusalKind::ParseError,
        message: format!("Parse error: malformed JSON: {error}"),
    };
    Message::Invalid { id: Json::default(), error }
}

/// The id of a message that cannot be read whole, or null. With it, the sender's call fails
/// instead of waiting for ever.
fn find_id(start: &[u8]) -> Json {
    struct Finder<'a>(&'a mut Json);

    impl<'de> de::Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(key) = members.next_key::<String>()? {
                let value: &RawValue = members.next_value()?;
                if key == "id" && is_id(value) {
                    *self.0 = mend_surrogates(value.get()).parse().unwrap_or_default();
                    break;
                }
            }
            Ok(())
        }
    }

    let mut id = Json::default();
    // The reading stops short of the message's end, so it always fails.
    let _ = serde_json::Deserializer::from_slice(start).deserialize_map(Finder(&mut id));
    id
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome<T, E> {
    Result(T),
    Error(E),
}

/// The text of a reply.
pub(crate) fn reply(id: &Json, outcome: Result<impl Serialize, impl Serialize>) -> String {
    #[derive(Serialize)]
    struct Reply<'a, O> {
        jsonrpc: &'static str,
        id: &'a Json,
        #[serde(flatten)]
        outcome: O,
    }
    let outcome = outcome.map_or_else(Outcome::Error, Outcome::Result);
    serde_json::to_string(&Reply { jsonrpc: "2.0", id, outcome })
        .expect("protocol types have a JSON form")
}

/// The text of an error reply.
pub(crate) fn failure(id: &Json, error: &impl Serialize) -> String {
    reply(id, Err::<(), _>(error))
}
