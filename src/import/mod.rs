//! Imports other tools' sessions, as a client of the protocol: the server never opens a path.
//!
//! A source that has not changed costs a `stat`, through the [`ledger`]. One that has grown is read
//! from its [`checkpoint`], and only the events past the thread's [`cursor`] are sent. One that
//! reads differently, because it was rewritten or the importer is better, goes through a [`merge`].
//! Of a session that threadle wrote, only what follows its seed is imported: see [`seeded`].

mod batches;
mod checkpoint;
mod cursor;
mod digest;
mod error;
mod follow;
mod importer;
mod ledger;
mod merge;
mod pass;
mod reading;
mod report;
mod seeded;
mod upload;

pub(crate) use self::{
    error::ImportError,
    follow::{follow, is_excluded, stored_thread},
    importer::{Importer, import_file},
    report::{Report, Status},
};
