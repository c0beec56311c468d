//! The daemon: the one process that owns a home, for every client process that uses it.

mod connect;
mod handshake;
mod launch;
mod log;
#[cfg(feature = "cli")]
mod serve;

#[cfg(feature = "cli")]
pub(crate) use self::serve::Daemon;
pub(crate) use self::{
    connect::{Link, connect, status, stop},
    handshake::Status,
    launch::{DETACH, DETACHED, detach, report_start},
    log::Log,
};
