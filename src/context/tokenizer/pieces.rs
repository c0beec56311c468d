//! Splits text where `o200k_base` does before it merges: into words, numbers, signs and spaces.

use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    /// A letter or mark with no case.
    Caseless,
    Digit,
    Newline,
    Space,
    Sign,
}

use Class::*;

fn class(c: char) -> Class {
    match c {
        'a'..='z' => Lower,
        ' ' | '\t' | '\x0b' | '\x0c' => Space,
        'A'..='Z' => Upper,
        '0'..='9' => Digit,
        '\r' | '\n' => Newline,
        _ if c.is_ascii() => Sign,
        '\u{4e00}'..='\u{9fff}' => Caseless,
        _ if c.is_numeric() => Digit,
        _ if c.is_lowercase() => Lower,
        _ if c.is_uppercase() => Upper,
        _ if c.is_alphabetic() || is_combining_mark(c) => Caseless,
        _ if c.is_whitespace() => Space,
        _ => Sign,
    }
}

/// The pieces of `text`, in order. No token spans two of them.
pub(super) fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = after_piece(text)?;
        let piece = &text[..text.len() - rest.len()];
        text = rest;
        Some(piece)
    })
}

fn after_piece(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    let first = chars.next()?;
    let rest = chars.as_str();
    Some(match (class(first), chars.next().map(class)) {
        (Upper | Lower | Caseless, _) => after_word(text),
        (Space | Sign, Some(Upper | Lower | Caseless)) => after_word(rest),
        (Digit, _) => {
            (0..2).fold(rest, |rest, _| rest.strip_prefix(|c| class(c) == Digit).unwrap_or(rest))
        }
        (Sign, _) => after_signs(rest),
        (Space, Some(Sign)) if first == ' ' => after_signs(rest),
        (Space | Newline, _) => after_spaces(text),
    })
}

fn after_word(text: &str) -> &str {
    let rest = text
        .trim_start_matches(|c| matches!(class(c), Upper | Caseless))
        .trim_start_matches(|c| matches!(class(c), Lower | Caseless));
    let Some(suffix) = rest.strip_prefix('\'') else { return rest };
    ["s", "t", "re", "ve", "m", "ll", "d"]
        .iter()
        .find(|ending| suffix.get(..ending.len()).is_some_and(|s| s.eq_ignore_ascii_case(ending)))
        .map_or(rest, |ending| &suffix[ending.len()..])
}

fn after_signs(text: &str) -> &str {
    text.trim_start_matches(|c| class(c) == Sign).trim_start_matches(['\r', '\n', '/'])
}

fn after_spaces(text: &str) -> &str {
    let rest = text.trim_start();
    let spaces = &text[..text.len() - rest.len()];
    if let Some(newline) = spaces.rfind(['\r', '\n']) {
        return &text[newline + 1..];
    }
    // The last space goes with what follows it.
    match spaces.char_indices().next_back() {
        Some((last, _)) if last > 0 && !rest.is_empty() => &text[last..],
        _ => rest,
    }
}
