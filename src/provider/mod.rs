//! Model APIs: their message formats, and streaming calls to them.

mod config;
mod object;
mod project;
mod render;
mod usage;

pub use self::config::{ApiKey, ModelApi, ModelConfig, UnknownModelApi};
pub(crate) use self::{
    project::project,
    render::{Rendered, render},
    usage::usage,
};
