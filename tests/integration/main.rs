//! Conversations with the real binary.

mod api_rules;
mod harness;
mod search;
mod stand_in;

mod access;
mod commands;
mod compaction;
mod compaction_model;
mod continuity;
mod daemon;
mod envelope;
mod environment;
mod formats;
mod generated;
mod histories;
mod limits;
mod model_errors;
mod runner;
mod rust_client;
