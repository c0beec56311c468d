//! JSON-RPC: the envelope, the connection loop, the daemon and its doors.
//!
//! A [`Server`] speaks one framing, a message a line on a unix socket. Every transport is a door
//! that carries those lines, so it works alike on the daemon and on a server in its own process.

mod backend;
mod connection;
pub(crate) mod daemon;
pub(crate) mod envelope;
mod error;
mod home;
pub(crate) mod limits;
pub(crate) mod lines;
mod options;
pub(crate) mod platform;
mod registry;
mod server;
pub(crate) mod stdio;
pub(crate) mod ws;

pub(crate) use backend::{Backend, Link};
pub use error::ServerError;
pub(crate) use home::Home;
pub use options::Options;
pub use server::Server;

/// This build's version.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
