//! What every importer reads with.

mod blocks;
mod fields;
mod json;
mod lines;
mod source;
mod text;

pub(super) use self::{blocks::*, fields::*, json::*, lines::*, source::*, text::*};
