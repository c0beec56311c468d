//! A thread as the events that make it, on its way out or in, and the sessions bound to it.

mod bindings;
mod branches;
mod export;
mod import;

pub(crate) use self::{
    bindings::{Session, bind, bindings, delete},
    export::export,
    import::import,
};
