//! Model APIs: their message formats, and streaming calls to them.

mod call;
mod call_kind;
mod guess;
mod object;
mod project;
mod render;
mod usage;

#[cfg(any(test, fuzzing))]
pub(crate) use self::call::read_in_pieces;
pub(crate) use self::{
    call::{CallOptions, Channel, Delta, Model, ModelError, Progress, Reply, Tool, complete},
    guess::guess_format,
    project::{is_built_in, project, project_as_released},
    render::{Bookmarks, Rendered, Replay, tool_name, translate},
    usage::usage,
};
