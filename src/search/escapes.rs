//! Text as a terminal shows it. Commands colour their output, and `ESC[31merror` says `error`.

use std::{borrow::Cow, iter, ops::Range};

use anstream::adapter::strip_str;

const ESCAPE: char = '\x1b';
/// The same as `ESC [`, in one character of as many bytes.
const INTRODUCER: char = '\u{9b}';

/// `text` without its escape sequences. One that moves the cursor leaves a space.
pub(super) fn shown(text: &str) -> Cow<'_, str> {
    replace_hidden(text, |hidden| usize::from(parts_words(hidden)))
}

/// `text` with spaces over its escape sequences, so that each word keeps its offset.
pub(super) fn blanked(text: &str) -> Cow<'_, str> {
    replace_hidden(text, str::len)
}

fn replace_hidden(text: &str, spaces: impl Fn(&str) -> usize) -> Cow<'_, str> {
    if !text.contains(ESCAPE) && !text.contains(INTRODUCER) {
        return text.into();
    }
    let text = text.replace(INTRODUCER, "\x1b[");
    let (mut plain, mut read) = (String::with_capacity(text.len()), 0);
    for piece in visible(&text) {
        plain.extend(iter::repeat_n(' ', spaces(&text[read..piece.start])));
        read = piece.end;
        plain.push_str(&text[piece]);
    }
    plain.into()
}

/// The stretches that a terminal draws. A sequence that never ends hides only its own line.
fn visible(text: &str) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split_inclusive('\n').flat_map(|line| {
        let (body, end) = line.split_at(line.trim_end_matches('\n').len());
        strip_str(body).chain([end])
    });
    pieces.map(|piece| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        start..start + piece.len()
    })
}

/// Whether this run holds a bare control character, or a sequence that moves the cursor.
fn parts_words(hidden: &str) -> bool {
    let moves = |sequence: &str| {
        sequence.starts_with('[') && sequence.ends_with(|c| matches!(c, 'A'..='H' | 'd' | 'f'))
    };
    hidden.starts_with(|c| c != ESCAPE) || hidden.split(ESCAPE).any(moves)
}
