//! Chooses among the user's sentences, and sorts them into rules, remarks and requests.

use std::collections::BTreeSet;

use super::budget::Budget;
use crate::{
    context::{
        count,
        notes::rank::{self, Ranking},
    },
    model::{Note, Record, Sentence},
};

/// A sentence that scores less than this is routine.
const ROUTINE: f32 = 0.03;
/// How many of the user's messages count as recent.
const RECENT_MESSAGES: usize = 4;

/// In the order in which they are written, so that a change never comes before what it changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Rules,
    Remarks,
    Requests,
}

/// Which sentences to add. Each tier takes in those before it, except [`Tier::Recent`].
#[derive(Clone, Copy)]
pub(super) enum Tier {
    /// Rules, and whatever takes something back.
    Standing,
    /// Remarks that say something.
    Telling,
    Recent,
    /// All that the user typed, but the routine.
    Typed,
    /// What they pasted too.
    Any,
}

/// The user's sentences, ranked.
pub(super) struct Said<'a> {
    all: &'a [Sentence],
    ranking: Ranking,
    /// None for a request that a later sentence has replaced.
    sections: Vec<Option<Section>>,
    /// Whether the reader has it already.
    shown: Vec<bool>,
    /// Whether it changes a rule, or something that the reader has.
    urgent: Vec<bool>,
}

/// Places among the sentences.
pub(super) type Chosen = BTreeSet<usize>;

impl<'a> Said<'a> {
    pub fn new(record: &'a Record) -> Self {
        let (all, ranking) = (record.said.as_slice(), rank::ranked(record));
        let own = |at: usize| match &all[at] {
            sentence if sentence.rule => Section::Rules,
            sentence if sentence.request && !sentence.retracts => Section::Requests,
            _ => Section::Remarks,
        };
        let mut sections: Vec<_> = (0..all.len()).map(|at| Some(own(at))).collect();
        for (_, revisions) in ranking.revisions.iter().filter(|(earlier, _)| all[**earlier].rule) {
            revisions.iter().for_each(|&later| sections[later] = Some(Section::Rules));
        }
        for earlier in (0..all.len()).rev() {
            let later = ranking.revisions.get(&earlier).into_iter().flatten();
            let first = later.filter_map(|&later| sections[later]).min();
            if first.is_some() && first < sections[earlier] {
                sections[earlier] = first.filter(|_| own(earlier) != Section::Requests);
            }
        }
        let mut said = Self { all, ranking, sections, shown: Vec::new(), urgent: Vec::new() };
        said.omit(|_| false);
        said
    }

    /// Leaves out the sentences that the reader has already, unless they change another.
    pub fn omit(&mut self, is_shown: impl Fn(&Sentence) -> bool) {
        let shown: Vec<_> = self.all.iter().map(is_shown).collect();
        self.urgent = self.all.iter().map(|sentence| sentence.retracts).collect();
        self.shown.clone_from(&shown);
        for (&earlier, revisions) in &self.ranking.revisions {
            for &later in revisions.iter().filter(|_| shown[earlier] || self.all[earlier].rule) {
                self.urgent[later] = true;
                self.shown[later] &= shown[earlier];
            }
        }
    }

    /// Adds the sentences of `tier` that fit, best first.
    pub fn choose(&self, chosen: &mut Chosen, budget: &mut Budget, tier: Tier) {
        /// After this many do not fit, no more are tried.
        const MISSES: usize = 32;
        let messages = self.all.chunk_by(|a, b| a.place.0 == b.place.0);
        let recent = messages.rev().take(RECENT_MESSAGES).last().map_or(0, |it| it[0].place.0);
        let changes: Chosen = self
            .ranking
            .revisions
            .iter()
            .filter(|(at, _)| !self.all[**at].request)
            .flat_map(|(_, later)| later)
            .copied()
            .collect();
        let is_wanted = |&&(at, score): &&(usize, f32)| {
            let is_standing = self.sections[at] == Some(Section::Rules) || self.urgent[at];
            match tier {
                Tier::Standing => is_standing && score >= rank::INFORMATIVE,
                Tier::Telling => {
                    score >= rank::INFORMATIVE
                        && (is_standing || !self.all[at].request || changes.contains(&at))
                }
                Tier::Recent => {
                    score >= ROUTINE && self.all[at].place.0 >= recent && !self.all[at].pasted
                }
                Tier::Typed => score >= ROUTINE && !self.all[at].pasted,
                Tier::Any => score >= ROUTINE,
            }
        };
        let wanted = self.ranking.order.iter().filter(is_wanted);
        wanted.filter(|(at, _)| !self.add(chosen, budget, *at)).nth(MISSES);
    }

    /// Adds all the rest, if that fits: routine sentences are worth having only as part of the whole.
    pub fn choose_rest(&self, chosen: &mut Chosen, budget: &mut Budget) {
        let (mut all, mut left) = (chosen.clone(), Budget(budget.0));
        if (0..self.all.len()).rev().all(|at| self.add(&mut all, &mut left, at)) {
            (*chosen, *budget) = (all, left);
        }
    }

    /// Returns false if the sentence is wanted and does not fit.
    fn add(&self, chosen: &mut Chosen, budget: &mut Budget, at: usize) -> bool {
        let is_known = |at: &usize| self.shown[*at] || chosen.contains(at);
        let mut revisions = self.ranking.revisions.get(&at).into_iter().flatten();
        if is_known(&at) || self.sections[at].is_none() || !revisions.all(is_known) {
            return true;
        }
        let neighbours = [chosen.range(..at).next_back(), chosen.range(at..).next()];
        let text = &self.all[at].note.text;
        let is_paid = match neighbours.into_iter().flatten().any(|&it| self.share_line(it, at)) {
            true => budget.pay(count(text) + 1),
            false => budget
                .pay_line(text, !chosen.iter().any(|&it| self.sections[it] == self.sections[at])),
        };
        chosen.extend(is_paid.then_some(at));
        is_paid
    }

    fn share_line(&self, one: usize, other: usize) -> bool {
        let source = |at: usize| (self.all[at].place.0, &self.all[at].note.item, self.sections[at]);
        source(one) == source(other)
    }

    /// The chosen sentences of some sections in the order said, as one note for each message.
    pub fn notes(&self, chosen: &Chosen, sections: &[Section]) -> Vec<Note> {
        let is_in = |at: &usize| self.sections[*at].is_some_and(|it| sections.contains(&it));
        let places: Vec<_> = chosen.iter().copied().filter(is_in).collect();
        let joined = places.chunk_by(|&a, &b| self.share_line(a, b)).map(|places| {
            let mut note = self.all[places[0]].note.clone();
            for pair in places.windows(2) {
                let (last, next) = (&self.all[pair[0]], &self.all[pair[1]]);
                // Two lines with no stop between them are one sentence only if the second goes on.
                let runs_on = !last.note.text.ends_with(char::is_alphanumeric)
                    || !next.note.text.starts_with(char::is_uppercase);
                note.text += if rank::follows(last, next) && runs_on { " " } else { " … " };
                note.text += &next.note.text;
            }
            note
        });
        joined.collect()
    }

    /// The `most` telling rules that nothing later has changed, in the order said.
    pub fn lasting_rules(&self, most: usize) -> Vec<Note> {
        let stands = |at: &usize| self.all[*at].rule && !self.ranking.revisions.contains_key(at);
        let rules: Chosen =
            self.ranking.order.iter().map(|it| it.0).filter(stands).take(most).collect();
        rules.into_iter().map(|at| self.all[at].note.clone()).collect()
    }
}
