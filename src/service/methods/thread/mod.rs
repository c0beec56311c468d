//! The methods on a thread as a whole.

mod goal;
mod list;
mod manage;
mod open;
mod transfer;
mod tree;

pub(crate) use self::{goal::*, list::*, manage::*, open::*, transfer::*, tree::*};
