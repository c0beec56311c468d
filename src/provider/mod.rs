//! Model APIs: their message formats, and streaming calls to them.

mod config;

pub use config::{ApiKey, ModelApi, ModelConfig, UnknownModelApi};
