//! Durable history: the [`Store`] contract, its backends, and [`Trail`], which walks a path.

mod body;
mod contract;
mod disk;
mod entry;
mod lane;
mod layered;
mod memory;
mod ordered;
mod postgres;
mod record;
mod shared;
mod survey;
#[cfg(test)]
mod tests;
mod trail;

pub(crate) use self::{
    body::*, contract::*, disk::open_sled, entry::*, lane::*, layered::Layered,
    postgres::open_postgres, record::*, shared::*, survey::*, trail::*,
};

/// The version of everything that is stored, on every backend. See `docs/storage.md`.
pub(crate) const FORMAT_VERSION: u32 = 1;
