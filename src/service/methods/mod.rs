//! The handlers of the methods on threads, turns and items, by subject.

mod context;
mod cursor;
mod environment;
mod fork;
mod goal;
mod item;
mod list;
mod live;
mod manage;
mod open;
mod page;
mod record;
mod settings;
mod tree;

pub(super) use self::{list::Listing, manage::fitting_name, open::own_keys};
pub(crate) use self::{open::opened, settings::absolute};
