//! Work that no request waits for.

mod replication;
mod sweeper;

pub(crate) use self::{replication::Replication, sweeper::Sweeper};
