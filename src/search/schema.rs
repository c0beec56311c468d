//! The index's fields. No text is stored, only terms and positions in the store.

use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, NumericOptions, STRING, Schema, TextFieldIndexing,
    TextOptions,
};

use crate::{
    model::{Seq, ThreadId},
    store::LaneId,
};

/// Raise this when a field or the making of terms changes: an index of another version is rebuilt.
pub(super) const VERSION: u32 = 3;

/// The terms that `item/search` ranks by.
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
/// Each two words in a row, which is how a phrase is found with no word positions.
pub(super) const PAIRS: Field = Field::from_field_id(7);
/// When an item was written, or a thread created, in Unix seconds.
pub(super) const TIME: Field = Field::from_field_id(8);
/// The number of the item's `Source`.
pub(super) const SOURCE: Field = Field::from_field_id(9);
/// The ends of the paths of the files that the item changed.
pub(super) const FILE: Field = Field::from_field_id(10);
/// The words of a thread's title, and of all its label.
pub(super) const TITLE: Field = Field::from_field_id(11);
pub(super) const LABEL: Field = Field::from_field_id(12);
/// The terms that find a thread's label, and the halves of the id that it leads back to.
pub(super) const THREAD: Field = Field::from_field_id(13);
pub(super) const THREAD_HIGH: Field = Field::from_field_id(14);
pub(super) const THREAD_LOW: Field = Field::from_field_id(15);

/// A term of every message. Like the next, it is no word.
pub(super) const SAID_ANYTHING: &str = "*";
/// The term that stands for a word too long to index.
pub(super) const SAID_LONG_WORD: &str = "+";

pub(super) fn schema() -> Schema {
    // Terms arrive ready made, a space apart.
    let terms = TextFieldIndexing::default().set_tokenizer("whitespace");
    let ranked = terms.clone().set_index_option(IndexRecordOption::WithFreqs);
    let unranked = TextOptions::default().set_indexing_options(terms.set_fieldnorms(false));
    let whole = TextFieldIndexing::default().set_tokenizer("raw").set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_text_field("words", TextOptions::default().set_indexing_options(ranked));
    schema.add_text_field("said", unranked.clone());
    schema.add_text_field("type", STRING);
    schema.add_bytes_field("lane", INDEXED);
    schema.add_u64_field("depth", FAST);
    schema.add_u64_field("part", FAST);
    schema.add_bytes_field("progress", INDEXED);
    schema.add_u64_field("pairs", NumericOptions::default().set_indexed());
    schema.add_i64_field("time", FAST);
    schema.add_u64_field("source", FAST);
    schema.add_text_field("file", TextOptions::default().set_indexing_options(whole));
    schema.add_text_field("title", unranked.clone());
    schema.add_text_field("label", unranked);
    schema.add_bytes_field("thread", INDEXED);
    schema.add_u64_field("thread_high", FAST);
    schema.add_u64_field("thread_low", FAST);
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
