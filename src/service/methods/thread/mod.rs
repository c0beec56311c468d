//! The methods on a thread as a whole.

mod delete;
mod goal;
mod guard;
mod list;
mod manage;
mod open;
mod transfer;
mod tree;

pub(crate) use self::{
    delete::*, goal::*, guard::*, list::*, manage::*, open::*, transfer::*, tree::*,
};
