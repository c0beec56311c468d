//! The index's fields. No text is stored, only terms and positions in the store.

use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions,
};

use crate::{
    model::{Seq, ThreadId},
    store::LaneId,
};

/// Raise this when a field or the making of terms changes: an index of another version is rebuilt.
pub(super) const VERSION: u32 = 2;

/// The terms that `item/search` ranks by. Phrases are checked against the store, which saves
/// the space of word positions.
pub(super) const WORDS: Field = Field::from_field_id(0);
/// The words of user and agent messages as written, for substrings.
pub(super) const SAID: Field = Field::from_field_id(1);
/// The item's type.
pub(super) const TYPE: Field = Field::from_field_id(2);
pub(super) const LANE: Field = Field::from_field_id(3);
pub(super) const DEPTH: Field = Field::from_field_id(4);
/// The item's place among those of its entry.
pub(super) const PART: Field = Field::from_field_id(5);
/// How far a thread's changes are indexed. It has documents of its own, so that it is committed
/// together with the items that it accounts for.
pub(super) const PROGRESS: Field = Field::from_field_id(6);

/// A term of every message. Like the next, it is no word.
pub(super) const SAID_ANYTHING: &str = "*";
/// The term that stands for a word too long to index.
pub(super) const SAID_LONG_WORD: &str = "+";

pub(super) fn schema() -> Schema {
    // Terms arrive ready made, a space apart.
    let terms = TextFieldIndexing::default().set_tokenizer("whitespace");
    let ranked = terms.clone().set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("words", TextOptions::default().set_indexing_options(ranked));
    schema.add_text_field(
        "said",
        TextOptions::default().set_indexing_options(terms.set_fieldnorms(false)),
    );
    schema.add_text_field("type", STRING);
    schema.add_bytes_field("lane", INDEXED);
    schema.add_u64_field("depth", FAST);
    schema.add_u64_field("part", FAST);
    schema.add_bytes_field("progress", INDEXED);
    schema.build()
}

pub(super) fn lane_term(lane: LaneId) -> Vec<u8> {
    [&lane.thread.as_bytes()[..], &lane.number.to_be_bytes()].concat()
}

pub(super) fn parse_lane(term: &[u8]) -> Option<LaneId> {
    let (thread, number) = term.split_first_chunk()?;
    Some(LaneId {
        thread: ThreadId::from_bytes(*thread),
        number: u32::from_be_bytes(number.try_into().ok()?),
    })
}

/// The seq is inverted, so that a thread's first term is its latest.
pub(super) fn progress_term(thread: ThreadId, seq: Seq) -> Vec<u8> {
    [&thread.as_bytes()[..], &(!seq).to_be_bytes()].concat()
}

pub(super) fn parse_progress(thread: ThreadId, term: &[u8]) -> Option<Seq> {
    Some(!Seq::from_be_bytes(term.strip_prefix(thread.as_bytes())?.try_into().ok()?))
}
