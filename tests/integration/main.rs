//! Conversations with the real binary.

mod api_rules;
mod harness;
mod search;
mod setup;
mod stand_in;

mod access;
mod broker;
mod care;
mod catch_up;
mod codex_order;
mod commands;
mod compaction;
mod compaction_chains;
mod compaction_model;
mod continuity;
mod crashes;
mod daemon;
mod envelope;
mod environment;
mod export;
mod floods;
mod formats;
mod generated;
mod histories;
mod import;
mod limits;
mod model;
mod model_errors;
mod postgres;
mod recording;
mod runner;
mod rust_client;
mod threads;
mod tree;
