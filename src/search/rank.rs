//! Ranking: BM25 within the scope, plus a share of the scores of each item's neighbours.
//!
//! An answer seldom repeats the words of its question, but it follows a message that has them.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use tantivy::fieldnorm::FieldNormReader;

use super::{
    Result,
    postings::{Lookup, Posting, Spelling},
    query::Query,
    snapshot::{Layout, MARGIN, Scope, Snapshot},
};
use crate::store::Position;

/// BM25's saturation of repeated words, and its discount for long texts.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What an item gets of the scores of the two items before it, its own, and the two after.
const SHARES: [f32; 2 * MARGIN + 1] = [0.2, 0.7, 1.0, 0.3, 0.2];
/// The worth of an identifier's exact spelling, in units of its rarity. No other spelling can earn
/// as much, however often it and its neighbours repeat it.
const EXACT: f32 = (K1 + 1.0) * (SHARES[0] + SHARES[1] + SHARES[2] + SHARES[3] + SHARES[4]);

/// An item that may match. Only [`Query::snippet`] of its stored text can tell for sure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Candidate {
    pub position: Position,
    /// The item's place among those of its entry.
    pub part: usize,
    pub score: f32,
}

/// The scores of one query, by slot.
pub(crate) struct Ranking {
    snapshot: Arc<Snapshot>,
    layout: Arc<Layout>,
    /// BM25, which neighbours share in.
    shared: Vec<f32>,
    /// The reward for exact identifiers, which they do not. Empty if the query has none.
    private: Vec<f32>,
    /// How many of the `conditions` an item meets. Empty if there are none.
    met: Vec<u8>,
    conditions: u8,
}

impl Snapshot {
    /// Scores the items in `scope`. If there are `types`, only those are candidates.
    pub fn rank(
        self: &Arc<Self>,
        query: &Query,
        scope: &Scope,
        types: &[String],
    ) -> Result<Ranking> {
        let layout = self.layout(scope);
        let look_up = |find: &dyn Fn(Lookup) -> Result<Vec<Posting>>| -> Result<Vec<Vec<Posting>>> {
            let segments = self.segments.iter().zip(&layout.by_segment);
            segments.map(|(segment, stretches)| find(Lookup { segment, stretches })).collect()
        };
        let mut ranking = Ranking {
            snapshot: Arc::clone(self),
            layout: Arc::clone(&layout),
            shared: vec![0.0; layout.slots],
            private: Vec::new(),
            met: Vec::new(),
            conditions: 0,
        };
        let discounts = discounts(self.mean_length()?);
        for clause in &query.clauses {
            let lists = look_up(&|lookup| lookup.clause(clause, Spelling::Any))?;
            ranking.add(&lists, &discounts);
            if clause.required {
                ranking.require(&lists);
            }
            if clause.is_identifier {
                ranking.reward(&look_up(&|lookup| lookup.clause(clause, Spelling::Exact))?);
            }
        }
        if !types.is_empty() {
            ranking.require(&look_up(&|lookup| lookup.types(types))?);
        }
        Ok(ranking)
    }
}

/// BM25's length term, for each of the 256 lengths that tantivy tells apart.
fn discounts(mean_length: f32) -> [f32; 256] {
    std::array::from_fn(|id| {
        K1 * (1.0 - B + B * FieldNormReader::id_to_fieldnorm(id as u8) as f32 / mean_length)
    })
}

impl Ranking {
    fn rarity(&self, lists: &[Vec<Posting>]) -> f32 {
        let holding = lists.iter().map(Vec::len).sum::<usize>() as f32;
        ((self.layout.items as f32 - holding + 0.5) / (holding + 0.5)).ln_1p()
    }

    fn add(&mut self, lists: &[Vec<Posting>], discounts: &[f32; 256]) {
        let weight = self.rarity(lists) * (K1 + 1.0);
        for (segment, list) in self.snapshot.segments.iter().zip(lists) {
            for posting in list {
                let count = posting.count as f32;
                let discount = discounts[usize::from(segment.lengths.fieldnorm_id(posting.doc))];
                self.shared[posting.slot as usize] += weight * count / (count + discount);
            }
        }
    }

    fn reward(&mut self, lists: &[Vec<Posting>]) {
        let reward = self.rarity(lists) * EXACT;
        self.private.resize(self.layout.slots, 0.0);
        lists.iter().flatten().for_each(|posting| self.private[posting.slot as usize] += reward);
    }

    fn require(&mut self, lists: &[Vec<Posting>]) {
        self.conditions += 1;
        self.met.resize(self.layout.slots, 0);
        lists.iter().flatten().for_each(|posting| self.met[posting.slot as usize] += 1);
    }

    /// The best `count` candidates, best first. Of equals, the later comes first.
    pub fn best(&self, count: usize) -> Vec<Candidate> {
        // Scores are positive, so their bits sort as they do.
        let mut best = BinaryHeap::new();
        let mut to_beat = 0.0;
        for (first, around) in self.shared.windows(SHARES.len()).enumerate().rev() {
            let slot = first + MARGIN;
            let shared: f32 = around.iter().zip(SHARES).map(|(score, share)| score * share).sum();
            let score = shared + self.private.get(slot).unwrap_or(&0.0);
            if score > to_beat
                && around[MARGIN] > 0.0
                && self.met.get(slot).is_none_or(|&met| met == self.conditions)
            {
                best.push(Reverse((score.to_bits(), slot)));
                if best.len() > count
                    && let Some(Reverse((worst, _))) = best.pop()
                {
                    to_beat = f32::from_bits(worst);
                }
            }
        }
        let candidate = |Reverse((score, slot))| {
            let (position, part) = self.snapshot.locate(&self.layout, slot);
            Candidate { position, part, score: f32::from_bits(score) }
        };
        best.into_sorted_vec().into_iter().map(candidate).collect()
    }
}
