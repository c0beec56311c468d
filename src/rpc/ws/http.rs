//! What a listener answers over plain HTTP: calls, metrics, and whether it is ready.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::json;
use tokio::{io::AsyncWriteExt, sync::Mutex, time::timeout};

use super::{
    bridge::as_line,
    routes::{Admitted, Shared},
};
use crate::{
    platform::LocalStream,
    protocol::*,
    rpc::{ServerError, ServerOutput, VERSION, Visitor, connection::Connection},
    wire::{Line, envelope, limits::MAX_MESSAGE_BYTES},
};

const READY_PATIENCE: Duration = Duration::from_secs(3);
/// Anyone may ask, so an answer is kept for this long.
const READY_FOR: Duration = Duration::from_millis(250);

const JSON: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// When the store was last tried, and whether it answered.
pub(super) type Readiness = Mutex<Option<(Instant, bool)>>;

/// `POST /rpc`
pub(super) async fn rpc(Extension(admitted): Extension<Admitted>, body: Body) -> Response {
    let Ok(body) = to_bytes(body, MAX_MESSAGE_BYTES).await else {
        let error =
            envelope::failure(&Default::default(), &Error::from(envelope::too_long_error()));
        return (StatusCode::PAYLOAD_TOO_LARGE, JSON, error).into_response();
    };
    if body.trim_ascii().is_empty() {
        return (StatusCode::BAD_REQUEST, "send a JSON-RPC request, or a batch\n").into_response();
    }
    match exchange(admitted.take(), body.into()).await {
        Ok(Some(reply)) => (JSON, reply).into_response(),
        Ok(None) => StatusCode::NO_CONTENT.into_response(),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")).into_response(),
    }
}

/// `GET /metrics`
pub(super) async fn metrics(Extension(admitted): Extension<Admitted>) -> Response {
    match call(admitted.take(), StoreMetricsParams {}).await {
        Ok(metrics) => ([(header::CONTENT_TYPE, OPEN_METRICS)], metrics.text).into_response(),
        Err(error) if error.kind == ErrorKind::Forbidden => {
            (StatusCode::FORBIDDEN, format!("{error}\n")).into_response()
        }
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")).into_response(),
    }
}

/// `GET /readyz`. It is public, so it does not say what is wrong.
pub(super) async fn ready(State(shared): State<Arc<Shared>>) -> Response {
    let mut readiness = shared.readiness.lock().await;
    let is_ready = match *readiness {
        Some((tried, is_ready)) if tried.elapsed() < READY_FOR => is_ready,
        _ => {
            let read = async {
                let visitor = Visitor { is_stateless: true, ..Visitor::default() };
                let list = ThreadListParams { limit: Some(1), ..Default::default() };
                call(shared.backend.open_for(&visitor).await.ok()?.socket, list).await.ok()
            };
            let is_ready = matches!(timeout(READY_PATIENCE, read).await, Ok(Some(_)));
            readiness.insert((Instant::now(), is_ready)).1
        }
    };
    if is_ready {
        ().into_response()
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the store does not answer\n").into_response()
    }
}

async fn call<P: Request>(server: LocalStream, params: P) -> Result<P::Response> {
    #[derive(Deserialize)]
    struct Reply<T> {
        result: Option<T>,
        error: Option<Error>,
    }
    let request = json!({"id": 1, "method": P::METHOD, "params": params}).to_string();
    let failed = |cause: String| Error::new(ErrorKind::Storage, cause);
    let reply = exchange(server, request.into()).await.map_err(|it| failed(it.to_string()))?;
    let reply: Reply<_> =
        serde_json::from_str(&reply.unwrap_or_default()).map_err(|it| failed(it.to_string()))?;
    reply.result.ok_or_else(|| reply.error.unwrap_or_else(|| failed("no reply".to_owned())))
}

/// Sends one message over a new connection, and gives its reply if it has one.
async fn exchange(server: LocalStream, message: Vec<u8>) -> Result<Option<String>, ServerError> {
    let hello = json!({"method": InitializeParams::METHOD, "params": {
        "clientInfo": {"name": "http", "version": VERSION},
        "capabilities": {"extendedItems": true},
    }});
    let (is_answered, (input, mut output)) =
        (Connection::parse(&message).expects_reply(), server.into_split());
    // If the server has gone, its output says why.
    let _ = output.write_all(&[&Line::of(&hello).bytes()[..], &as_line(message)].concat()).await;
    if !is_answered {
        let _ = output.shutdown().await;
    }
    ServerOutput::new(input).next().await
}
