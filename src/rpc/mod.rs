//! Dispatch, the transports, and the daemon.
//!
//! A [`Server`] hands each message of a connection to the service. The daemon is a server behind a
//! local socket, and the stdio and websocket transports carry their clients' messages to a server,
//! so they work alike on the daemon and on one in their own process.

mod backend;
mod connection;
pub(crate) mod daemon;
mod dispatch;
mod error;
mod home;
mod limits;
mod output;
mod server;
pub(crate) mod stdio;
pub(crate) mod ws;

pub(crate) use self::{backend::Backend, daemon::Link, home::Home, output::ServerOutput};
pub use self::{error::ServerError, server::Server};

/// This build's version.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
