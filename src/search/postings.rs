//! The documents of a segment that may hold a clause, within a scope.

use std::cmp::Ordering;

use tantivy::{
    DocId, DocSet, TERMINATED, Term,
    postings::Postings,
    schema::{Field, IndexRecordOption},
};

use super::{
    Result,
    query::{Clause, Key},
    schema::{TYPE, WORDS},
    segment::Segment,
    snapshot::Stretch,
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Posting {
    pub doc: DocId,
    pub slot: u32,
    /// How often the document holds what was looked up.
    pub count: u32,
}

/// Looks terms up in some stretches of one segment. Lists are in the order of documents.
pub(super) struct Lookup<'a> {
    pub segment: &'a Segment,
    pub stretches: &'a [Stretch],
}

/// Whether an identifier must be spelt as in the query, or may be made of the same parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    Exact,
    Any,
}

impl Lookup<'_> {
    /// The documents with every word of the clause, in whatever order.
    pub fn clause(&self, clause: &Clause, spelling: Spelling) -> Result<Vec<Posting>> {
        if clause.pairs.len() + 1 == clause.keys.len() && !clause.pairs.is_empty() {
            return self.all_terms(&clause.pairs);
        }
        // Stop words have the longest lists and rule out the least.
        let has_better = clause.keys.iter().any(|key| !key.is_stop_word());
        let keys = clause.keys.iter().filter(|key| !(has_better && key.is_stop_word()));
        all(keys.map(|key| self.key(key, spelling)))
    }

    pub fn types(&self, types: &[String]) -> Result<Vec<Posting>> {
        any(types.iter().map(|name| self.term(TYPE, name)))
    }

    fn key(&self, key: &Key, spelling: Spelling) -> Result<Vec<Posting>> {
        if spelling == Spelling::Exact && !key.parts.is_empty() {
            return self.term(WORDS, &key.spellings[0]);
        }
        let spellings = key.spellings.iter().map(|term| self.term(WORDS, term));
        any(spellings.chain([self.all_terms(&key.parts)]))
    }

    fn all_terms(&self, terms: &[String]) -> Result<Vec<Posting>> {
        all(terms.iter().map(|term| self.term(WORDS, term)))
    }

    fn term(&self, field: Field, text: &str) -> Result<Vec<Posting>> {
        if self.stretches.is_empty() {
            return Ok(Vec::new());
        }
        let index = self.segment.reader.inverted_index(field)?;
        let term = Term::from_field_text(field, text);
        let Some(mut postings) = index.read_postings(&term, IndexRecordOption::WithFreqs)? else {
            return Ok(Vec::new());
        };
        let (mut list, mut stretches) = (Vec::new(), self.stretches);
        while postings.doc() != TERMINATED {
            stretches = &stretches
                [stretches.partition_point(|stretch| stretch.docs.end <= postings.doc())..];
            let Some(Stretch { docs, first_slot, .. }) = stretches.first() else { break };
            let mut doc = postings.seek(docs.start.max(postings.doc()));
            while doc < docs.end {
                list.push(Posting {
                    doc,
                    slot: *first_slot as u32 + (doc - docs.start),
                    count: postings.term_freq(),
                });
                doc = postings.advance();
            }
        }
        Ok(list)
    }
}

/// The documents that are in every list. It reads no further list once none is left.
fn all(mut lists: impl Iterator<Item = Result<Vec<Posting>>>) -> Result<Vec<Posting>> {
    let mut common = lists.next().transpose()?.unwrap_or_default();
    while !common.is_empty()
        && let Some(list) = lists.next().transpose()?
    {
        let mut others = list.into_iter().peekable();
        common.retain_mut(|posting| {
            while others.next_if(|other| other.doc < posting.doc).is_some() {}
            let same = others.next_if(|other| other.doc == posting.doc);
            same.inspect(|other| posting.count = posting.count.min(other.count)).is_some()
        });
    }
    Ok(common)
}

/// The documents that are in any list.
fn any(mut lists: impl Iterator<Item = Result<Vec<Posting>>>) -> Result<Vec<Posting>> {
    lists.try_fold(Vec::new(), |merged, list| Ok(merge(merged, list?)))
}

fn merge(left: Vec<Posting>, right: Vec<Posting>) -> Vec<Posting> {
    if left.is_empty() || right.is_empty() {
        return if left.is_empty() { right } else { left };
    }
    let mut merged = Vec::with_capacity(left.len() + right.len());
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    while let (Some(&a), Some(&b)) = (left.peek(), right.peek()) {
        merged.extend(match a.doc.cmp(&b.doc) {
            Ordering::Less => left.next(),
            Ordering::Greater => right.next(),
            Ordering::Equal => {
                left.next().and(right.next()).map(|_| Posting { count: a.count.max(b.count), ..a })
            }
        });
    }
    merged.extend(left.chain(right));
    merged
}
