//! The terms under which a text is indexed.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::words::{fold, stem, words};

/// Parts a stem from the form that it was written in, as in `proceed!proceeds`. It sorts before
/// every letter and digit, so the forms of a stem are neighbours in the index.
const FORM: char = '!';
/// The character after [`FORM`].
const PAST_FORMS: char = '"';

/// Two words in a row, as a hash so short that many pairs share it. That keeps the terms few and
/// the order of words out of the index, and still rules out nearly all that lack a phrase.
pub(super) type Pair = u16;

pub(super) struct Terms {
    /// A space apart: each part of each word, and each identifier whole.
    pub words: String,
    pub pairs: Vec<Pair>,
}

/// The terms of every form of `stem`.
pub(super) fn forms_of(stem: &str) -> Range<String> {
    stem.to_owned()..format!("{stem}{PAST_FORMS}")
}

/// The folded word that a term stands for.
pub(super) fn form_in(term: &[u8]) -> &[u8] {
    term.rsplit(|byte| char::from(*byte) == FORM).next().unwrap_or(term)
}

/// The pair of two stems.
pub(super) fn pair(first: &str, second: &str) -> Pair {
    mix(hash(first), hash(second))
}

fn hash(stem: &str) -> u32 {
    crc32fast::hash(stem.as_bytes())
}

fn mix(first: u32, second: u32) -> Pair {
    // Fibonacci hashing: the top bits of the product depend on all bits of both.
    let both = u64::from(first) << 32 | u64::from(second);
    (both.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - Pair::BITS)) as Pair
}

/// Turns texts into their terms.
#[derive(Default)]
pub(super) struct Analyzer {
    /// Each word's term, and the hash of its stem. Stemming is slow, and words repeat.
    known: FxHashMap<Box<str>, (Box<str>, u32)>,
}

impl Analyzer {
    const REMEMBERED: usize = 28_000;

    pub fn terms(&mut self, text: &str) -> Terms {
        let (mut terms, mut pairs) = (String::with_capacity(text.len()), Vec::new());
        // A phrase may go on from the last part of an identifier, or from all of it.
        let mut before: [Option<u32>; 2] = [None; 2];
        for word in words(text) {
            let whole = word.is_compound().then(|| {
                let whole = fold(word.text);
                terms.extend([&whole, " "]);
                hash(&whole)
            });
            let mut follow = |before: &[Option<u32>], next| {
                pairs.extend(before.iter().flatten().map(|before| mix(*before, next)));
            };
            if let Some(whole) = whole {
                follow(&before, whole);
            }
            for part in word.parts() {
                let part = self.push(&fold(part), &mut terms);
                follow(&before, part);
                before = [Some(part), None];
            }
            before[1] = whole.or(before[1]);
        }
        pairs.sort_unstable();
        pairs.dedup();
        Terms { words: terms, pairs }
    }

    /// Adds a word's term, and gives the hash of its stem.
    fn push(&mut self, folded: &str, terms: &mut String) -> u32 {
        if let Some((term, hash)) = self.known.get(folded) {
            terms.extend([term, " "]);
            return *hash;
        }
        if self.known.len() == Self::REMEMBERED {
            self.known.clear();
        }
        let stem = stem(folded);
        let term = if stem == folded { folded.to_owned() } else { format!("{stem}{FORM}{folded}") };
        terms.extend([&term, " "]);
        let hash = hash(&stem);
        self.known.insert(folded.into(), (term.into(), hash));
        hash
    }
}
