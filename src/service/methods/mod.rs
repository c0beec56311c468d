//! Every handler, and nothing else. Each has the name that its row in the protocol's table gives.

mod agent;
mod codex;
mod context;
mod handover;
mod item;
mod record;
mod search;
mod store;
mod thread;
mod token;
mod turn;

pub(crate) use self::{
    agent::*, codex::*, context::*, handover::*, item::*, record::*, search::*, store::*,
    thread::*, token::*, turn::*,
};
