//! Durable history: the [`Store`] contract, its backends, and [`Ancestry`], which walks a path.

mod ancestry;
mod body;
mod budget;
mod contract;
mod disk;
mod entry;
mod lane;
mod layered;
mod memory;
mod migrate;
mod ordered;
mod postgres;
mod record;
mod shared;
mod stored;
mod survey;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    ancestry::*, body::*, budget::MemoryBudget, contract::*, disk::open_sled, entry::*, lane::*,
    layered::Layered, migrate::*, postgres::open_postgres, record::*, shared::*, survey::*,
};
