//! Relevance: BM25 within the scope, plus a share of the scores of each item's neighbours.
//!
//! An answer seldom repeats the words of its question, but it follows a message that has them.

use std::sync::Arc;

use tantivy::fieldnorm::FieldNormReader;

use super::{
    postings::Posting,
    segment::Segment,
    snapshot::{Layout, MARGIN},
};

/// BM25's saturation of repeated words, and its discount for long texts.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What an item gets of the scores of the two items before it, its own, and the two after.
const SHARES: [f32; 2 * MARGIN + 1] = [0.2, 0.7, 1.0, 0.3, 0.2];
/// The reward for an exact spelling, in units of its rarity. No other spelling can earn as much,
/// however often it and its neighbours repeat it.
const EXACT: f32 = (K1 + 1.0) * (SHARES[0] + SHARES[1] + SHARES[2] + SHARES[3] + SHARES[4]);
/// What another form of a word counts for, beside the form that was asked for.
const OTHER_FORM: f32 = 0.85;

/// How an item's text came to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// Someone chose the words: a message, a thought, a summary.
    Said = 1,
    /// A command or an edit.
    Done = 2,
    /// A file or a log that a tool printed. It holds every word, and decides nothing.
    Printed = 3,
}

impl Source {
    pub(super) fn from_number(number: u64) -> Self {
        let sources = [Self::Done, Self::Printed];
        sources.into_iter().find(|source| *source as u64 == number).unwrap_or(Self::Said)
    }

    fn weight(self) -> f32 {
        match self {
            Self::Said => 1.0,
            Self::Done => 0.6,
            Self::Printed => 0.3,
        }
    }
}

/// For each segment, the documents that hold something.
pub(super) type Lists = Vec<Vec<Posting>>;

/// The scores of one query, by slot.
pub(super) struct Scores {
    items: usize,
    /// BM25's length term, for each of the 256 lengths that tantivy tells apart.
    discounts: [f32; 256],
    /// None for an item that is no candidate.
    sources: Vec<Option<Source>>,
    /// BM25, which neighbours share in.
    shared: Vec<f32>,
    /// The rewards for exact spellings, which they do not. Empty if there are none.
    private: Vec<f32>,
    /// How many of the `conditions` an item meets. Empty if there are none.
    met: Vec<u8>,
    conditions: u8,
}

impl Scores {
    pub fn new(layout: &Layout, mean_length: f32) -> Self {
        let length = |id| FieldNormReader::id_to_fieldnorm(id as u8) as f32 / mean_length;
        Self {
            items: layout.items,
            discounts: std::array::from_fn(|id| K1 * (1.0 - B + B * length(id))),
            sources: vec![None; layout.slots],
            shared: vec![0.0; layout.slots],
            private: Vec::new(),
            met: Vec::new(),
            conditions: 0,
        }
    }

    fn rarity(&self, holding: usize) -> f32 {
        ((self.items as f32 - holding as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
    }

    /// Credits the items that hold a clause, and makes them candidates.
    pub fn add(&mut self, segments: &[Arc<Segment>], lists: &Lists) {
        let most = self.rarity(lists.iter().map(Vec::len).sum()) * (K1 + 1.0);
        for (segment, list) in segments.iter().zip(lists) {
            for posting in list {
                let (source, count) = (segment.source(posting.doc), f32::from(posting.count));
                let weight = source.weight() * if posting.is_exact { 1.0 } else { OTHER_FORM };
                let length = usize::from(segment.lengths.fieldnorm_id(posting.doc));
                let slot = posting.slot as usize;
                self.shared[slot] += weight * most * count / (count + self.discounts[length]);
                self.sources[slot] = Some(source);
            }
        }
    }

    /// Lifts the items that spell a clause exactly above those that do not. An identifier's are
    /// lifted whatever their source, and a plain word's by its weight.
    pub fn reward(&mut self, lists: &Lists, is_identifier: bool) {
        let exact = || lists.iter().flatten().filter(|posting| posting.is_exact);
        let reward = self.rarity(exact().count()) * EXACT;
        self.private.resize(self.shared.len(), 0.0);
        for slot in exact().map(|posting| posting.slot as usize) {
            let source = self.sources[slot].filter(|_| !is_identifier);
            self.private[slot] += reward * source.map_or(1.0, Source::weight);
        }
    }

    /// Leaves as candidates only the items in `lists`.
    pub fn require(&mut self, lists: &Lists) {
        self.conditions += 1;
        self.met.resize(self.shared.len(), 0);
        lists.iter().flatten().for_each(|posting| self.met[posting.slot as usize] += 1);
    }

    /// Drops the candidate in `slot`, if there is one and it fails the test.
    pub fn retain(&mut self, slot: u32, passes: impl FnOnce() -> bool) {
        self.sources[slot as usize].take_if(|_| !passes());
    }

    /// Each candidate's score and slot, from the last slot back.
    pub fn candidates(&self) -> impl Iterator<Item = (f32, u32)> {
        self.sources.iter().enumerate().rev().filter_map(move |(slot, source)| {
            let weight = source.as_ref()?.weight();
            if self.met.get(slot).is_some_and(|&met| met < self.conditions) {
                return None;
            }
            let (own, around) = (self.shared[slot], &self.shared[slot - MARGIN..=slot + MARGIN]);
            let all: f32 = around.iter().zip(SHARES).map(|(score, share)| score * share).sum();
            let private = self.private.get(slot).unwrap_or(&0.0);
            // Files that were printed in a row must not lift each other over what was said.
            Some((own + weight * weight * (all - own) + private, slot as u32))
        })
    }
}
