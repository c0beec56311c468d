//! Turns what an importer finds into events: opens and closes turns, gives ids, joins each call
//! with its result, and moves the head.

mod blocks;
mod calls;
mod recorder;
mod resume;
mod speech;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod turns;

pub(super) use self::{
    recorder::{Position, Recorder},
    resume::{Resumable, read_lines},
    tools::{Outcome, patch_changes},
    tree::{Link, Parent, Queue, Tree},
};
