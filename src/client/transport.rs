//! Carries a client's messages over a local socket or a websocket.

use std::{future, io, sync::Arc};

use futures_util::{SinkExt, StreamExt};
use tokio::{io::AsyncWriteExt, net::TcpStream, sync::mpsc};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{
        self, Message, Utf8Bytes,
        client::IntoClientRequest,
        http::header::AUTHORIZATION,
        protocol::{WebSocketConfig, frame::coding::CloseCode},
    },
};

use super::Inbox;
use crate::{
    platform::LocalStream,
    rpc::{ServerError, ServerOutput},
    wire::Line,
};

type WebSocket = WebSocketStream<MaybeTlsStream<TcpStream>>;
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
        let connect = async {
            let mut request = url.into_client_request()?;
            if let Some(token) = token {
                request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
            }
            let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
            let no_delay = true;
            connect_async_with_config(request, Some(config.read_buffer_size(16 << 10)), no_delay)
                .await
        };
        match connect.await {
            Ok((socket, _)) => Ok(Self::WebSocket(Box::new(socket))),
            Err(tungstenite::Error::Http(refusal)) => {
                let why = String::from_utf8_lossy(refusal.body().as_deref().unwrap_or_default());
                Err(ServerError::Refused(format!("{url}: {}: {}", refusal.status(), why.trim())))
            }
            Err(cause) => {
                Err(ServerError::io(format!("connect to {url}"))(io::Error::other(cause)))
            }
        }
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

/// Gives the outcome of `read`, which also learns why a `write` failed.
async fn while_writing<T>(read: impl Future<Output = T>, write: impl Future) -> T {
    let write = async {
        write.await;
        future::pending().await
    };
    tokio::select! {
        outcome = read => outcome,
        never = write => never,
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
