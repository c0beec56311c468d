//! JSON-RPC's envelope and framing. Nothing here knows what a method means.

pub(crate) mod envelope;
pub(crate) mod json;
pub(crate) mod limits;
mod lines;
#[cfg(feature = "cli")]
pub(crate) mod peer;

pub(crate) use self::lines::{Frame, Line, Lines};
