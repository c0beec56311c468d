//! Reaching a listener over a websocket, as if it were a local socket.

use std::{io, path::Path, sync::Arc, time::Duration};

use futures_util::{SinkExt, StreamExt};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{
        self, Message,
        client::IntoClientRequest,
        http::{HeaderValue, Uri, header::AUTHORIZATION},
        protocol::{WebSocketConfig, frame::coding::CloseCode},
    },
};
use tokio_util::either::Either;

use super::{ServerError, output::FAREWELL};
use crate::{config::Remote, platform::LocalStream, wire::envelope};

/// The header by which a client gives its working folder, percent-encoded.
pub(super) const CWD_HEADER: &str = "threadle-cwd";
const CONNECT_PATIENCE: Duration = Duration::from_secs(30);
/// A listener pings every 20 seconds, so one that is silent for this long is gone.
const SILENCE: Duration = Duration::from_secs(90);

pub(crate) type WebSocket = WebSocketStream<Either<TcpStream, Box<TlsStream<TcpStream>>>>;

/// Opens a websocket on a `ws://` or `wss://` URL.
pub(crate) async fn open(
    url: &str,
    token: Option<&str>,
    cwd: Option<&Path>,
) -> Result<WebSocket, ServerError> {
    let handshake = async {
        let mut request = url.into_client_request()?;
        if let Some(token) = token {
            request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        if let Some(cwd) = cwd {
            let cwd = utf8_percent_encode(&cwd.to_string_lossy(), NON_ALPHANUMERIC).to_string();
            request.headers_mut().insert(CWD_HEADER, HeaderValue::try_from(cwd)?);
        }
        let stream = stream_to(request.uri()).await?;
        let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        client_async_with_config(request, stream, Some(config.read_buffer_size(16 << 10))).await
    };
    let failed = ServerError::io(format!("connect to {url}"));
    match timeout(CONNECT_PATIENCE, handshake).await {
        Ok(Ok((socket, _))) => Ok(socket),
        Ok(Err(tungstenite::Error::Http(refusal))) => {
            let why = String::from_utf8_lossy(refusal.body().as_deref().unwrap_or_default());
            Err(ServerError::Refused(format!("{url}: {}: {}", refusal.status(), why.trim())))
        }
        Ok(Err(tungstenite::Error::Io(cause))) => Err(failed(cause)),
        Ok(Err(cause)) => Err(failed(io::Error::other(cause))),
        Err(elapsed) => Err(failed(elapsed.into())),
    }
}

async fn stream_to(uri: &Uri) -> io::Result<Either<TcpStream, Box<TlsStream<TcpStream>>>> {
    let (host, is_secure) = match (uri.host(), uri.scheme_str()) {
        (Some(host), Some(scheme @ ("ws" | "wss"))) => {
            (host.trim_matches(['[', ']']), scheme == "wss")
        }
        _ => return Err(io::Error::other("expected a ws:// or wss:// URL")),
    };
    let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    if !is_secure {
        return Ok(Either::Left(stream));
    }
    let config = rustls::ClientConfig::builder_with_provider(crate::platform::crypto())
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map_err(io::Error::other)?;
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    let connector = TlsConnector::from(Arc::new(config.with_no_client_auth()));
    Ok(Either::Right(Box::new(connector.connect(name, stream).await?)))
}

/// A connection to `server`, which speaks as the daemon's socket does.
pub(crate) async fn connect(server: &Remote, cwd: &Path) -> Result<LocalStream, ServerError> {
    let token = server.token.as_ref().map(|token| token.expose());
    let socket = open(&server.url, token, Some(cwd)).await?;
    let (ours, theirs) = LocalStream::pair().map_err(ServerError::io("open a connection"))?;
    // It ends with either side.
    tokio::spawn(carry(socket, ours));
    Ok(theirs)
}

/// Carries lines out as frames, and frames in as lines.
async fn carry(socket: WebSocket, local: LocalStream) {
    let ((mut frames_out, mut frames_in), (lines_in, mut lines_out)) =
        (socket.split(), local.into_split());
    let (unanswered, mut count) = tokio::sync::watch::channel(0_usize);
    let send = async {
        let mut lines = BufReader::new(lines_in).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            if envelope::parse(&line, "").expects_reply() {
                unanswered.send_modify(|count| *count += 1);
            }
            frames_out.send(Message::binary(line)).await.map_err(io::Error::other)?;
        }
        // A websocket cannot be closed in one direction, and the replies are still wanted.
        drop(count.wait_for(|count| *count == 0).await);
        frames_out.close().await.map_err(io::Error::other)
    };
    let receive = async {
        loop {
            let Ok(frame) = timeout(SILENCE, frames_in.next()).await else {
                break "the server has gone silent".to_owned();
            };
            match frame {
                Some(Ok(Message::Text(text))) => {
                    if is_reply(&text) {
                        unanswered.send_modify(|count| *count = count.saturating_sub(1));
                    }
                    if lines_out.write_all(&[text.as_bytes(), b"\n"].concat()).await.is_err() {
                        break String::new();
                    }
                }
                Some(Ok(Message::Close(Some(close)))) if close.code != CloseCode::Normal => {
                    break format!("the server closed the connection: {}", close.reason);
                }
                Some(Ok(Message::Close(_))) | None => break String::new(),
                Some(Ok(_)) => {}
                Some(Err(error)) => {
                    break format!("the connection to the server was lost: {error}");
                }
            }
        }
    };
    let reason = while_writing(receive, send).await;
    let _unheard = lines_out.write_all(&[&[FAREWELL], reason.as_bytes(), b"\n"].concat()).await;
}

/// Whether a message from the server answers a request, or a batch of them.
fn is_reply(message: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Shape {
        method: Option<serde::de::IgnoredAny>,
    }
    message.starts_with('[')
        || serde_json::from_str(message).is_ok_and(|Shape { method }| method.is_none())
}

/// Gives the outcome of `read`, which also learns why a `write` failed.
pub(crate) async fn while_writing<T>(read: impl Future<Output = T>, write: impl Future) -> T {
    let write = async {
        write.await;
        std::future::pending().await
    };
    tokio::select! {
        outcome = read => outcome,
        never = write => never,
    }
}
