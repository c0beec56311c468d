//! The blocks of a backup. They are stored with postcard, so the order of fields and variants is
//! part of the backup format.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    model::{Seq, ThreadId},
    protocol::Result,
    service::error::invalid,
    store::{BindingRow, Change, FORMAT_VERSION, Lane, LaneId, Position, StoreError, ThreadState},
};

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Record {
    /// Starts a family: each thread's metadata as JSON, and its state.
    Family(Vec<(String, ThreadState)>),
    Lane(LaneId, Lane),
    /// An entry in its stored form.
    Entry(Position, Bytes),
    /// A run of a thread's changes, with the number of the last.
    Changes(ThreadId, Seq, Vec<Change>),
    FamilyEnd,
    /// Starts a block, with its number from 0. The blocks of format 1 have none.
    Block(u64),
    /// The note of a redaction.
    Redaction(Uuid, String),
    Binding(BindingRow),
}

pub(super) fn encode(records: &[Record]) -> String {
    BASE64_STANDARD.encode(
        postcard::to_stdvec(&(FORMAT_VERSION, records)).expect("records have a postcard form"),
    )
}

pub(super) fn decode(block: &str) -> Result<Vec<Record>> {
    let malformed = |cause: &dyn std::fmt::Display| {
        invalid(format!("block: this is no block of a backup: {cause}"))
    };
    let bytes = BASE64_STANDARD.decode(block).map_err(|cause| malformed(&cause))?;
    let (version, records) =
        postcard::take_from_bytes::<u32>(&bytes).map_err(|cause| malformed(&cause))?;
    if version > FORMAT_VERSION {
        return Err(StoreError::NewerFormat(version).into());
    }
    postcard::from_bytes(records).map_err(|cause| malformed(&cause))
}
