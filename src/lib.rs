//! A durable session store and broker for agents.

pub(crate) mod codegen;
mod context;
pub mod model;
pub mod protocol;
pub(crate) mod provider;
