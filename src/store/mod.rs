//! Durable history: the [`Store`] contract, its backends, and [`Ancestry`], which walks a path.

mod ancestry;
mod binding;
mod body;
mod budget;
mod contract;
mod disk;
mod entry;
mod lane;
mod layered;
mod memory;
mod migrate;
mod open;
mod ordered;
mod postgres;
mod record;
mod salvaged;
mod shared;
mod stored;
mod survey;
mod table;
mod tag;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    ancestry::*,
    binding::*,
    body::*,
    budget::MemoryBudget,
    contract::*,
    disk::{Findings, RESERVE, Repair, set_aside},
    entry::*,
    lane::*,
    layered::Layered,
    migrate::*,
    open::*,
    record::*,
    salvaged::*,
    shared::*,
    survey::*,
    table::*,
    tag::*,
};
