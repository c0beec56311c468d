//! A durable session store and broker for agents.

pub mod cli;
pub mod client;
mod codegen;
mod context;
mod harness;
mod import;
mod mcp;
pub mod model;
pub mod protocol;
pub(crate) mod provider;
mod rpc;
mod search;
mod service;
mod store;
mod web;

pub use provider::{ApiKey, ModelApi, ModelConfig, UnknownModelApi};
pub use rpc::{Options, Server, ServerError};
