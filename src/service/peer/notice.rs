//! Messages on their way out, serialized once for any number of peers.

use bytes::Bytes;
use serde::Serialize;

use super::Identity;
use crate::{model::now_ms, protocol::Notification};

/// One message and its line feed, with nothing else in it that any reader takes for a line's end.
#[derive(Debug, Clone)]
pub(crate) struct Line(Bytes);

impl Line {
    /// Frames `json`, which must be valid JSON.
    pub fn new(json: impl Into<Vec<u8>>) -> Self {
        let mut json = json.into();
        if line_breaks(&json).next().is_some() {
            json = without_line_breaks(&json);
        }
        json.push(b'\n');
        Self(json.into())
    }

    pub fn of(message: &impl Serialize) -> Self {
        Self::new(serde_json::to_vec(message).expect("protocol types have a JSON form"))
    }

    pub fn bytes(&self) -> &Bytes {
        &self.0
    }
}

/// Each line break's offset and length, and what to write in its place. In valid JSON a raw CR or
/// LF is white space, and U+2028 and U+2029 are inside strings.
fn line_breaks(json: &[u8]) -> impl Iterator<Item = (usize, usize, &'static str)> {
    memchr::memchr3_iter(b'\n', b'\r', 0xE2, json).filter_map(|at| match json[at..] {
        [0xE2, 0x80, 0xA8, ..] => Some((at, 3, r"\u2028")),
        [0xE2, 0x80, 0xA9, ..] => Some((at, 3, r"\u2029")),
        [0xE2, ..] => None,
        _ => Some((at, 1, " ")),
    })
}

fn without_line_breaks(json: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(json.len() + 16);
    let mut copied = 0;
    for (at, length, replacement) in line_breaks(json) {
        out.extend_from_slice(&json[copied..at]);
        out.extend_from_slice(replacement.as_bytes());
        copied = at + length;
    }
    out.extend_from_slice(&json[copied..]);
    out
}

/// A notification or a server request. Cloning is cheap.
#[derive(Debug, Clone)]
pub(crate) struct Notice {
    line: Line,
    /// The name that a client can opt out of. A request has none.
    optional: Option<&'static str>,
    extended: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: P,
    #[serde(skip_serializing_if = "Option::is_none")]
    emitted_at_ms: Option<i64>,
}

impl Notice {
    pub fn new<N: Notification>(notification: &N) -> Self {
        Self::named(N::METHOD, notification)
    }

    /// A notification whose params are not typed, such as one that is relayed.
    pub fn named(method: &'static str, params: &impl Serialize) -> Self {
        let emitted_at_ms = Some(now_ms());
        let line = Line::of(&Outgoing { jsonrpc: "2.0", id: None, method, params, emitted_at_ms });
        Self { line, optional: Some(method), extended: false }
    }

    pub fn request(id: u64, method: &str, params: &impl Serialize) -> Self {
        let message =
            Outgoing { jsonrpc: "2.0", id: Some(id), method, params, emitted_at_ms: None };
        Self { line: Line::of(&message), optional: None, extended: false }
    }

    /// The same notice, for peers with `extendedItems` only.
    pub fn extended(self) -> Self {
        Self { extended: true, ..self }
    }

    /// Its size on the wire.
    pub fn size(&self) -> usize {
        self.line.bytes().len()
    }

    pub(super) fn is_for(&self, client: &Identity) -> bool {
        (client.extended_items || !self.extended)
            && !self.optional.is_some_and(|method| client.opted_out.contains(method))
    }

    pub(super) fn line(&self) -> &Line {
        &self.line
    }
}
