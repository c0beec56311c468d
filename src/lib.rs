//! A durable session store and broker for agents, on the Codex app-server's wire protocol.
//!
//! - [`client`] is a typed client. It reaches the daemon of a home, a websocket, or a [`Server`]
//!   embedded in this process. Start there.
//! - [`protocol`] has each method's params and result, the notifications and the errors.
//! - [`model`] has threads, turns and items.
//!
//! # Compatibility
//!
//! A release may add methods, notifications, error kinds, item types and optional fields without
//! counting that as a break. So build a value with its `new`, or with `..Default::default()`, and
//! end a struct's pattern with `..`.

// Public only so that the binary can call it.
#[doc(hidden)]
pub mod cli;
pub mod client;
mod codegen;
mod config;
mod context;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod harness;
mod import;
mod mcp;
pub mod model;
mod platform;
pub mod protocol;
mod provider;
mod recall;
mod rpc;
mod search;
mod service;
mod store;
mod web;
mod wire;

pub use config::{ApiKey, ModelApi, ModelConfig, Options, SettingsError, UnknownModelApi};
pub use rpc::{Server, ServerError};
