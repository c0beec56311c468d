//! Connections: who is at the other end, and what waits to be sent there.

mod caller;
mod hub;
mod notice;
mod outbox;
mod peer;
#[cfg(test)]
mod tests;

pub(crate) use self::{caller::Caller, hub::Hub, notice::Notice, peer::*};
