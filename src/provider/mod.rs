//! Model APIs: their message formats, and streaming calls to them.

mod call;
mod object;
mod project;
mod render;
mod usage;

#[cfg(any(test, fuzzing))]
pub(crate) use self::call::read_in_pieces;
pub(crate) use self::{
    call::{CallOptions, Channel, Delta, Model, ModelError, Progress, Reply, Tool, complete},
    project::project,
    render::{render, tool_name},
    usage::usage,
};
