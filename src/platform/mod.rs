//! All that depends on the operating system. Nothing else names Unix.

mod anchor;
mod files;
mod process;
mod sockets;

pub(crate) use self::{anchor::Anchor, files::*, process::*, sockets::*};
