//! What must hold of the parsers on any input. Each function panics if it does not.
//!
//! `fuzz/` builds the crate with `--cfg fuzzing`, and calls them. No other build makes them public.

mod envelope;
mod importers;
mod streams;
#[cfg(test)]
mod tests;

pub use self::{envelope::envelope, importers::importers, streams::streams};
