//! The framing on a byte stream: one message to a line.

use std::{io, mem};

use bytes::Bytes;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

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

/// A line, without its line feed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    Whole(Vec<u8>),
    /// The start of a line that passed the limit. The rest is skipped.
    TooLong(Vec<u8>),
    /// What followed the last line feed when the input ended.
    Unterminated(Vec<u8>),
}

/// Splits input at line feeds, and at nothing else, in bounded memory.
#[derive(Debug)]
pub(crate) struct Lines<R> {
    input: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    skipping: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R, limit: usize) -> Self {
        let input = BufReader::with_capacity(16 << 10, input);
        Self { input, limit, line: Vec::new(), skipping: false }
    }

    /// The next line, or none at the end of the input. Cancelling this loses nothing.
    pub async fn next(&mut self) -> io::Result<Option<Frame>> {
        loop {
            let buffer = self.input.fill_buf().await?;
            if buffer.is_empty() {
                let rest = mem::take(&mut self.line);
                return Ok((!rest.is_empty()).then_some(Frame::Unterminated(rest)));
            }
            let end = memchr::memchr(b'\n', buffer);
            let used = end.map_or(buffer.len(), |end| end + 1);
            if self.skipping {
                self.skipping = end.is_none();
                self.input.consume(used);
                continue;
            }
            self.line.extend_from_slice(&buffer[..end.unwrap_or(used)]);
            self.input.consume(used);
            if self.line.len() > self.limit {
                self.skipping = end.is_none();
                return Ok(Some(Frame::TooLong(mem::take(&mut self.line))));
            }
            if end.is_some() {
                return Ok(Some(Frame::Whole(mem::take(&mut self.line))));
            }
        }
    }

    /// Whether another whole line has already arrived.
    pub fn has_more(&self) -> bool {
        memchr::memchr(b'\n', self.input.buffer()).is_some()
    }
}
