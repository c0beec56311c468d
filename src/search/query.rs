//! What a query asks for. Every text is a query: there is no syntax to get wrong.

use std::ops::Range;

use super::{
    escapes,
    words::{Script, Word, fold, stem, words},
};

/// Later clauses are ignored, which bounds the cost of a pasted page.
const MAX_CLAUSES: usize = 64;

/// Characters that tie words into one name, as in `src/main.rs`, `std::fs` or `rate-limit`.
const JOINERS: [char; 6] = ['.', '/', '\\', ':', '-', '@'];

const STOP_WORDS: &str = "a about after again all also am an and any are aren as at be because \
    been before being both but by can could couldn d did didn do does doesn doing don during each \
    for from had has hasn have haven having he her here hers him his how i if in into is isn it \
    its just ll m me more most my no nor not of on once only or other our ours over re s same she \
    should so some such t than that the their theirs them then there these they this those through \
    to too until us ve very was wasn we were what when where which while who whom whose why will \
    with would wouldn you your yours";

/// A parsed query. A text matches if it holds every required clause, and at least one clause.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Query {
    pub(super) clauses: Vec<Clause>,
}

/// Words that must follow one another: a quoted phrase, a path, or just one word.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Clause {
    pub keys: Vec<Key>,
    pub required: bool,
    /// Whether it names something, so that its exact spelling outranks all else.
    pub is_identifier: bool,
    /// Whether it says so little that it counts only in a query with nothing better.
    is_filler: bool,
}

/// One word of a clause. A text holds it as one of its spellings, or as all its parts in a row.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Key {
    /// The folded word, then its stem if that differs, and then the same of any other spelling.
    pub spellings: Vec<String>,
    /// The stems of an identifier's parts. Empty for a plain word.
    pub parts: Vec<String>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let text = escapes::shown(text);
        let pieces: Vec<&str> = text.split(['"', '“', '”']).collect();
        let mut clauses = Vec::new();
        for (number, piece) in pieces.iter().enumerate() {
            let words: Vec<Word> = words(piece).filter(|w| w.parts().next().is_some()).collect();
            let is_quoted = number % 2 == 1 && number + 1 < pieces.len();
            if is_quoted && !words.is_empty() {
                clauses.push(Clause {
                    required: true,
                    is_filler: false,
                    ..Clause::new(piece, &words)
                });
            } else {
                for group in words.chunk_by(|a, b| belong_together(piece, a, b)) {
                    clauses.extend(split_sentence(group).map(|words| Clause::new(piece, words)));
                }
            }
        }
        if clauses.iter().any(|clause| !clause.is_filler) {
            clauses.retain(|clause| !clause.is_filler);
        }
        let mut query = Self::default();
        for clause in clauses {
            if query.clauses.len() < MAX_CLAUSES && !query.clauses.contains(&clause) {
                query.clauses.push(clause);
            }
        }
        query
    }

    /// Whether it has no word, so that nothing matches.
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }
}

fn gap(a: &Word, b: &Word) -> Range<usize> {
    a.span().end..b.start
}

fn belong_together(text: &str, a: &Word, b: &Word) -> bool {
    let gap = &text[gap(a, b)];
    a.script == b.script
        && match a.script {
            Script::Spaced => gap == "::" || (gap.len() == 1 && gap.starts_with(JOINERS)),
            Script::Symbol => false,
            _ => gap.is_empty(),
        }
}

/// A long run of ideographs is several words with unknown bounds, so each pair stands for one.
fn split_sentence<'a, 'b>(group: &'a [Word<'b>]) -> impl Iterator<Item = &'a [Word<'b>]> {
    let is_sentence = group.len() > 3 && group[0].script == Script::Ideographs;
    group.windows(if is_sentence { 2 } else { group.len() })
}

impl Clause {
    fn new(text: &str, words: &[Word]) -> Self {
        let keys: Vec<Key> = words.iter().map(Key::new).collect();
        let mut neighbours = words.iter().zip(&words[1..]);
        let is_joined = neighbours.any(|(a, b)| text[gap(a, b)].starts_with(['.', '/', '\\', ':']));
        Self {
            required: false,
            is_identifier: is_joined
                || words.iter().any(|word| word.is_compound() || is_code(word.text)),
            is_filler: words.iter().all(|word| word.script == Script::Particles)
                || matches!(&keys[..], [key] if key.is_stop_word()),
            keys,
        }
    }
}

/// Whether `word` is an error code, a hash or the like, and not `2nd` or `10ms`.
fn is_code(word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    word.contains(is_digit) && (word.len() >= 6 || !word.starts_with(is_digit))
}

impl Key {
    fn new(word: &Word) -> Self {
        let parts = word.parts().filter(|_| word.is_compound());
        let parts = parts.map(|part| stem(&fold(part)).into_owned()).collect();
        Self { parts, ..Self::any_of(&[fold(word.text).into_owned()]) }
    }

    /// Any form of any of these folded words.
    pub fn any_of(words: &[String]) -> Self {
        let spellings = words.iter().flat_map(|word| [word.clone(), stem(word).into_owned()]);
        let mut spellings: Vec<_> = spellings.collect();
        spellings.dedup();
        Self { spellings, parts: Vec::new() }
    }

    /// The stems that a match may start with.
    pub fn starts(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().chain(self.parts.first()).map(String::as_str)
    }

    /// The stems that a match may end with.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().chain(self.parts.last()).map(String::as_str)
    }

    fn is_stop_word(&self) -> bool {
        STOP_WORDS.split(' ').any(|word| word == self.spellings[0])
    }
}
