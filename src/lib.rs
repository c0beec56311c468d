//! A durable session store and broker for agents.

pub mod model;
pub(crate) mod provider;
