//! Stored text, counts and times, made fit for a terminal.

use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

// All text that came from a thread or a file goes through `safe`, or `one_line`.
pub(super) use crate::context::inert::acts_on_terminal;
pub(in crate::cli) use crate::context::inert::printable as safe;
use crate::model::{Json, Thread, ThreadId, now_ms, seconds};

/// The start of `text`, [`safe`] and on one line of at most `width` columns.
pub(in crate::cli) fn one_line(text: &str, width: usize) -> String {
    let text = safe(text);
    let line = text.split_whitespace().take(width + 1).collect::<Vec<_>>().join(" ");
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fitting = line.graphemes(true).take_while(|grapheme| {
        used += grapheme.width();
        used < width
    });
    format!("{}…", fitting.collect::<String>().trim_end())
}

/// The end of an id, which is its random part. Commands take it as the thread's name.
pub(in crate::cli) fn short_id(id: ThreadId) -> String {
    id.to_string().split_off(28)
}

/// A thread's name, or else its first prompt, on one line.
pub(in crate::cli) fn title(thread: &Thread, width: usize) -> String {
    let title = one_line(thread.name.as_ref().unwrap_or(&thread.preview), width);
    if title.is_empty() { "(untitled)".to_owned() } else { title }
}

/// What a variant with no fields is called in JSON.
pub(in crate::cli) fn wire_name(variant: impl Serialize) -> String {
    Json::of(&variant).read().unwrap_or_default()
}

/// `12,345`
pub(in crate::cli) fn number(n: u64) -> String {
    match n {
        0..1000 => n.to_string(),
        _ => format!("{},{:03}", number(n / 1000), n % 1000),
    }
}

/// `1 turn`, `2 turns`
pub(in crate::cli) fn count(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(n), if n == 1 { "" } else { "s" })
}

/// How long ago a time in Unix seconds was: `3 hours ago`.
pub(in crate::cli) fn ago(time: i64) -> String {
    const MINUTE: u64 = 60;
    const DAY: u64 = 24 * 60 * MINUTE;
    const UNITS: [(u64, &str); 5] = [
        (365 * DAY, "year"),
        (30 * DAY, "month"),
        (DAY, "day"),
        (60 * MINUTE, "hour"),
        (MINUTE, "minute"),
    ];
    let age = u64::try_from(seconds(now_ms()).saturating_sub(time)).unwrap_or(0);
    match UNITS.into_iter().find(|(length, _)| age >= *length) {
        Some((length, unit)) => format!("{} ago", count(age / length, unit)),
        None => "just now".to_owned(),
    }
}
