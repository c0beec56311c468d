//! Splits text into the tokens that are indexed, looked up and highlighted.

use std::{borrow::Cow, ops::Range};

use frostem::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// A longer word is a hash or encoded data. It is kept in one piece and known by its start.
pub(super) const MAX_WORD_BYTES: usize = 96;

/// How a stretch of text is written, which decides where its words end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    /// Words stand apart, as in English.
    Spaced,
    /// Characters that each carry meaning, with no spaces between words.
    Ideographs,
    /// Hiragana, which mostly spells endings and particles.
    Particles,
    /// Katakana and Thai: no spaces, and a run is mostly one word.
    Syllables,
    /// An emoji.
    Symbol,
}

/// A run of letters and digits, or one character of a script that has no spaces.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub script: Script,
}

pub(super) fn script(c: char) -> Option<Script> {
    match c {
        _ if c.is_ascii() => (c.is_ascii_alphanumeric() || c == '_').then_some(Script::Spaced),
        '\u{3041}'..='\u{3096}' => Some(Script::Particles),
        '\u{30a1}'..='\u{30fa}' | 'ー' | '\u{ff66}'..='\u{ff9d}' | '\u{e01}'..='\u{eff}' => {
            Some(Script::Syllables)
        }
        '々'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' => Some(Script::Ideographs),
        '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' => Some(Script::Symbol),
        _ => c.is_alphanumeric().then_some(Script::Spaced),
    }
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}'))
}

/// The words of `text`, in order.
pub(super) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, kind) = chars.by_ref().find_map(|(at, c)| Some((at, script(c)?)))?;
        let continues = |c| (kind == Script::Spaced && script(c) == Some(kind)) || is_mark(c);
        while chars.next_if(|&(_, c)| continues(c)).is_some() {}
        let end = chars.peek().map_or(text.len(), |&(at, _)| at);
        Some(Word { text: &text[start..end], start, script: kind })
    })
}

impl<'a> Word<'a> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is an identifier made of parts, such as `parseConfig` or `MAX_SIZE`.
    pub fn is_compound(&self) -> bool {
        self.parts().next().is_some_and(|part| part.len() < self.text.len())
    }

    /// The parts of an identifier, or else the word itself.
    pub fn parts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.text;
        let splits = rest.len() <= MAX_WORD_BYTES
            && rest.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase());
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches('_');
            let (part, after) = rest.split_at(if splits { part_length(rest) } else { rest.len() });
            rest = after;
            (!part.is_empty()).then_some(part)
        })
    }
}

/// Where the first part ends: `parse|Config`, `HTTP|Server`, `utf8|Decode`, but not `URLs`.
fn part_length(text: &str) -> usize {
    let mut previous = '_';
    for (at, c) in text.char_indices() {
        let opens_word = || {
            let mut lower = text[at + c.len_utf8()..].chars().take_while(|c| c.is_lowercase());
            lower.next().is_some_and(|first| first != 's' || lower.next().is_some())
        };
        if c == '_' || (at > 0 && c.is_uppercase() && (previous.is_lowercase() || opens_word())) {
            return at;
        }
        previous = c;
    }
    text.len()
}

/// `word` without letter case or accents.
pub(super) fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let word = &word[..word.len().min(MAX_WORD_BYTES)];
        let has_capital = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capital { word.to_ascii_lowercase().into() } else { word.into() };
    }
    let mut folded = String::new();
    for c in word.nfkd().flat_map(char::to_lowercase).take(MAX_WORD_BYTES) {
        match c {
            '\u{300}'..='\u{36f}' | '\u{fe0f}' | ' ' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded.into()
}

/// The English stem of a folded word.
pub(super) fn stem(folded: &str) -> Cow<'_, str> {
    if folded.len() > 2 && folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::new(Algorithm::English).stem(folded)
    } else {
        folded.into()
    }
}
