//! The framing between a server and its doors: a message a line, and then a farewell.

use std::{io, mem};

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::ServerError;

/// Begins the server's last line, which says why it is the last. No JSON text holds this byte, so a
/// door can tell an orderly end from the server's death without parsing anything.
pub(super) const FAREWELL: u8 = 0x04;

const LOST: &str = "the connection to the daemon was lost: it died, or was killed. Every \
                    acknowledged write is stored; connect again to start a new daemon";

/// What it means that the server's output ended, given the text of its farewell if it made one.
/// The text is empty when the client ended the conversation, and had all its answers.
pub(super) fn ending(farewell: Option<&[u8]>) -> Result<(), ServerError> {
    let reason = match farewell.map(<[u8]>::trim_ascii) {
        Some([]) => return Ok(()),
        Some(reason) => String::from_utf8_lossy(reason).into_owned(),
        None => LOST.to_owned(),
    };
    Err(ServerError::Disconnected(reason))
}

/// A line, without its line feed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Frame {
    Whole(Vec<u8>),
    /// The start of a line that passed the limit. The rest is skipped.
    TooLong(Vec<u8>),
    /// What followed the last line feed when the input ended.
    Unterminated(Vec<u8>),
}

/// Splits input at line feeds, and at nothing else, in bounded memory.
#[derive(Debug)]
pub(super) struct Lines<R> {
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
}

/// A server's output, as messages.
#[derive(Debug)]
pub(crate) struct ServerOutput<R>(Lines<R>);

impl<R: AsyncRead + Unpin> ServerOutput<R> {
    pub fn new(input: R) -> Self {
        Self(Lines::new(input, usize::MAX))
    }

    /// The next message, or none after an orderly end. Cancelling this loses nothing.
    pub async fn next(&mut self) -> Result<Option<String>, ServerError> {
        match self.0.next().await {
            Ok(Some(Frame::Whole(line))) => match line.split_first() {
                Some((&FAREWELL, reason)) => ending(Some(reason)).map(|()| None),
                _ => String::from_utf8(line).map(Some).map_err(|_| {
                    ServerError::Disconnected("the server sent invalid UTF-8".to_owned())
                }),
            },
            _ => ending(None).map(|()| None),
        }
    }

    /// Whether another whole message has already arrived.
    pub fn has_more(&self) -> bool {
        memchr::memchr(b'\n', self.0.input.buffer()).is_some()
    }
}
