//! A listener's routes. Each is behind the check of access, unless it is named as public here.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Router,
    extract::{ConnectInfo, FromRequestParts, Request, State, WebSocketUpgrade},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use percent_encoding::percent_decode;
use tokio::sync::Notify;
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::{Access, access::Remote, bridge, http};
use crate::{
    platform::LocalStream,
    protocol::ErrorKind,
    rpc::{Backend, ServerError, ServerOutput, Visitor, remote::CWD_HEADER},
    wire::limits::MAX_MESSAGE_BYTES,
};

/// The subprotocol that is agreed to when a client offers it beside its token.
const SUBPROTOCOL: &str = "threadle";

/// A websocket cannot skip a message. So one that is over the server's limit is still read, up to
/// this size, and refused by the server with the connection intact.
const MAX_FRAME_BYTES: usize = 2 * MAX_MESSAGE_BYTES;

pub(super) struct Shared {
    pub backend: Backend,
    pub readiness: http::Readiness,
    access: Access,
    /// Told of each connection that reaches the backend.
    reached: Notify,
}

/// An admitted client's own connection to the server.
#[derive(Clone)]
pub(super) struct Admitted(Arc<parking_lot::Mutex<Option<LocalStream>>>);

impl Shared {
    pub fn new(backend: Backend, access: Access) -> Self {
        Self { backend, readiness: http::Readiness::default(), access, reached: Notify::new() }
    }

    /// Keeps a daemon from going idle. One that has ended is not started again until a client
    /// comes, so that whoever stopped it can repair or upgrade the store.
    pub async fn keep_backend(&self, first: LocalStream) -> Infallible {
        let mut watch = Some(first);
        loop {
            if let Some(socket) = watch {
                let _ended = ServerOutput::new(socket).next().await;
                tracing::warn!("the server has ended; the next client starts it again");
            }
            self.reached.notified().await;
            watch = self.backend.open().await.ok().map(|link| link.socket);
        }
    }

    /// Checks a request's access, and connects it to the server.
    async fn admit(
        &self,
        remote: Remote,
        headers: &HeaderMap,
        is_stateless: bool,
    ) -> Result<LocalStream, Response> {
        let admitted = async {
            let token = self
                .access
                .check(remote, headers)
                .await
                .map_err(|(status, why)| (status, why.to_owned()))?;
            let cwd = headers
                .get(CWD_HEADER)
                .map(|it| percent_decode(it.as_bytes()).decode_utf8_lossy().into_owned());
            let link = self.backend.open_for(&Visitor { token, cwd, is_stateless }).await;
            link.map_err(|error| (status_of(&error), format!("{error}\n")))
        };
        match admitted.await {
            Ok(link) => {
                self.reached.notify_waiters();
                Ok(link.socket)
            }
            Err((status, why)) => {
                tracing::warn!(from = %remote, status = status.as_u16(), "refused a client");
                Err((status, [(header::WWW_AUTHENTICATE, "Bearer")], why).into_response())
            }
        }
    }
}

fn status_of(error: &ServerError) -> StatusCode {
    match error {
        ServerError::Denied(denial) if denial.kind == ErrorKind::Forbidden => {
            StatusCode::UNAUTHORIZED
        }
        ServerError::Denied(denial) if denial.kind == ErrorKind::Busy => {
            StatusCode::TOO_MANY_REQUESTS
        }
        _ => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl Admitted {
    pub fn take(&self) -> LocalStream {
        self.0.lock().take().expect("one handler serves a request")
    }
}

pub(super) fn all(shared: &Arc<Shared>, pages: Router) -> Router {
    let origins =
        shared.access.origins.iter().map(|it| it.trim_end_matches('/').to_ascii_lowercase());
    let origins = origins.filter_map(|origin| HeaderValue::try_from(origin).ok());
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins))
        .allow_methods([Method::POST])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE]);
    let closed = Router::new()
        .route("/rpc", post(http::rpc))
        .route("/metrics", get(http::metrics))
        .fallback((
            StatusCode::BAD_REQUEST,
            "this address takes websocket connections, and POST /rpc\n",
        ))
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
        .layer(cors);
    pages
        .route("/healthz", get(()))
        .route("/readyz", get(http::ready).with_state(shared.clone()))
        .fallback_service(closed)
        .layer(middleware::from_fn_with_state(shared.clone(), upgrade))
}

async fn guard(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(remote): ConnectInfo<Remote>,
    mut request: Request,
    route: Next,
) -> Result<Response, Response> {
    let server = shared.admit(remote, request.headers(), true).await?;
    request.extensions_mut().insert(Admitted(Arc::new(Some(server).into())));
    Ok(route.run(request).await)
}

/// Takes the requests that ask for a websocket, and passes the rest on.
async fn upgrade(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(remote): ConnectInfo<Remote>,
    request: Request,
    routes: Next,
) -> Result<Response, Response> {
    let (mut parts, body) = request.into_parts();
    let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut parts, &()).await else {
        return Ok(routes.run(Request::from_parts(parts, body)).await);
    };
    let server = shared.admit(remote, &parts.headers, false).await?;
    Ok(upgrade
        .protocols([SUBPROTOCOL])
        // The default of 128 KiB would be most of what a quiet subscriber costs.
        .read_buffer_size(16 << 10)
        .max_frame_size(MAX_FRAME_BYTES)
        .max_message_size(MAX_FRAME_BYTES)
        .on_upgrade(move |client| bridge::bridge(client, server)))
}
