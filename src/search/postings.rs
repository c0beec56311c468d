//! The documents of a segment that may hold a clause, within a scope.

use std::cmp::Ordering;

use tantivy::{
    DocId, DocSet, TERMINATED, Term,
    postings::{Postings, SegmentPostings},
    schema::{Field, IndexRecordOption},
};

use super::{
    Filter, Result,
    query::{Clause, Key},
    schema::{FILE, PAIRS, TYPE},
    segment::Segment,
    snapshot::Slots,
    terms::{self, Pair},
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Posting {
    pub doc: DocId,
    pub slot: u32,
    /// How often the document holds what was looked up.
    pub count: u16,
    /// Whether it has the words in the form that the query gave them.
    pub is_exact: bool,
}

/// Looks terms up in some documents of one segment. Lists are in the order of documents.
#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub segment: &'a Segment,
    /// Where words are looked for.
    pub field: Field,
    pub scope: &'a [Slots],
}

/// The only documents that still matter, if others have been ruled out.
type Among<'a> = Option<&'a [Posting]>;

/// The documents that have met every condition so far. None before the first.
#[derive(Default)]
pub(super) struct Narrowing(pub Option<Vec<Posting>>);

impl Narrowing {
    /// Keeps what `find` finds among them. Once none is left, nothing more is looked up.
    pub fn keep(&mut self, find: impl FnOnce(Among) -> Result<Vec<Posting>>) -> Result<()> {
        if self.0.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let mut kept = find(self.0.as_deref())?;
        if let Some(before) = &self.0 {
            let mut before = before.iter();
            for posting in &mut kept {
                if let Some(same) = before.find(|it| it.doc == posting.doc) {
                    posting.count = posting.count.min(same.count);
                    posting.is_exact &= same.is_exact;
                }
            }
        }
        self.0 = Some(kept);
        Ok(())
    }
}

impl Lookup<'_> {
    /// The documents with every word of the clause, and every pair of neighbours in it.
    pub fn clause(&self, clause: &Clause, among: Among) -> Result<Vec<Posting>> {
        let mut found = Narrowing(among.map(<[_]>::to_vec));
        // Pairs come first, since their lists are short however common the words are.
        for (first, second) in clause.keys.iter().zip(&clause.keys[1..]) {
            let pairs = first.ends().flat_map(|a| second.starts().map(move |b| terms::pair(a, b)));
            found.keep(|among| self.pairs(pairs, among))?;
        }
        for key in &clause.keys {
            found.keep(|among| self.key(key, among))?;
        }
        Ok(found.0.unwrap_or_default())
    }

    /// The documents with one of the key's spellings, or with its parts in a row.
    pub fn key(&self, key: &Key, among: Among) -> Result<Vec<Posting>> {
        let exact = Some(key.spellings[0].as_str());
        let spelt = any(key.spellings.iter().map(|spelling| self.forms(spelling, exact, among)))?;
        if key.parts.is_empty() {
            return Ok(spelt);
        }
        let mut parted = Narrowing(among.map(<[_]>::to_vec));
        for (first, second) in key.parts.iter().zip(&key.parts[1..]) {
            parted.keep(|among| self.pairs([terms::pair(first, second)], among))?;
        }
        for part in &key.parts {
            parted.keep(|among| self.forms(part, None, among))?;
        }
        // An identifier is indexed both whole and in parts, and counts once.
        Ok(merge(spelt, parted.0.unwrap_or_default(), u16::max))
    }

    /// The documents of the filter's types that changed its file. None if it names neither.
    pub fn filter(&self, filter: &Filter) -> Result<Option<Vec<Posting>>> {
        let mut found = Narrowing::default();
        if let Some(file) = &filter.file {
            found.keep(|among| self.term(&Term::from_field_text(FILE, file), among))?;
        }
        if !filter.types.is_empty() {
            let types = filter.types.iter().map(|name| Term::from_field_text(TYPE, name));
            found.keep(|among| any(types.map(|term| self.term(&term, among))))?;
        }
        Ok(found.0)
    }

    fn pairs(&self, pairs: impl IntoIterator<Item = Pair>, among: Among) -> Result<Vec<Posting>> {
        let terms = pairs.into_iter().map(|pair| Term::from_field_u64(PAIRS, pair.into()));
        let mut list = any(terms.map(|term| self.term(&term, among)))?;
        // Pairs are not counted, so the words' own counts are to stand.
        list.iter_mut().for_each(|posting| posting.count = u16::MAX);
        Ok(list)
    }

    /// The documents with any form of `stem`, of which only `exact` is exact.
    fn forms(&self, stem: &str, exact: Option<&str>, among: Among) -> Result<Vec<Posting>> {
        if self.scope.is_empty() {
            return Ok(Vec::new());
        }
        let (index, range) =
            (self.segment.reader.inverted_index(self.field)?, terms::forms_of(stem));
        let mut forms = index.terms().range().ge(range.start).lt(range.end).into_stream()?;
        let mut list = Vec::new();
        while let Some((term, info)) = forms.next() {
            let is_exact = exact.is_some_and(|exact| exact.as_bytes() == terms::form_in(term));
            let postings = index.read_postings_from_terminfo(info, IndexRecordOption::WithFreqs)?;
            list = merge(list, self.read(postings, is_exact, among), u16::saturating_add);
        }
        Ok(list)
    }

    fn term(&self, term: &Term, among: Among) -> Result<Vec<Posting>> {
        if self.scope.is_empty() {
            return Ok(Vec::new());
        }
        let index = self.segment.reader.inverted_index(term.field())?;
        let postings = index.read_postings(term, IndexRecordOption::Basic)?;
        Ok(postings.map(|postings| self.read(postings, true, among)).unwrap_or_default())
    }

    fn read(&self, mut postings: SegmentPostings, is_exact: bool, among: Among) -> Vec<Posting> {
        let ends = self.scope.first().zip(self.scope.last());
        let span = ends.map_or(0, |(first, last)| (first.docs.start..last.docs.end).len());
        let most = among.map_or(span, <[_]>::len).min(postings.doc_freq() as usize);
        let mut list = Vec::with_capacity(most);
        let mut note = |postings: &SegmentPostings, slot| {
            let count = postings.term_freq().try_into().unwrap_or(u16::MAX);
            list.push(Posting { doc: postings.doc(), slot, count, is_exact });
        };
        if let Some(among) = among {
            for wanted in among {
                if postings.doc() <= wanted.doc && postings.seek(wanted.doc) == wanted.doc {
                    note(&postings, wanted.slot);
                }
            }
            return list;
        }
        let mut scope = self.scope;
        while postings.doc() != TERMINATED {
            scope = &scope[scope.partition_point(|slots| slots.docs.end <= postings.doc())..];
            let Some(slots) = scope.first() else { break };
            let mut doc = postings.seek(slots.docs.start.max(postings.doc()));
            while doc < slots.docs.end {
                note(&postings, slots.of(doc));
                doc = postings.advance();
            }
        }
        list
    }
}

/// The documents that are in any list.
fn any(mut lists: impl Iterator<Item = Result<Vec<Posting>>>) -> Result<Vec<Posting>> {
    lists.try_fold(Vec::new(), |merged, list| Ok(merge(merged, list?, u16::max)))
}

/// `count` gives the count of a document that is in both.
fn merge(left: Vec<Posting>, right: Vec<Posting>, count: fn(u16, u16) -> u16) -> Vec<Posting> {
    if left.is_empty() || right.is_empty() {
        return if left.is_empty() { right } else { left };
    }
    let mut merged = Vec::with_capacity(left.len() + right.len());
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    while let (Some(&a), Some(&b)) = (left.peek(), right.peek()) {
        merged.extend(match a.doc.cmp(&b.doc) {
            Ordering::Less => left.next(),
            Ordering::Greater => right.next(),
            Ordering::Equal => left.next().and(right.next()).map(|_| Posting {
                count: count(a.count, b.count),
                is_exact: a.is_exact || b.is_exact,
                ..a
            }),
        });
    }
    merged.extend(left.chain(right));
    merged
}
