//! The websocket transport, on TCP or on a unix socket.

mod access;
mod bridge;

use std::{io, net::SocketAddr, path::Path, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{
        ConnectInfo, FromRequestParts, Request, State, WebSocketUpgrade, connect_info::Connected,
    },
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
    serve::IncomingStream,
};
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;

use self::access::Remote;
pub(crate) use self::access::{Access, home_token, read_token};
use super::{Backend, ServerError, ServerOutput};
use crate::{
    platform::{self, LocalListener, LocalStream, SocketFile},
    wire::limits::MAX_MESSAGE_BYTES,
};

/// The subprotocol that is agreed to when a client offers it beside its token.
const SUBPROTOCOL: &str = "threadle";

/// A websocket cannot skip a message. So one that is over the server's limit is still read, up to
/// this size, and refused by the server with the connection intact.
const MAX_FRAME_BYTES: usize = 2 * MAX_MESSAGE_BYTES;

/// How long clients get to hear why the listener is ending.
const CLOSING_PATIENCE: Duration = Duration::from_secs(1);

/// A bound socket that is not yet serving.
pub(crate) struct Listener(Socket);

enum Socket {
    Tcp(TcpListener),
    Unix(LocalListener, SocketFile),
}

struct Shared {
    backend: Backend,
    access: Access,
    bridges: TaskTracker,
}

impl Listener {
    /// Binds `address`, and gives the address bound, which differs when the port is 0.
    pub async fn tcp(address: SocketAddr) -> Result<(Self, SocketAddr), ServerError> {
        let failed = || ServerError::io(format!("listen on ws://{address}"));
        let listener = TcpListener::bind(address).await.map_err(failed())?;
        let bound = listener.local_addr().map_err(failed())?;
        Ok((Self(Socket::Tcp(listener)), bound))
    }

    pub async fn unix(path: &Path) -> Result<Self, ServerError> {
        let failed = ServerError::io(format!("listen on unix://{}", path.display()));
        let (listener, file) = SocketFile::listen(path).await.map_err(failed)?;
        Ok(Self(Socket::Unix(listener, file)))
    }

    /// Serves websockets on every path, and plain requests from `pages`, which need no token.
    /// `watch` is a connection to the backend: it keeps a daemon up, and its end ends the listener.
    pub async fn serve(
        self,
        backend: Backend,
        watch: LocalStream,
        mut access: Access,
        pages: Router,
    ) -> Result<(), ServerError> {
        platform::raise_open_file_limit();
        if let Socket::Tcp(listener) = &self.0 {
            access.trust_own_user &= listener.local_addr().is_ok_and(|at| at.ip().is_loopback());
        }
        let shared = Arc::new(Shared { backend, access, bridges: TaskTracker::new() });
        let app = pages
            .route("/readyz", get(()))
            .route("/healthz", get(()))
            .fallback((StatusCode::BAD_REQUEST, "this address takes websocket connections\n"))
            .layer(middleware::from_fn_with_state(shared.clone(), upgrade));
        let mut watch = ServerOutput::new(watch);
        let outcome = tokio::select! {
            served = self.0.serve(app) => served.map_err(ServerError::io("serve websockets")),
            ended = watch.next() => ended.map(drop),
        };
        shared.bridges.close();
        let _unheard = tokio::time::timeout(CLOSING_PATIENCE, shared.bridges.wait()).await;
        outcome
    }
}

impl Socket {
    async fn serve(self, app: Router) -> io::Result<()> {
        let app = app.into_make_service_with_connect_info::<Remote>();
        match self {
            Self::Tcp(listener) => axum::serve(listener, app).await,
            Self::Unix(listener, _file) => axum::serve(listener, app).await,
        }
    }
}

impl Connected<IncomingStream<'_, TcpListener>> for Remote {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // Messages are small and flushed when due. If this fails they only come later.
        let _ = stream.io().set_nodelay(true);
        let plain = |at: SocketAddr| SocketAddr::new(at.ip().to_canonical(), at.port());
        let server = stream.io().local_addr().unwrap_or(([0, 0, 0, 0], 0).into());
        Self::Tcp { client: plain(*stream.remote_addr()), server: plain(server) }
    }
}

impl Connected<IncomingStream<'_, LocalListener>> for Remote {
    fn connect_info(stream: IncomingStream<'_, LocalListener>) -> Self {
        Self::Unix { own_user: platform::is_own_user(stream.io()) }
    }
}

/// Takes the requests that ask for a websocket, and passes the rest on.
async fn upgrade(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(remote): ConnectInfo<Remote>,
    request: Request,
    pages: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut parts, &()).await else {
        return pages.run(Request::from_parts(parts, body)).await;
    };
    if let Err((status, why)) = shared.access.check(remote, &parts.headers).await {
        return (status, [(header::WWW_AUTHENTICATE, "Bearer")], why).into_response();
    }
    let server = match shared.backend.open().await {
        Ok(link) => link.socket,
        Err(why) => return (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")).into_response(),
    };
    upgrade
        .protocols([SUBPROTOCOL])
        // The default of 128 KiB would be most of what a quiet subscriber costs.
        .read_buffer_size(16 << 10)
        .max_frame_size(MAX_FRAME_BYTES)
        .max_message_size(MAX_FRAME_BYTES)
        .on_upgrade(move |client| shared.bridges.track_future(bridge::bridge(client, server)))
}
