//! A durable session store and broker for agents.

pub mod model;
