//! The first line each way on the daemon's socket. Clients and daemons of different versions meet
//! here, so these shapes may only gain optional members.

use std::{io, time::Duration};

use semver::Version;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::AsyncWriteExt;

use crate::{
    config::postgres,
    model::{Json, TokenDigest},
    platform::LocalStream,
    protocol,
    wire::{Frame, Line, Lines},
};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 64 << 10;

/// A client's first line.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Hello {
    pub version: String,
    #[serde(rename = "wish")]
    pub kind: HelloKind,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum HelloKind {
    /// To speak the protocol. `client` stays unread until the versions have been compared.
    Serve {
        store: Option<String>,
        #[serde(rename = "door")]
        client: Json,
        /// A daemon without [`Status::checks_tokens`] would ignore it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token: Option<TokenDigest>,
    },
    Status,
    Stop,
}

/// The daemon's first line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Greeting {
    Welcome(Status),
    /// It is exiting, to make way for the client's newer version.
    Retiring,
    Refused(String),
    /// The hello's token was turned away.
    Denied(protocol::Error),
}

/// A running daemon.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub pid: u32,
    pub version: String,
    /// `sled` or `postgres`.
    pub store: String,
    pub connections: usize,
    /// Whether it has a connection, a running turn or an ephemeral thread.
    pub busy: bool,
    /// In Unix seconds.
    pub started_at: i64,
    /// Whether it knows of tokens and of HTTP requests.
    #[serde(default)]
    pub checks_tokens: bool,
}

/// Stands for a store's URL, which may hold a password.
pub(super) fn store_fingerprint(url: Option<&str>) -> Option<String> {
    url.map(|url| blake3::hash(postgres::identify(url).as_bytes()).to_string())
}

/// Whether version `a` is later than `b`. One that is no version is the earliest.
pub(super) fn is_newer(a: &str, b: &str) -> bool {
    Version::parse(a).ok() > Version::parse(b).ok()
}

pub(super) async fn send(socket: &mut LocalStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(Line::of(message).bytes()).await
}

/// Reads one line. Each side then waits for the other, so nothing behind it is read by mistake.
pub(super) async fn receive<T: DeserializeOwned>(socket: &mut LocalStream) -> io::Result<T> {
    match tokio::time::timeout(PATIENCE, Lines::new(socket, MAX_BYTES).next()).await?? {
        // The parser's own message could quote a key.
        Some(Frame::Whole(line)) => {
            serde_json::from_slice(&line).map_err(|_| io::ErrorKind::InvalidData.into())
        }
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
