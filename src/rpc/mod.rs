//! Dispatch, the transports, and the daemon.
//!
//! A [`Server`] hands each message of a connection to the service. The daemon is a server behind a
//! local socket, and the stdio and websocket transports carry their clients' messages to a server,
//! so they work alike on the daemon and on one in their own process.

#[cfg(feature = "cli")]
mod backend;
#[cfg(feature = "server")]
mod connection;
pub(crate) mod daemon;
#[cfg(feature = "server")]
mod dispatch;
mod error;
#[cfg(feature = "server")]
mod gate;
mod home;
#[cfg(feature = "server")]
mod limits;
mod output;
pub(crate) mod remote;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "cli")]
pub(crate) mod stdio;
mod visitor;
#[cfg(feature = "cli")]
pub(crate) mod ws;

#[cfg(feature = "cli")]
pub(crate) use self::backend::Backend;
pub use self::error::ServerError;
#[cfg(feature = "server")]
pub use self::server::Server;
pub(crate) use self::{daemon::Link, home::Home, output::ServerOutput, visitor::Visitor};

/// This build's version.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
