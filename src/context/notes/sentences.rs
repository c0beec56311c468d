//! Sentences and words, in any script.

use crate::context::text::{excerpt, prefix};

/// A longer run with no stop in it is taken in parts.
const LONGEST_SENTENCE: usize = 700;

/// The sentences of `text`, word for word. A line break ends one, unless the line was only wrapped.
pub(in crate::context) fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let (sentence, rest) = text.split_at(sentence_end(text));
        text = rest;
        (!sentence.is_empty()).then(|| sentence.trim_end())
    })
    .filter(|sentence| sentence.chars().any(char::is_alphanumeric))
}

fn sentence_end(text: &str) -> usize {
    let start = prefix(text, LONGEST_SENTENCE);
    for (at, c) in start.char_indices() {
        let end = at + c.len_utf8();
        match c {
            '\n' if !is_wrapped(&text[..at], &text[end..]) => return end,
            '。' | '！' | '？' | '।' | '؟' | '۔' => return end,
            '!' | '?' if text[end..].starts_with(' ') => return end,
            '.' if text[end..].starts_with(' ') && !is_abbreviated(&text[..at]) => return end,
            _ => {}
        }
    }
    match start.rfind(' ') {
        Some(space) if start.len() < text.len() => space,
        _ => start.len(),
    }
}

fn is_wrapped(before: &str, after: &str) -> bool {
    const SHORTEST_FULL_LINE: usize = 60;
    let line = before.rsplit('\n').next().unwrap_or_default();
    line.len() >= SHORTEST_FULL_LINE
        && line.ends_with(|c: char| c.is_alphabetic() || c == ',')
        && after.starts_with(char::is_lowercase)
}

/// Whether a dot after `text` closes a list's number or an abbreviation.
fn is_abbreviated(text: &str) -> bool {
    let word = text.rsplit([' ', '(']).next().unwrap_or_default();
    let is_initials = word.contains('.')
        && word
            .split('.')
            .all(|part| part.chars().count() == 1 && part.chars().all(char::is_alphabetic));
    is_initials
        || (word.len() == text.len() && word.bytes().all(|byte| byte.is_ascii_digit()))
        || ["vs", "cf", "Mr", "Ms", "Mrs", "Dr", "approx", "bzw", "z", "B"].contains(&word)
}

/// The sentence of `text` that holds the byte at `at`.
pub(super) fn around(text: &str, at: usize) -> Option<&str> {
    let line = prefix(text, at).rfind('\n').map_or(0, |newline| newline + 1);
    let end_of = |sentence: &str| sentence.as_ptr().addr() - text.as_ptr().addr() + sentence.len();
    split(&text[line..]).find(|sentence| end_of(sentence) > at).map(without_marker)
}

/// The sentence without the mark of a list or a heading.
fn without_marker(sentence: &str) -> &str {
    let rest = sentence.trim_start_matches(['-', '*', '#', '>', '•']);
    if rest.starts_with(' ') { rest.trim_start() } else { sentence }
}

/// The end of a message, in about `bytes` bytes: its last question if it closes with one, and the
/// sentences that lead up to that.
pub(super) fn closing(text: &str, bytes: usize) -> String {
    let last: Vec<_> =
        split(near_end(text)).filter(|it| !it.starts_with('|')).map(without_marker).collect();
    let question = last.iter().rposition(|sentence| is_question(sentence));
    // A bare "Worth it?" is explained by what follows it.
    let end = question.filter(|&at| last.len() - at <= 2 && last[at].len() >= 40);
    let end = end.map_or(last.len(), |at| at + 1);
    let mut size = 0;
    let fitting = last[..end].iter().rev().take_while(|sentence| {
        // A long question says what it offers.
        let is_enough = size > bytes / 2;
        size += sentence.len() + 1;
        size == sentence.len() + 1 || (!is_enough && size <= bytes + bytes / 2)
    });
    excerpt(&last[end - fitting.count()..end].join(" "), bytes + bytes / 2)
}

/// The lines of a message that a number or a letter picks out, each from that label on.
pub(super) fn options(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let line = line.trim_start_matches(['-', '*', '#', '(', ' ']);
        let line = line.strip_prefix("Option ").unwrap_or(line);
        let mut chars = line.chars();
        (matches!(chars.next()?, '1'..='9' | 'A'..='E' | 'a'..='e')
            && [". ", ") ", ": ", ".*", ":*", ")*", " —"]
                .iter()
                .any(|it| chars.as_str().starts_with(it)))
        .then_some(line)
    })
}

/// The last lines of a message, after any block of code.
fn near_end(text: &str) -> &str {
    const CLOSING_BYTES: usize = 1200;
    let earlier = prefix(text, text.len().saturating_sub(CLOSING_BYTES));
    let code_end = text.rfind("```").map_or(0, |fence| fence + 3);
    &text[earlier.rfind(['\n', '.']).map_or(0, |at| at + 1).max(code_end)..]
}

/// The opening of a message, in about `bytes` bytes and in whole sentences where they fit.
pub(super) fn lead(text: &str, bytes: usize) -> String {
    let prose = text.split("```").next().unwrap_or_default();
    let mut lead = String::new();
    let prose = prose.split("\n|").next().unwrap_or_default();
    let is_label = |it: &str| {
        it.starts_with('#') || (it.len() < 40 && it.trim_end_matches('*').ends_with(':'))
    };
    for sentence in split(prose).filter(|it| !is_label(it)).map(without_marker) {
        if lead.len() + sentence.len() > bytes {
            let room = bytes.saturating_sub(lead.len());
            let rest = if room > bytes / 2 { excerpt(sentence, room) } else { "…".to_owned() };
            return format!("{lead} {rest}").trim_start().to_owned();
        }
        if !lead.is_empty() {
            lead += if lead.ends_with(char::is_alphanumeric) { "; " } else { " " };
        }
        lead += &excerpt(sentence, bytes);
    }
    lead
}

pub(super) fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', '_']).ends_with(['?', '？', '؟'])
}

/// The questions near the end of a message.
pub(super) fn closing_questions(text: &str) -> impl Iterator<Item = &str> {
    let last = near_end(text).trim_end().rsplit("\n\n").take(2).collect::<Vec<_>>();
    let sentences = last.into_iter().rev().flat_map(split);
    // "Want me to?" asks nothing by itself.
    sentences
        .filter(|sentence| is_question(sentence) && sentence.len() > 15)
        .map(without_marker)
        .take(4)
}

/// How [`words`] treats a word with a digit in it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::context) enum Numbers {
    /// `step7` and `step8` are one word.
    Alike,
    Distinct,
}

/// The distinct words of `text`, as hashes in ascending order, whatever their case. In a script
/// that has no spaces, each pair of characters is a word.
pub(in crate::context) fn words(text: &str, numbers: Numbers) -> Vec<u32> {
    let mut words = Vec::with_capacity(text.len() / 4);
    let mut word = WordHash::default();
    let mut previous = None;
    for c in text.chars().chain([' ']) {
        if is_unspaced(c) {
            words.extend(word.end());
            if let Some(previous) = previous.replace(c) {
                word.push(previous);
                word.push(c);
                words.extend(word.end());
            }
            continue;
        }
        previous = None;
        match c {
            '0'..='9' if numbers == Numbers::Alike => word.push_digit(),
            _ if c.is_ascii_alphanumeric() => word.push(c.to_ascii_lowercase()),
            _ if c.is_alphanumeric() => c.to_lowercase().for_each(|c| word.push(c)),
            _ => words.extend(word.end()),
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

/// Thai to Khmer, kana, and Han.
pub(in crate::context) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}')
}

/// FNV-1a over characters. The hashes are stored, so it must never change.
#[derive(Default)]
struct WordHash {
    hash: u32,
    length: usize,
    is_numbered: bool,
}

impl WordHash {
    fn push(&mut self, c: char) {
        if !self.is_numbered {
            self.hash = (self.hash ^ 0x811c_9dc5 ^ u32::from(c)).wrapping_mul(0x0100_0193);
            self.length += 1;
        }
    }

    /// The rest of the word is ignored, and so is a start too short to be a name, as in a hash.
    fn push_digit(&mut self) {
        if self.length < 4 && !self.is_numbered {
            self.hash = 0;
        }
        self.push('0');
        self.is_numbered = true;
    }

    fn end(&mut self) -> Option<u32> {
        let word = std::mem::take(self);
        (word.length > 0).then_some(word.hash)
    }
}
