//! A thread as the events that make it, on its way out or in.

mod branches;
mod export;
mod import;

pub(crate) use self::{export::export, import::import};
