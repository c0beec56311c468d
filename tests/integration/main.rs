//! Conversations with the real binary.

mod harness;

mod envelope;
