//! The listener: websockets and HTTP, on TCP, with TLS, or on a unix socket.

mod access;
mod bridge;
mod http;
mod routes;
mod tls;

use std::{io, net::SocketAddr, path::Path, sync::Arc};

use axum::{Router, extract::connect_info::Connected, serve::IncomingStream};
use tokio::net::{TcpListener, TcpStream};

use self::{access::Remote, routes::Shared, tls::TlsListener};
pub(crate) use self::{
    access::{Access, home_token, read_token},
    tls::Certificate,
};
use super::{Backend, ServerError};
use crate::platform::{self, LocalListener, LocalStream, SocketFile};

/// A bound socket that is not yet serving.
pub(crate) struct Listener(Socket);

enum Socket {
    Tcp(TcpListener, Option<Certificate>),
    Unix(LocalListener, SocketFile),
}

impl Listener {
    /// Binds `address`, and gives the address bound, which differs when the port is 0.
    pub async fn tcp(
        address: SocketAddr,
        certificate: Option<Certificate>,
    ) -> Result<(Self, SocketAddr), ServerError> {
        let scheme = if certificate.is_some() { "wss" } else { "ws" };
        let failed = || ServerError::io(format!("listen on {scheme}://{address}"));
        let listener = TcpListener::bind(address).await.map_err(failed())?;
        let bound = listener.local_addr().map_err(failed())?;
        Ok((Self(Socket::Tcp(listener, certificate)), bound))
    }

    pub async fn unix(path: &Path) -> Result<Self, ServerError> {
        let failed = ServerError::io(format!("listen on unix://{}", path.display()));
        let (listener, file) = SocketFile::listen(path).await.map_err(failed)?;
        Ok(Self(Socket::Unix(listener, file)))
    }

    /// Serves websockets on every path, and plain requests from `pages`, which need no token.
    /// `watch` is a connection to the backend, which keeps a daemon up.
    pub async fn serve(
        self,
        backend: Backend,
        watch: LocalStream,
        mut access: Access,
        pages: Router,
    ) -> Result<(), ServerError> {
        platform::raise_open_file_limit();
        if let Socket::Tcp(listener, _) = &self.0 {
            access.trust_own_user &= listener.local_addr().is_ok_and(|at| at.ip().is_loopback());
        }
        let shared = Arc::new(Shared::new(backend, access));
        tokio::select! {
            served = self.0.serve(routes::all(&shared, pages)) => served.map_err(ServerError::io("serve websockets")),
            never = shared.keep_backend(watch) => match never {},
        }
    }
}

impl Socket {
    async fn serve(self, app: Router) -> io::Result<()> {
        let app = app.into_make_service_with_connect_info::<Remote>();
        match self {
            Self::Tcp(listener, None) => axum::serve(listener, app).await,
            Self::Tcp(listener, Some(certificate)) => {
                axum::serve(TlsListener::new(listener, certificate), app).await
            }
            Self::Unix(listener, _file) => axum::serve(listener, app).await,
        }
    }
}

impl Remote {
    fn over_tcp(stream: &TcpStream, client: SocketAddr, is_secure: bool) -> Self {
        // Messages are small and flushed when due. If this fails they only come later.
        let _ = stream.set_nodelay(true);
        let plain = |at: SocketAddr| SocketAddr::new(at.ip().to_canonical(), at.port());
        let server = stream.local_addr().unwrap_or(([0, 0, 0, 0], 0).into());
        Self::Tcp { client: plain(client), server: plain(server), is_secure }
    }
}

impl Connected<IncomingStream<'_, TcpListener>> for Remote {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        Self::over_tcp(stream.io(), *stream.remote_addr(), false)
    }
}

impl Connected<IncomingStream<'_, TlsListener>> for Remote {
    fn connect_info(stream: IncomingStream<'_, TlsListener>) -> Self {
        Self::over_tcp(stream.io().get_ref().0, *stream.remote_addr(), true)
    }
}

impl Connected<IncomingStream<'_, LocalListener>> for Remote {
    fn connect_info(stream: IncomingStream<'_, LocalListener>) -> Self {
        Self::Unix { own_user: platform::is_own_user(stream.io()) }
    }
}
