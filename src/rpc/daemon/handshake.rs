//! The first line each way on the daemon's socket. Doors and daemons of different versions meet
//! here, so these shapes may only gain optional members.

use std::{io, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{io::AsyncWriteExt, net::UnixStream};

use crate::{
    model::Json,
    rpc::lines::{Frame, Lines},
    service::Line,
};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 64 << 10;

/// A door's first line.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Hello {
    pub version: String,
    pub wish: Wish,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Wish {
    /// To speak the protocol. `door` stays unread until the versions have been compared.
    Serve {
        store: Option<String>,
        door: Json,
    },
    Status,
    Stop,
}

/// The daemon's first line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Greeting {
    Welcome(Status),
    /// It is exiting, to make way for the door's newer version.
    Retiring,
    Refused(String),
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
}

/// Stands for a store's URL, which may hold a password.
pub(super) fn store_fingerprint(url: Option<&str>) -> Option<String> {
    url.map(|url| blake3::hash(url.as_bytes()).to_string())
}

/// Whether version `a` is a later release than `b`.
pub(super) fn is_newer(a: &str, b: &str) -> bool {
    let release = |version: &str| -> Vec<u64> {
        version.split(['.', '-', '+']).take(3).map(|part| part.parse().unwrap_or(0)).collect()
    };
    release(a) > release(b)
}

pub(super) async fn send(socket: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(Line::of(message).bytes()).await
}

/// Reads one line. Each side then waits for the other, so nothing behind it is read by mistake.
pub(super) async fn receive<T: DeserializeOwned>(socket: &mut UnixStream) -> io::Result<T> {
    match tokio::time::timeout(PATIENCE, Lines::new(socket, MAX_BYTES).next()).await?? {
        // The parser's own message could quote a key.
        Some(Frame::Whole(line)) => {
            serde_json::from_slice(&line).map_err(|_| io::ErrorKind::InvalidData.into())
        }
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
