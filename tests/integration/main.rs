//! Conversations with the real binary.

mod harness;

mod envelope;
mod generated;
