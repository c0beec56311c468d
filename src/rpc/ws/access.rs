//! Who may reach the server through a listener.

use std::{
    fmt, fs,
    io::{self, Write},
    net::{IpAddr, SocketAddr},
    path::Path,
};

use axum::http::{HeaderMap, StatusCode, header, uri::Authority};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use uuid::Uuid;

use crate::rpc::{Home, ServerError};
use crate::{model::TokenDigest, platform};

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
    Tcp { client: SocketAddr, server: SocketAddr, is_secure: bool },
    Unix { own_user: bool },
}

pub(super) type Refusal = (StatusCode, &'static str);

const NO_TOKEN: Refusal = (
    StatusCode::UNAUTHORIZED,
    "send `Authorization: Bearer TOKEN`, with a token from `threadle token create`, from \
     --ws-token-file, or else from ws-token in threadle's home\n",
);
const WRONG_ORIGIN: Refusal =
    (StatusCode::FORBIDDEN, "this origin may not connect; name it with --allow-origin\n");

impl Access {
    /// Admits the holders of `token`, who may do everything, and of the store's tokens.
    pub fn new(token: &str) -> Self {
        Self::from_digest(Sha256::digest(token).into())
    }

    pub fn from_digest(token_digest: [u8; 32]) -> Self {
        Self { token_digest, trust_own_user: false, origins: Vec::new() }
    }

    /// Gives the token that the server must look up, or none for a client that may do everything.
    pub(super) async fn check(
        &self,
        remote: Remote,
        headers: &HeaderMap,
    ) -> Result<Option<TokenDigest>, Refusal> {
        let origin = headers.get(header::ORIGIN);
        if origin.is_some_and(|origin| !self.allows(origin.to_str().unwrap_or(""), remote)) {
            return Err(WRONG_ORIGIN);
        }
        if let Some(token) = offered_token(headers) {
            let matches = Sha256::digest(&token)[..].ct_eq(&self.token_digest);
            return Ok(bool::from(!matches).then(|| TokenDigest::of(&token)));
        }
        // A browser or a proxy runs as this user, but speaks for someone else.
        let speaks_for_itself =
            origin.is_none() && !is_forwarded(headers) && !may_be_rebound(remote, headers);
        if self.trust_own_user && speaks_for_itself && remote.is_own_user().await {
            return Ok(None);
        }
        Err(NO_TOKEN)
    }

    fn allows(&self, origin: &str, remote: Remote) -> bool {
        let is = |allowed: &str| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin);
        // The Host header is no evidence of the listener's own name: any site can resolve to it.
        let is_own = match remote {
            Remote::Tcp { server, is_secure, .. } => {
                let scheme = if is_secure { "https" } else { "http" };
                is(&format!("{scheme}://{server}"))
                    || server.ip().is_loopback()
                        && is(&format!("{scheme}://localhost:{}", server.port()))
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
            Self::Tcp { client, server, .. } => {
                let look_up = move || platform::is_own_tcp_client(client, server);
                client.ip().is_loopback()
                    && tokio::task::spawn_blocking(look_up).await.unwrap_or(false)
            }
        }
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { client, .. } => client.fmt(f),
            Self::Unix { .. } => f.write_str("a unix socket"),
        }
    }
}

/// A page whose name resolves to loopback sends no `Origin` with a GET, but its name as the `Host`.
fn may_be_rebound(remote: Remote, headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local =
        |host: &str| host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    matches!(remote, Remote::Tcp { .. })
        && !headers.contains_key(header::SEC_WEBSOCKET_KEY)
        && host.is_some_and(|host| !is_local(host.host()))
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
