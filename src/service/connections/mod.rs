//! Connections: who is at the other end, and what waits to be sent there.

mod caller;
mod grant;
mod hub;
mod notice;
mod outbox;
mod peer;
mod signal;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    caller::Caller,
    grant::{Grant, Pass},
    hub::Hub,
    notice::Notice,
    peer::*,
    signal::*,
};
