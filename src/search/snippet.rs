//! Finds a query in a text. The index only proposes hits; this has the last word.

use std::{borrow::Cow, ops::Range};

use super::{
    escapes,
    query::{Clause, Key, Query},
    words::{MAX_WORD_BYTES, fold, stem, words},
};
use crate::model::floor_char_boundary;

/// About how long a snippet is, in bytes, and how much of that comes before the first match.
const LENGTH: usize = 280;
const LEAD: usize = 70;
/// How many tokens are matched at a time, so that a huge text is never held as tokens whole.
const CHUNK: usize = 4096;

/// One part of a word of the text.
struct Token<'a> {
    folded: Cow<'a, str>,
    span: Range<usize>,
    /// On the first part of an identifier: all of it, folded, and how many parts it has.
    whole: Option<(Cow<'a, str>, usize)>,
}

/// A place where a clause occurs.
struct Found {
    clause: usize,
    span: Range<usize>,
    /// Whether its words have the form that the query gave them.
    is_exact: bool,
}

impl Query {
    /// The stretch of `text` that shows most of the query, or None if `text` does not match.
    pub fn snippet(&self, text: &str) -> Option<String> {
        let text = &escapes::shown(text);
        let found = self.find(text);
        let holds = |number| found.iter().any(|found| found.clause == number);
        if self.clauses.iter().enumerate().any(|(number, clause)| clause.required && !holds(number))
        {
            return None;
        }
        // Reversed, so that the earliest of equally good places wins.
        let best = (0..found.len()).rev().max_by_key(|&first| self.worth(&found[first..]))?;
        Some(excerpt(text, found[best].span.clone()))
    }

    /// Whether `text` holds every clause.
    pub fn is_all_in(&self, text: &str) -> bool {
        let found = self.find(&escapes::shown(text));
        (0..self.clauses.len()).all(|number| found.iter().any(|found| found.clause == number))
    }

    /// The byte ranges of `text` that the query matches, in order and apart.
    pub fn highlights(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for Found { span, .. } in self.find(&escapes::blanked(text)) {
            match spans.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => spans.push(span),
            }
        }
        spans
    }

    fn find(&self, text: &str) -> Vec<Found> {
        let longest = self.clauses.iter().map(|clause| clause.keys.len()).max().unwrap_or(0);
        let (mut unread, mut tokens, mut found) = (tokens(text), Vec::new(), Vec::new());
        loop {
            // No word has more parts than bytes, so every match that starts in the chunk is in view.
            tokens.extend(unread.by_ref().take(CHUNK + longest * MAX_WORD_BYTES - tokens.len()));
            let chunk = tokens.len().min(CHUNK);
            for first in 0..chunk {
                for (number, clause) in self.clauses.iter().enumerate() {
                    if let Some(length) = clause.length_at(&tokens[first..]) {
                        let span = tokens[first].span.start..tokens[first + length - 1].span.end;
                        let is_exact = clause.is_exactly(&tokens[first..first + length]);
                        found.push(Found { clause: number, span, is_exact });
                    }
                }
            }
            if tokens.drain(..chunk).len() < CHUNK {
                return found;
            }
        }
    }

    /// How much of the query a snippet would show that starts at the first of `found`, and how
    /// much of that in its exact form.
    fn worth(&self, found: &[Found]) -> (usize, usize) {
        let end = found[0].span.start + LENGTH - LEAD;
        let shown = || found.iter().take_while(|found| found.span.start < end);
        let add = |set: u64, found: &Found| set | 1 << found.clause;
        let weigh = |set: u64| {
            let clauses =
                self.clauses.iter().enumerate().filter(|(number, _)| set >> number & 1 == 1);
            clauses
                .map(|(_, it)| if it.required || it.is_identifier { 3 } else { 1 })
                .sum::<usize>()
        };
        (weigh(shown().fold(0, add)), weigh(shown().filter(|found| found.is_exact).fold(0, add)))
    }
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    words(text).flat_map(move |word| {
        let mut whole = word.is_compound().then(|| (fold(word.text), word.parts().count()));
        word.parts().map(move |part| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Token { folded: fold(part), span: start..start + part.len(), whole: whole.take() }
        })
    })
}

impl Clause {
    fn is_exactly(&self, tokens: &[Token]) -> bool {
        let spells = |token: &Token, word: &str| {
            token.folded == word || token.whole.as_ref().is_some_and(|(whole, _)| whole == word)
        };
        self.keys.iter().all(|key| tokens.iter().any(|token| spells(token, &key.spellings[0])))
    }

    /// How many of the leading `tokens` spell this clause, if they do.
    fn length_at(&self, tokens: &[Token]) -> Option<usize> {
        self.keys.iter().try_fold(0, |used, key| Some(used + key.length_at(&tokens[used..])?))
    }
}

impl Key {
    fn length_at(&self, tokens: &[Token]) -> Option<usize> {
        let first = tokens.first()?;
        if let Some((whole, parts)) = &first.whole
            && self.spellings.iter().any(|spelling| spelling == whole)
        {
            return Some(*parts);
        }
        if self.spellings.iter().any(|spelling| first.has_stem(spelling)) {
            return Some(1);
        }
        let tokens = tokens.get(..self.parts.len()).filter(|tokens| !tokens.is_empty())?;
        tokens
            .iter()
            .zip(&self.parts)
            .all(|(token, part)| token.has_stem(part))
            .then_some(tokens.len())
    }
}

impl Token<'_> {
    fn has_stem(&self, wanted: &str) -> bool {
        // Stemming is slow, and changes no more than a stem's last two letters.
        let kept = &wanted.as_bytes()[..wanted.len().saturating_sub(2).max(1).min(wanted.len())];
        self.folded.as_bytes().starts_with(kept) && stem(&self.folded) == wanted
    }
}

/// The start of `text` as a snippet, for a search with no words to show.
pub(crate) fn opening(text: &str) -> String {
    excerpt(&escapes::shown(text), 0..0)
}

/// One line of `text` around `span`, cut between words where there are any.
pub(super) fn excerpt(text: &str, span: Range<usize>) -> String {
    let boundary = |at| floor_char_boundary(text, at);
    let mut start =
        boundary(span.start.saturating_sub(LEAD).min(text.len().saturating_sub(LENGTH)));
    let mut end = boundary((start + LENGTH).max(span.end).min(span.start + 2 * LENGTH));
    if start > 0 {
        start += text[start..span.start].find(char::is_whitespace).unwrap_or(0);
    }
    if (span.end..text.len()).contains(&end) {
        end = text[span.end..end].rfind(char::is_whitespace).map_or(end, |at| span.end + at);
    }
    let line = text[start..end].split_whitespace().collect::<Vec<_>>().join(" ");
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    [ellipsis(start > 0), &line, ellipsis(end < text.len())].concat()
}
