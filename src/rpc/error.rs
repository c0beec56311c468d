//! Why a server could not be opened or reached.

use std::{io, path::PathBuf};

use crate::protocol;

/// Why a server could not be opened, reached or kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// A file, socket or process failed.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was being done.
        action: String,
        /// The system's error.
        cause: io::Error,
    },
    /// The home, or the process that listens in it, is another user's.
    #[error("{} belongs to another user; set THREADLE_HOME to a folder of your own", .0.display())]
    OtherUser(PathBuf),
    /// A daemon owns the home.
    #[error(
        "a daemon (process {pid}) owns {}; use it, or end it with `threadle daemon stop`",
        .home.display()
    )]
    DaemonOwnsHome {
        /// The home.
        home: PathBuf,
        /// The daemon's process id.
        pid: u32,
    },
    /// A process that admits no others owns the home.
    #[error(
        "process {pid} has {} to itself, as with --no-daemon; wait for it, or use another home",
        .home.display()
    )]
    HomeInUse {
        /// The home.
        home: PathBuf,
        /// The owner's process id.
        pid: u32,
    },
    /// The store would not open.
    #[error("{}", .0.message)]
    Store(protocol::Error),
    /// The daemon would not start, or turned the connection away.
    #[error("{0}")]
    Refused(String),
    /// The server turned the token away: as `forbidden`, or as `busy` at its limit.
    #[error("{}", .0.message)]
    Denied(protocol::Error),
    /// The server ended the connection.
    #[error("{0}")]
    Disconnected(String),
}

impl ServerError {
    /// For `map_err`: says what was being done when the system failed.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }
}
