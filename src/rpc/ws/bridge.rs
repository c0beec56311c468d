//! Carries one websocket's frames to the server as lines, and its lines back as frames.

use std::{error::Error as _, time::Duration};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    time::{Instant, interval_at, timeout},
};
use tokio_tungstenite::tungstenite;

use crate::{
    model::Json,
    platform::LocalStream,
    protocol::{Error, ErrorKind},
    rpc::{ServerOutput, output::REVOKED},
    wire::envelope,
};

/// Pings keep proxies from closing a quiet connection, and make TCP notice a vanished client.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);
/// The longest reason that a close frame holds.
const MAX_REASON_BYTES: usize = 123;

/// Why a websocket is closed from this side.
struct Close {
    code: u16,
    reason: String,
    /// The error for a message that the websocket's own rules do not let a connection survive.
    error: Option<Error>,
}

pub(super) async fn bridge(client: WebSocket, server: LocalStream) {
    let (mut to_client, from_client) = client.split();
    let (from_server, to_server) = server.into_split();
    let close = tokio::select! {
        close = carry_in(from_client, to_server) => close,
        close = carry_out(from_server, &mut to_client) => close,
    };
    let goodbye = async {
        if let Some(Close { code, mut reason, error }) = close {
            if let Some(error) = error {
                to_client.feed(Message::text(envelope::failure(&Json::default(), &error))).await?;
            }
            while reason.len() > MAX_REASON_BYTES {
                reason.pop();
            }
            let frame = CloseFrame { code, reason: reason.into() };
            to_client.feed(Message::Close(Some(frame))).await?;
        }
        to_client.close().await
    };
    let _unheard = timeout(CLOSE_PATIENCE, goodbye).await;
}

async fn carry_in(
    mut client: SplitStream<WebSocket>,
    mut server: impl AsyncWrite + Unpin,
) -> Option<Close> {
    loop {
        let message = match client.next().await? {
            Ok(message @ (Message::Text(_) | Message::Binary(_))) => Vec::from(message.into_data()),
            Ok(Message::Ping(_) | Message::Pong(_)) => continue,
            Ok(Message::Close(_)) => return None,
            Err(error) => return fatal(&error),
        };
        // If the server has gone, the other direction learns why.
        let _ = server.write_all(&as_line(message)).await;
    }
}

/// To JSON a tab is just what a line feed is: white space outside a string, an error inside.
pub(super) fn as_line(mut message: Vec<u8>) -> Vec<u8> {
    if memchr::memchr(b'\n', &message).is_some() {
        message.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b'\t');
    }
    message.push(b'\n');
    message
}

fn fatal(error: &axum::Error) -> Option<Close> {
    let (code, error) = match error.source()?.downcast_ref()? {
        tungstenite::Error::Capacity(_) => (close_code::SIZE, envelope::too_long_error().into()),
        tungstenite::Error::Utf8(_) => {
            let why = "Parse error: invalid UTF-8 in a text frame";
            (close_code::INVALID, Error::new(ErrorKind::ParseError, why))
        }
        _ => return None,
    };
    Some(Close { code, reason: error.message.clone(), error: Some(error) })
}

async fn carry_out(
    server: impl AsyncRead + Unpin,
    client: &mut SplitSink<WebSocket, Message>,
) -> Option<Close> {
    let mut server = ServerOutput::new(server);
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let message = tokio::select! {
            line = server.next() => match line {
                Ok(line) => Message::text(line?),
                Err(why) => {
                    let reason = why.to_string();
                    let code = if reason.ends_with(REVOKED) { close_code::POLICY } else { close_code::AGAIN };
                    return Some(Close { code, reason, error: None });
                }
            },
            _ = pings.tick() => Message::Ping(Default::default()),
        };
        client.feed(message).await.ok()?;
        if !server.has_more() {
            client.flush().await.ok()?;
        }
    }
}
