//! Stored text that stays text in a terminal and in Markdown.

use std::borrow::Cow;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Escaping one thing may uncover another, as inside a block of HTML.
const ROUNDS: usize = 4;

/// Whether a terminal would obey `c`, or reorder text for it, rather than show it.
pub(crate) fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its lines and tabs, but no escape sequence or other control character.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| acts_on_terminal(c) && c != '\n' && c != '\t';
    if !text.contains(is_unsafe) {
        return text.into();
    }
    // By line, so that a sequence which never ends hides no more than its own line.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    lines.collect::<Vec<_>>().join("\n").replace(is_unsafe, "").into()
}

/// `text` on one line, where it starts no heading and no block of code.
pub(super) fn line(text: &str) -> String {
    let text = printable(text);
    let text = text.split(['\n', '\t']).map(str::trim).filter(|part| !part.is_empty());
    let text = text.collect::<Vec<_>>().join(" ");
    let opens = ["#", "```", "~~~"].iter().any(|marker| text.starts_with(marker));
    if opens { format!("\\{text}") } else { text }
}

/// `text` as a [`line`] of a page, with no HTML or image.
pub(crate) fn inline(text: &str) -> String {
    let line = line(text);
    escaped(line.clone()).unwrap_or_else(|| code(&line))
}

/// `text` as a span of code.
pub(crate) fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` as a block of code.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_ticks(&text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// `text` as Markdown with no heading, HTML, image or link definition, and no fence left open.
pub(crate) fn block(text: &str) -> String {
    let text = printable(text);
    escaped(text.trim_end().to_owned()).map_or_else(|| fenced("text", &text), closed)
}

/// `text` as a [`block`] in a quotation.
pub(crate) fn quoted(text: &str) -> String {
    let quote = |line| format!("> {line}").trim_end().to_owned();
    // The mark moves the tab stops, so what was code may be code no longer.
    block(&block(text).lines().map(quote).collect::<Vec<_>>().join("\n"))
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn escaped(mut text: String) -> Option<String> {
    for _ in 0..ROUNDS {
        let marks = marks(&text);
        if marks.is_empty() {
            return Some(text);
        }
        let mut safe = String::with_capacity(text.len() + 4 * marks.len());
        for (at, c) in text.char_indices() {
            match (marks.binary_search(&at).is_ok(), c) {
                (true, '<') => safe += "&lt;",
                (true, _) => safe.extend(['\\', c]),
                (false, _) => safe.push(c),
            }
        }
        text = safe;
    }
    None
}

/// Where the characters are that make structure of `text`, in ascending order.
fn marks(text: &str) -> Vec<usize> {
    let events = Parser::new(text).into_offset_iter();
    let definitions = events.reference_definitions().iter();
    let mut marks: Vec<_> = definitions.map(|(_, definition)| definition.span.start).collect();
    for (event, range) in events {
        let (start, source) = (range.start, text[range].trim_end());
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                marks.extend(source.match_indices('<').map(|(at, _)| start + at));
            }
            Event::Start(Tag::Image { .. }) => marks.push(start + 1),
            Event::Start(Tag::Heading { .. }) => marks.push(match source.contains('\n') {
                true => start + source.trim_end_matches(['=', '-']).len(),
                false => start + source.find('#').unwrap_or(0),
            }),
            _ => {}
        }
    }
    marks.sort_unstable();
    marks
}

/// `text` with the fence closed that would swallow what follows it.
fn closed(text: String) -> String {
    let page = format!("{text}\n\nNext");
    let open = Parser::new(&page).into_offset_iter().find_map(|(event, range)| {
        let is_fence = matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
        (is_fence && range.end == page.len()).then(|| page[range].trim_start())
    });
    let Some(open) = open else { return text };
    let fence = open.chars().take_while(|&c| open.starts_with(c));
    format!("{text}\n{}", String::from_iter(fence))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const PIECES: [&str; 24] = [
        "\n", "\n\n", "\r", "# ", "## User", "```", "````", "~~~", "`", "<div>", "<!--",
        "<script>", "> ", "- ", "1. ", "\t", "  ", "===", "---", "é", "\\", "![a](b)", "[a]: b",
        "\x1b[31m",
    ];

    #[test]
    fn ordinary_markdown_is_left_alone() {
        let text = "Use `Vec<u8>` if a < b.\n\n- **one**\n\n```html\n# <b>\n```";
        assert_eq!(block(text), text);
        assert_eq!(block("## User\n<b>\n\n```js\nlet a"), "\\## User\n&lt;b>\n\n```js\nlet a\n```");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default()
        })]

        #[test]
        fn no_text_adds_to_a_page_or_hides_the_rest(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)
        ) {
            let text = pieces.concat();
            for form in [block(&text), quoted(&text), format!("- {}", inline(&text))] {
                let page = format!("{form}\n\n# End");
                prop_assert_eq!(marks(&page), [form.len() + 2], "{:?}", page);
                prop_assert!(!page.contains(['\x1b', '\r']));
            }
        }
    }
}
