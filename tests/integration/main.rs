//! Conversations with the real binary.

mod api_rules;
mod harness;
mod stand_in;

mod envelope;
mod generated;
