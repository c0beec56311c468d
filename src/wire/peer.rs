//! One end of a JSON-RPC connection over a pair of byte streams, where both ends may call.

use std::{collections::HashMap, io, sync::Arc};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::{mpsc, oneshot},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Frame, Line, Lines,
    envelope::{self, Input, Message, Refusal},
    json::Json,
    limits::MAX_MESSAGE_BYTES,
};

/// How many messages may wait in each direction. Past that, the sender waits.
const QUEUE: usize = 256;

/// What the other end sent unasked.
#[derive(Debug)]
pub(crate) enum Incoming {
    Request {
        id: Json,
        method: String,
        params: Json,
    },
    Notification {
        method: String,
        params: Json,
    },
    /// A line that is no message. A server answers it with an error.
    Invalid {
        id: Json,
        error: Refusal,
    },
}

/// Why a message had no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PeerError {
    /// The other end's error object.
    #[error("{0}")]
    Refused(Json),
    #[error("the connection has ended")]
    Closed,
}

/// Those who wait for a reply. There are none, for good, once the input has ended.
type Callers = Arc<Mutex<Option<Waiting>>>;

#[derive(Debug, Default)]
struct Waiting {
    last_id: u64,
    replies: HashMap<u64, oneshot::Sender<Result<Json, Json>>>,
}

/// A clone shares the connection, which ends with the last of them.
#[derive(Debug, Clone)]
pub(crate) struct Peer {
    /// `None` asks for an orderly end.
    outgoing: mpsc::Sender<Option<Line>>,
    callers: Callers,
    _carrier: Arc<AbortOnDropHandle<()>>,
}

#[derive(Serialize)]
struct Call<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: P,
}

impl Peer {
    /// The receiver ends with the input. A reply is handed over only once all that came before it
    /// is in the receiver, so keep reading that during a call.
    pub fn new(
        input: impl AsyncRead + Unpin + Send + 'static,
        output: impl AsyncWrite + Unpin + Send + 'static,
    ) -> (Self, mpsc::Receiver<Incoming>) {
        let (outgoing, queued) = mpsc::channel(QUEUE);
        let (received, incoming) = mpsc::channel(QUEUE);
        let callers = Arc::new(Mutex::new(Some(Waiting::default())));
        let reading = read(input, received, Arc::clone(&callers));
        let carrier = tokio::spawn(async {
            // Whoever sends next learns that a write failed.
            let ((), _) = tokio::join!(reading, write(output, queued));
        });
        (Self { outgoing, callers, _carrier: Arc::new(AbortOnDropHandle::new(carrier)) }, incoming)
    }

    pub async fn call(&self, method: &str, params: impl Serialize) -> Result<Json, PeerError> {
        let (sender, reply) = oneshot::channel();
        let id = {
            let mut callers = self.callers.lock();
            let waiting = callers.as_mut().ok_or(PeerError::Closed)?;
            waiting.replies.retain(|_, caller| !caller.is_closed());
            waiting.last_id += 1;
            waiting.replies.insert(waiting.last_id, sender);
            waiting.last_id
        };
        let line = Line::of(&Call { jsonrpc: "2.0", id: Some(id), method, params });
        self.send(line).await?;
        reply.await.map_err(|_| PeerError::Closed)?.map_err(PeerError::Refused)
    }

    pub async fn notify(&self, method: &str, params: impl Serialize) -> Result<(), PeerError> {
        let line = Line::of(&Call { jsonrpc: "2.0", id: None, method, params });
        self.send(line).await
    }

    /// Answers the request `id` with a result, or with an error object.
    pub async fn reply(
        &self,
        id: &Json,
        outcome: Result<impl Serialize, impl Serialize>,
    ) -> Result<(), PeerError> {
        let line = Line::new(envelope::reply(id, outcome));
        self.send(line).await
    }

    /// Ends the output for every clone, once all that was sent is written.
    pub async fn close(&self) {
        if self.outgoing.send(None).await.is_ok() {
            self.outgoing.closed().await;
        }
    }

    async fn send(&self, line: Line) -> Result<(), PeerError> {
        self.outgoing.send(Some(line)).await.map_err(|_| PeerError::Closed)
    }
}

async fn read(input: impl AsyncRead + Unpin, received: mpsc::Sender<Incoming>, callers: Callers) {
    let mut lines = Lines::new(input, MAX_MESSAGE_BYTES);
    while let Ok(Some(frame)) = lines.next().await {
        for message in messages(frame) {
            let incoming = match message {
                Message::Call { id: Some(id), method, params } => {
                    Incoming::Request { id, method, params }
                }
                Message::Call { id: None, method, params } => {
                    Incoming::Notification { method, params }
                }
                Message::Invalid { id, error } => Incoming::Invalid { id, error },
                Message::Answer { id, outcome } => {
                    let take = |id: u64| callers.lock().as_mut()?.replies.remove(&id);
                    // The caller may have stopped waiting.
                    let _ = id.read().and_then(take).map(|caller| caller.send(outcome));
                    continue;
                }
            };
            // With nobody to read these, replies still have to arrive.
            let _ = received.send(incoming).await;
        }
    }
    callers.lock().take();
}

fn messages(frame: Frame) -> Vec<Message> {
    match frame {
        Frame::TooLong(start) => vec![envelope::too_long(&start)],
        Frame::Whole(line) | Frame::Unterminated(line) => match envelope::parse(&line, "") {
            Input::Blank => Vec::new(),
            Input::Single(message) => vec![message],
            Input::Batch(messages) => messages,
        },
    }
}

async fn write(
    mut output: impl AsyncWrite + Unpin,
    mut queued: mpsc::Receiver<Option<Line>>,
) -> io::Result<()> {
    while let Some(Some(line)) = queued.recv().await {
        output.write_all(line.bytes()).await?;
        output.flush().await?;
    }
    output.shutdown().await
}
