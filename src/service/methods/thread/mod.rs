//! The methods on a thread as a whole.

mod goal;
mod guard;
mod list;
mod manage;
mod open;
mod transfer;
mod tree;

pub(crate) use self::{goal::*, guard::*, list::*, manage::*, open::*, transfer::*, tree::*};
