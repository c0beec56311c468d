//! A server's output as a client process reads it: one message to a line, and then a farewell.

use tokio::io::AsyncRead;

use super::ServerError;
use crate::wire::{Frame, Lines};

/// Begins the server's last line, which says why it is the last. No JSON text holds this byte, so a
/// client can tell an orderly end from the server's death without parsing anything.
pub(super) const FAREWELL: u8 = 0x04;

/// The farewell after which there is no use in connecting again.
pub(super) const REVOKED: &str = "the token has expired or been revoked";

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
        self.0.has_more()
    }
}
