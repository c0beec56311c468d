//! Who may open a websocket.

use std::{
    fs,
    io::{self, Write},
    net::SocketAddr,
    path::Path,
};

use axum::http::{HeaderMap, StatusCode, header};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::platform;
use crate::rpc::{Home, ServerError};

/// A browser cannot set headers on a websocket, so it offers its token as a subprotocol.
const TOKEN_PROTOCOL: &str = "bearer.";

/// Headers by which a proxy shows that the real client is someone else.
const FORWARDING: [&str; 7] = [
    "forwarded",
    "via",
    "x-forwarded",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
];

/// The token that the home keeps for its listeners. The first call makes it.
pub(crate) fn home_token(home: &Home) -> Result<String, ServerError> {
    let path = home.token();
    if !path.exists() {
        write_new_token(home).map_err(ServerError::io(format!("write {}", path.display())))?;
    }
    read_token(&path)
}

fn write_new_token(home: &Home) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(home.path())?;
    writeln!(file, "{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(home.token()) {
        // Another listener made it in the same moment.
        Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        written => written.map(drop).map_err(Into::into),
    }
}

pub(crate) fn read_token(path: &Path) -> Result<String, ServerError> {
    let token = fs::read_to_string(path).and_then(|text| match text.trim() {
        "" => Err(io::Error::other("the file is empty")),
        token => Ok(token.to_owned()),
    });
    token.map_err(ServerError::io(format!("read a token from {}", path.display())))
}

/// A listener's rules.
#[derive(Debug)]
pub(crate) struct Access {
    /// The SHA-256 digest of the bearer token.
    pub token_digest: [u8; 32],
    /// Whether this user's own programs need no token on a listener bound to loopback.
    pub trust_own_user: bool,
    /// The origins that a browser may connect from, beside the listener's own.
    pub origins: Vec<String>,
}

/// Where a request came from.
#[derive(Debug, Clone, Copy)]
pub(super) enum Remote {
    Tcp { client: SocketAddr, server: SocketAddr },
    Unix { own_user: bool },
}

pub(super) type Refusal = (StatusCode, &'static str);

const NO_TOKEN: Refusal = (
    StatusCode::UNAUTHORIZED,
    "send `Authorization: Bearer TOKEN`, with the token from --ws-token-file, or else from \
     ws-token in threadle's home\n",
);
const WRONG_TOKEN: Refusal = (StatusCode::UNAUTHORIZED, "the bearer token is wrong\n");
const WRONG_ORIGIN: Refusal =
    (StatusCode::FORBIDDEN, "this origin may not connect; name it with --allow-origin\n");

impl Access {
    /// Admits the holders of `token`, and nobody else.
    pub fn new(token: &str) -> Self {
        Self::from_digest(Sha256::digest(token).into())
    }

    pub fn from_digest(token_digest: [u8; 32]) -> Self {
        Self { token_digest, trust_own_user: false, origins: Vec::new() }
    }

    pub(super) async fn check(&self, remote: Remote, headers: &HeaderMap) -> Result<(), Refusal> {
        let origin = headers.get(header::ORIGIN);
        if origin.is_some_and(|origin| !self.allows(origin.to_str().unwrap_or(""), remote)) {
            return Err(WRONG_ORIGIN);
        }
        if let Some(token) = offered_token(headers) {
            let matches = Sha256::digest(token)[..].ct_eq(&self.token_digest);
            return if matches.into() { Ok(()) } else { Err(WRONG_TOKEN) };
        }
        // A browser or a proxy runs as this user, but speaks for someone else.
        let speaks_for_itself = origin.is_none() && !is_forwarded(headers);
        if self.trust_own_user && speaks_for_itself && remote.is_own_user().await {
            return Ok(());
        }
        Err(NO_TOKEN)
    }

    fn allows(&self, origin: &str, remote: Remote) -> bool {
        let is = |allowed: &str| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin);
        // The Host header is no evidence of the listener's own name: any site can resolve to it.
        let is_own = match remote {
            Remote::Tcp { server, .. } => {
                is(&format!("http://{server}"))
                    || server.ip().is_loopback()
                        && is(&format!("http://localhost:{}", server.port()))
            }
            Remote::Unix { .. } => false,
        };
        is_own || self.origins.iter().any(|allowed| is(allowed))
    }
}

impl Remote {
    async fn is_own_user(self) -> bool {
        match self {
            Self::Unix { own_user } => own_user,
            Self::Tcp { client, server } => {
                let look_up = move || platform::is_own_tcp_client(client, server);
                client.ip().is_loopback()
                    && tokio::task::spawn_blocking(look_up).await.unwrap_or(false)
            }
        }
    }
}

fn is_forwarded(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| FORWARDING.iter().any(|known| name.as_str().starts_with(known)))
}

fn offered_token(headers: &HeaderMap) -> Option<Vec<u8>> {
    let texts = |name| headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
    let in_header = texts(header::AUTHORIZATION).find_map(|value| {
        let (scheme, token) = value.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().into())
    });
    in_header.or_else(|| {
        texts(header::SEC_WEBSOCKET_PROTOCOL)
            .flat_map(|list| list.split(','))
            .find_map(|name| URL_SAFE_NO_PAD.decode(name.trim().strip_prefix(TOKEN_PROTOCOL)?).ok())
    })
}
