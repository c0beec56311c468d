//! All that depends on the operating system. Nothing else names Unix.

#[allow(dead_code)]
mod files;
mod process;
mod sockets;

pub(crate) use self::{files::*, process::*, sockets::*};
