//! A durable session store and broker for agents, on the Codex app-server's wire protocol.
//!
//! - [`client`] is a typed client. It reaches the daemon of a home, a websocket, or a [`Server`]
//!   embedded in this process. Start there.
//! - [`protocol`] has each method's params and result, the notifications and the errors.
//! - [`model`] has threads, turns and items.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | The client, the protocol and the model |
//! | `server` | `Server`, with sled, PostgreSQL and the search index |
//! | `cli`, the default | The `threadle` command |
//!
//! # Compatibility
//!
//! A program that compiles against one release compiles against every later one.
//!
//! - A struct never gains a field unless it is `#[non_exhaustive]`. The members that its JSON has
//!   gained are in [`protocol::Extended`]. Build a value with its `new`, with `Default`, or as a literal.
//! - An enum never gains a case unless it is `#[non_exhaustive]`, and the server sends no other
//!   value for it.
//! - A release may add methods, notifications, error kinds and item types.

// The lower layers hold what only the higher ones use.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, unused_macros))]

#[cfg(feature = "cli")]
mod acp;
#[cfg(feature = "cli")]
mod bridge;
// Public only so that the binary can call it.
#[doc(hidden)]
#[cfg(feature = "cli")]
pub mod cli;
pub mod client;
#[cfg(feature = "cli")]
mod codegen;
mod config;
#[cfg(feature = "server")]
mod context;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing), feature = "cli"))]
mod fuzzing;
#[cfg(feature = "cli")]
mod harness;
#[cfg(feature = "cli")]
mod hooks;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "cli")]
mod mcp;
pub mod model;
mod platform;
pub mod protocol;
#[cfg(feature = "server")]
mod provider;
#[cfg(feature = "server")]
mod recall;
#[cfg(feature = "cli")]
mod resume;
mod rpc;
#[cfg(feature = "server")]
mod search;
#[cfg(feature = "server")]
mod service;
#[cfg(feature = "server")]
mod store;
#[cfg(feature = "cli")]
mod web;
mod wire;

pub use config::{ApiKey, ModelApi, ModelConfig, Options, SettingsError, UnknownModelApi};
#[cfg(feature = "server")]
pub use rpc::Server;
pub use rpc::ServerError;
