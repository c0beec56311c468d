//! Serving TLS.

use std::{io, net::SocketAddr, path::Path, sync::Arc, time::Duration};

use axum::serve::Listener;
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::timeout,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::{platform, rpc::ServerError};

const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);
const MAX_HANDSHAKES: usize = 1024;

/// A chain of certificates, and the key of the first.
pub(crate) struct Certificate(TlsAcceptor);

impl Certificate {
    /// Reads two PEM files.
    pub fn read(chain: &Path, key: &Path) -> Result<Self, ServerError> {
        let unreadable = |what: &str, path: &Path, cause| {
            ServerError::io(format!("read a PEM {what} from {}", path.display()))(io::Error::other(
                cause,
            ))
        };
        let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
        let certificates = certificates.map_err(|cause| unreadable("certificate", chain, cause))?;
        let private =
            PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable("key", key, cause))?;
        let config = ServerConfig::builder_with_provider(platform::crypto())
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, private))
            .map_err(io::Error::other)
            .map_err(ServerError::io(format!(
                "serve {} with the key {}",
                chain.display(),
                key.display()
            )))?;
        Ok(Self(TlsAcceptor::from(Arc::new(config))))
    }
}

/// Shakes hands with many clients at once, so that a slow one holds up no other.
pub(super) struct TlsListener {
    socket: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(socket: TcpListener, Certificate(acceptor): Certificate) -> Self {
        Self { socket, acceptor, handshakes: JoinSet::new() }
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, client) = Listener::accept(&mut self.socket), if self.handshakes.len() < MAX_HANDSHAKES => {
                    let handshake = timeout(HANDSHAKE_PATIENCE, self.acceptor.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, client)) });
                }
                Some(done) = self.handshakes.join_next() => {
                    if let Ok(Some(accepted)) = done {
                        return accepted;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}
