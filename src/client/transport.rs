//! Carries a client's messages over a local socket or a websocket.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use tokio::{io::AsyncWriteExt, sync::mpsc};
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes, protocol::frame::coding::CloseCode};

use super::Inbox;
use crate::{
    platform::LocalStream,
    rpc::{
        ServerError, ServerOutput,
        remote::{self, WebSocket, while_writing},
    },
    wire::Line,
};

type Queued = mpsc::Receiver<Option<Line>>;

pub(super) enum Transport {
    Socket(LocalStream),
    WebSocket(Box<WebSocket>),
}

/// Ends the inbox even when the task that carries it is aborted.
struct Carrying(Arc<Inbox>);

impl Drop for Carrying {
    fn drop(&mut self) {
        self.0.end(Ok(()));
    }
}

impl Transport {
    pub async fn websocket(url: &str, token: Option<&str>) -> Result<Self, ServerError> {
        Ok(Self::WebSocket(Box::new(remote::open(url, token, None).await?)))
    }

    /// Runs until the connection ends.
    pub async fn carry(self, queued: Queued, inbox: Arc<Inbox>) {
        let inbox = Carrying(inbox);
        let ending = match self {
            Self::Socket(socket) => carry_lines(socket, queued, &inbox.0).await,
            Self::WebSocket(socket) => carry_frames(*socket, queued, &inbox.0).await,
        };
        inbox.0.end(ending.map_err(Into::into));
    }
}

async fn carry_lines(
    socket: LocalStream,
    mut queued: Queued,
    inbox: &Inbox,
) -> Result<(), ServerError> {
    let (input, mut output) = socket.into_split();
    let read = async {
        let mut input = ServerOutput::new(input);
        while let Some(line) = input.next().await? {
            inbox.receive(&line);
        }
        Ok(())
    };
    let write = async move {
        while let Some(Some(line)) = queued.recv().await {
            output.write_all(line.bytes()).await?;
        }
        output.shutdown().await
    };
    while_writing(read, write).await
}

async fn carry_frames(
    socket: WebSocket,
    mut queued: Queued,
    inbox: &Inbox,
) -> Result<(), ServerError> {
    let (mut output, mut input) = socket.split();
    let read = async {
        let reason = loop {
            match input.next().await {
                Some(Ok(Message::Text(text))) => inbox.receive(&text),
                Some(Ok(Message::Close(Some(close)))) if close.code != CloseCode::Normal => {
                    break close.reason.to_string();
                }
                Some(Ok(Message::Close(_))) | None => return Ok(()),
                Some(Ok(_)) => {}
                Some(Err(error)) => break error.to_string(),
            }
        };
        Err(ServerError::Disconnected(format!("the websocket closed: {reason}")))
    };
    let write = async move {
        while let Some(Some(line)) = queued.recv().await {
            output.send(Message::Text(Utf8Bytes::try_from(line.bytes().clone())?)).await?;
        }
        output.close().await
    };
    while_writing(read, write).await
}
