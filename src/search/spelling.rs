//! Near spellings, for a word that matches nothing.

use std::{cmp::Reverse, collections::BTreeSet};

use tantivy::{Term, query::FuzzyTermQuery};

use super::{
    Result,
    postings::Lookup,
    query::{Clause, Key},
    schema::WORDS,
    terms,
    words::stem,
};
use crate::protocol::SpellingCorrection;

/// How many words of a query are tried, and how many spellings may stand in for one.
const MAX_WORDS: usize = 8;
const MAX_SPELLINGS: usize = 3;
/// A term starts with a stem, so the index is asked only for a start within one edit of this long.
const START: usize = 4;

/// Corrects the words of one query, from the words of its scope alone.
pub(super) struct Speller<'a> {
    lookups: &'a [Lookup<'a>],
    tried: usize,
    pub corrections: Vec<SpellingCorrection>,
}

impl<'a> Speller<'a> {
    pub fn new(lookups: &'a [Lookup<'a>]) -> Self {
        Self { lookups, tried: 0, corrections: Vec::new() }
    }

    /// Replaces each word of the clause that no item has, and says whether any was replaced.
    pub fn correct(&mut self, clause: &mut Clause) -> Result<bool> {
        let before = self.corrections.len();
        for key in &mut clause.keys {
            let word = key.spellings[0].clone();
            if self.tried == MAX_WORDS || allowed_edits(&word) == 0 || self.holders(key)?.0 > 0 {
                continue;
            }
            self.tried += 1;
            let spellings = self.nearest(&word)?;
            if !spellings.is_empty() {
                *key = Key::any_of(&spellings);
                self.corrections.push(SpellingCorrection { word, spellings });
            }
        }
        Ok(self.corrections.len() > before)
    }

    /// How many items have the key, and how many of them in its exact form.
    fn holders(&self, key: &Key) -> Result<(usize, usize)> {
        self.lookups.iter().try_fold((0, 0), |(any, exact), lookup| {
            let list = lookup.key(key, None)?;
            Ok((any + list.len(), exact + list.iter().filter(|it| it.is_exact).count()))
        })
    }

    /// The words that are the fewest edits from `word`, the commonest first, one for each stem.
    fn nearest(&self, word: &str) -> Result<Vec<String>> {
        let mut found: Vec<(usize, Reverse<usize>, String)> = Vec::new();
        for (edits, near) in self.within_reach(word)? {
            if found.first().is_some_and(|(fewest, ..)| *fewest < edits) {
                break;
            }
            // The index also has the words of other scopes, and of text that was removed.
            let (_, holders) = self.holders(&Key::any_of(std::slice::from_ref(&near)))?;
            found.extend((holders > 0).then_some((edits, Reverse(holders), near)));
        }
        found.sort();
        let (found, mut stems) = (found.into_iter().map(|(.., near)| near), BTreeSet::new());
        let distinct = found.filter(|near| stems.insert(stem(near).into_owned()));
        Ok(distinct.take(MAX_SPELLINGS).collect())
    }

    fn within_reach(&self, word: &str) -> Result<BTreeSet<(usize, String)>> {
        let start = Term::from_field_text(WORDS, &word.chars().take(START).collect::<String>());
        let starts_alike = FuzzyTermQuery::new_prefix(start, 1, true).automaton()?;
        let mut found = BTreeSet::new();
        for lookup in self.lookups.iter().filter(|lookup| !lookup.scope.is_empty()) {
            let index = lookup.segment.reader.inverted_index(WORDS)?;
            let mut stream = index.terms().search(&starts_alike).into_stream()?;
            while stream.advance() {
                let near = String::from_utf8_lossy(terms::form_in(stream.key()));
                found.extend(edits_between(word, &near).map(|edits| (edits, near.into_owned())));
            }
        }
        Ok(found)
    }
}

/// A short word is one edit from many others, and a number from its neighbours.
fn allowed_edits(word: &str) -> usize {
    match word.chars().count() {
        _ if word.contains(char::is_numeric) => 0,
        0..5 => 0,
        5..9 => 1,
        _ => 2,
    }
}

/// How many slips would turn `near` into `word`, if few enough. Swapping two letters is one.
fn edits_between(word: &str, near: &str) -> Option<usize> {
    let (length, allowed) = (word.chars().count(), allowed_edits(word));
    // A short word with another first letter is another word: `vault`, `fault`.
    let is_other = length < 7 && word.chars().next() != near.chars().next();
    if is_other || length.abs_diff(near.chars().count()) > allowed {
        return None;
    }
    Some(strsim::osa_distance(word, near)).filter(|edits| *edits <= allowed)
}
