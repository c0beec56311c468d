//! All that depends on the operating system. Nothing else names Unix.

mod anchor;
mod files;
mod process;
mod sockets;
mod tls;

pub(crate) use self::{anchor::Anchor, files::*, process::*, sockets::*, tls::crypto};
