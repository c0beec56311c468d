//! Which items are candidates, and in what order.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range, sync::Arc};

use super::{
    Result,
    postings::Lookup,
    query::{Clause, Query},
    schema::WORDS,
    scores::{Lists, Scores},
    snapshot::{Layout, Scope, Snapshot},
    spelling::Speller,
};
use crate::{protocol::SpellingCorrection, store::Position};

/// What an item must be, beside matching the query.
#[derive(Debug, Clone, Default)]
pub(crate) struct Filter {
    /// One of these types, if there are any.
    pub types: Vec<String>,
    /// Written at one of these times, in Unix seconds.
    pub period: Option<Range<i64>>,
    /// A change to the file with this path, or with a path that ends so.
    pub file: Option<String>,
}

/// An item that may match. Only its stored form can tell for sure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Candidate {
    pub position: Position,
    /// The item's place among those of its entry.
    pub part: usize,
    pub score: f32,
}

/// The candidates of one search.
pub(crate) struct Ranking {
    /// What was searched for, which is the query with its `corrections`.
    pub query: Query,
    pub corrections: Vec<SpellingCorrection>,
    snapshot: Arc<Snapshot>,
    layout: Arc<Layout>,
    order: Order,
}

enum Order {
    Relevance(Box<Scores>),
    /// Each candidate's time and slot.
    Time(Vec<(i64, u32)>),
}

impl Snapshot {
    /// Scores the items in `scope`. A word that none of them has gives way to its near spellings.
    pub fn rank(
        self: &Arc<Self>,
        query: &Query,
        scope: &Scope,
        filter: &Filter,
    ) -> Result<Ranking> {
        let layout = self.layout(scope);
        let lookups = self.lookups(&layout);
        let look_up = |clause: &Clause| -> Result<Lists> {
            lookups.iter().map(|lookup| lookup.clause(clause, None)).collect()
        };
        let (mut query, mut speller) = (query.clone(), Speller::new(&lookups));
        let mut scores = Scores::new(&layout, self.mean_length()?);
        let is_alone = query.clauses.len() == 1;
        for clause in &mut query.clauses {
            let mut lists = look_up(clause)?;
            if lists.iter().all(Vec::is_empty) && !clause.required && speller.correct(clause)? {
                lists = look_up(clause)?;
            }
            scores.add(&self.segments, &lists);
            if clause.required {
                scores.require(&lists);
            }
            // Among several words, the form that one of them takes is mostly chance.
            let has_other_forms = || lists.iter().flatten().any(|posting| !posting.is_exact);
            if clause.is_identifier || (is_alone && has_other_forms()) {
                scores.reward(&lists, clause.is_identifier);
            }
        }
        let admitted = lookups.iter().map(|lookup| lookup.filter(filter));
        if let Some(lists) = admitted.collect::<Result<Option<Lists>>>()? {
            scores.require(&lists);
        }
        if let Some(period) = &filter.period {
            for Lookup { segment, scope, .. } in &lookups {
                for (doc, slot) in scope.iter().flat_map(|slots| slots.each()) {
                    scores.retain(slot, || period.contains(&segment.time(doc)));
                }
            }
        }
        Ok(Ranking {
            query,
            corrections: speller.corrections,
            snapshot: Arc::clone(self),
            layout: Arc::clone(&layout),
            order: Order::Relevance(Box::new(scores)),
        })
    }

    /// The items in `scope` that pass the filter, to be taken the latest first.
    pub fn by_time(self: &Arc<Self>, scope: &Scope, filter: &Filter) -> Result<Ranking> {
        let (layout, mut dated) = (self.layout(scope), Vec::new());
        for lookup in self.lookups(&layout) {
            let note = |(doc, slot)| {
                let time = lookup.segment.time(doc);
                if filter.period.as_ref().is_none_or(|period| period.contains(&time)) {
                    dated.push((time, slot));
                }
            };
            match lookup.filter(filter)? {
                Some(list) => list.iter().map(|it| (it.doc, it.slot)).for_each(note),
                None => lookup.scope.iter().flat_map(|slots| slots.each()).for_each(note),
            }
        }
        Ok(Ranking {
            query: Query::default(),
            corrections: Vec::new(),
            snapshot: Arc::clone(self),
            layout,
            order: Order::Time(dated),
        })
    }

    fn lookups<'a>(&'a self, layout: &'a Layout) -> Vec<Lookup<'a>> {
        let segments = self.segments.iter().zip(&layout.by_segment);
        segments.map(|(segment, scope)| Lookup { segment, field: WORDS, scope }).collect()
    }
}

impl Ranking {
    /// The best `count` candidates, best first. Of equals, the later comes first.
    pub fn best(&self, count: usize) -> Vec<Candidate> {
        let candidate = |slot: u32, score| {
            let (position, part) = self.snapshot.locate(&self.layout, slot as usize);
            Candidate { position, part, score }
        };
        match &self.order {
            Order::Relevance(scores) => {
                // Scores are positive, so their bits sort as they do.
                let keys = scores.candidates().map(|(score, slot)| (score.to_bits(), slot));
                let best = greatest(keys, count);
                best.map(|(score, slot)| candidate(slot, f32::from_bits(score))).collect()
            }
            Order::Time(dated) => {
                let latest = greatest(dated.iter().rev().copied(), count);
                latest.map(|(_, slot)| candidate(slot, 0.0)).collect()
            }
        }
    }
}

/// The greatest `count` of `keys`, from the greatest down.
fn greatest<K: Ord>(keys: impl Iterator<Item = K>, count: usize) -> impl Iterator<Item = K> {
    let mut kept = BinaryHeap::new();
    for key in keys {
        if kept.len() < count {
            kept.push(Reverse(key));
        } else if let Some(mut least) = kept.peek_mut()
            && key > least.0
        {
            *least = Reverse(key);
        }
    }
    kept.into_sorted_vec().into_iter().map(|Reverse(key)| key)
}
