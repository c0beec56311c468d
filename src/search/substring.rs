//! Case-insensitive substring search, which is what Codex's `thread/search` means.
//!
//! The words of messages are indexed as written. A message can hold a substring only if each word
//! of the substring lies inside one of its words, and a vocabulary is quick to scan.

use std::collections::{BTreeMap, HashSet};

use memchr::{memchr, memmem, memrchr};
use tantivy::{DocId, DocSet, TERMINATED, Term, schema::IndexRecordOption};

use super::{
    Result, escapes,
    schema::{SAID, SAID_ANYTHING, SAID_LONG_WORD},
    segment::Segment,
    snapshot::Snapshot,
    snippet::excerpt,
    words::{Script, script},
};
use crate::{
    model::{Depth, ThreadId},
    store::LaneId,
};

const MAX_WORD_BYTES: usize = 128;
/// A few words narrow a search enough, and one that is inside very many others does not narrow it.
const MAX_PROBES: usize = 6;
const MAX_EXPANSIONS: usize = 2_000;

/// A text to look for, in any letter case.
#[derive(Debug, Clone)]
pub(crate) struct Substring(String);

fn lower(c: char) -> impl Iterator<Item = char> {
    c.to_lowercase().map(|c| if c == 'ς' { 'σ' } else { c })
}

fn lowercase(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().flat_map(lower).collect() }
}

/// The runs of letters and digits in `text`. In a script without spaces, each character is one.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let spaced = text.split(|c| script(c) != Some(Script::Spaced)).filter(|run| !run.is_empty());
    let unspaced = if text.is_ascii() { "" } else { text };
    spaced.chain(unspaced.matches(|c| script(c).is_some_and(|script| script != Script::Spaced)))
}

/// The terms under which a message is found by its substrings, a space apart.
pub(super) fn terms(text: &str) -> String {
    let mut terms = String::from(SAID_ANYTHING);
    for run in runs(&lowercase(text)) {
        terms.extend([" ", if run.len() > MAX_WORD_BYTES { SAID_LONG_WORD } else { run }]);
    }
    terms
}

impl Substring {
    pub fn new(text: &str) -> Self {
        // A term that is all escapes must not become the empty one, which every text holds.
        let shown = escapes::shown(text);
        Self(lowercase(if shown.trim().is_empty() { text } else { &shown }))
    }

    /// The stretch of `text` around the first occurrence, if there is one.
    pub fn snippet(&self, text: &str) -> Option<String> {
        let text = &escapes::shown(text);
        let start = lowercase(text).find(&self.0)?;
        // Lowering may change a character's length, so offsets are mapped back.
        let original = |wanted: usize| {
            let mut lowered = 0;
            let at = text.find(|c| {
                lowered += lower(c).map(char::len_utf8).sum::<usize>();
                lowered > wanted
            });
            at.unwrap_or(text.len())
        };
        Some(excerpt(text, original(start)..original(start + self.0.len())))
    }

    fn probes(&self) -> Vec<&str> {
        let mut probes: Vec<&str> = runs(&self.0).collect();
        probes.sort_by_key(|probe| std::cmp::Reverse(probe.len()));
        probes.truncate(MAX_PROBES);
        probes
    }
}

impl Snapshot {
    /// The messages that may hold `substring`: all that do, and a few that do not. Depths ascend.
    pub fn candidates(&self, substring: &Substring) -> Result<BTreeMap<LaneId, Vec<Depth>>> {
        let mut found: BTreeMap<LaneId, Vec<Depth>> = BTreeMap::new();
        for segment in &self.segments {
            for position in
                segment.holding(substring)?.into_iter().filter_map(|doc| segment.position(doc))
            {
                found.entry(position.lane).or_default().push(position.depth);
            }
        }
        for depths in found.values_mut() {
            depths.sort_unstable();
            depths.dedup();
        }
        Ok(found)
    }

    /// The threads whose title or preview may hold `substring`: all that do, and a few that do not.
    pub fn titled(&self, substring: &Substring) -> Result<HashSet<ThreadId>> {
        let mut found = HashSet::new();
        for segment in &self.segments {
            let docs = segment.holding(substring)?.into_iter();
            found.extend(docs.filter_map(|doc| segment.thread(doc)));
        }
        Ok(found)
    }
}

/// The lines of `vocabulary` that may hold `probe`, unless they are too many to be of use.
fn words_holding<'a>(vocabulary: &'a [u8], probe: &str) -> Option<Vec<&'a [u8]>> {
    let mut words = vec![SAID_LONG_WORD.as_bytes()];
    for at in memmem::find_iter(vocabulary, probe) {
        let start = memrchr(b'\n', &vocabulary[..at]).map_or(0, |newline| newline + 1);
        words.push(&vocabulary[start..at + memchr(b'\n', &vocabulary[at..])?]);
        if words.len() > MAX_EXPANSIONS {
            return None;
        }
    }
    Some(words)
}

impl Segment {
    /// The messages and the labels that may hold `substring`, in order.
    fn holding(&self, substring: &Substring) -> Result<Vec<DocId>> {
        let mut docs: Option<Vec<DocId>> = None;
        for probe in substring.probes() {
            let Some(words) = words_holding(self.vocabulary()?, probe) else { continue };
            let mut holding = self.saying(&words)?;
            holding.retain(|doc| docs.as_ref().is_none_or(|docs| docs.binary_search(doc).is_ok()));
            docs = Some(holding);
        }
        docs.map_or_else(|| self.saying(&[SAID_ANYTHING.as_bytes()]), Ok)
    }

    /// The messages that hold any of `words`, in order.
    fn saying(&self, words: &[&[u8]]) -> Result<Vec<DocId>> {
        let index = self.reader.inverted_index(SAID)?;
        let mut docs = Vec::new();
        for word in words {
            let term = Term::from_field_bytes(SAID, word);
            if let Some(mut postings) = index.read_postings(&term, IndexRecordOption::Basic)? {
                while postings.doc() != TERMINATED {
                    docs.push(postings.doc());
                    postings.advance();
                }
            }
        }
        docs.sort_unstable();
        docs.dedup();
        Ok(docs)
    }
}
