use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::wire::Line;

fn single(text: String) -> Message {
    match parse(text.as_bytes(), "deep") {
        Input::Single(message) => message,
        other => panic!("not one message: {other:?}"),
    }
}

fn params(text: &str) -> Json {
    match single(format!(r#"{{"method":"m","params":{text}}}"#)) {
        Message::Call { params, .. } => params,
        other => panic!("not a call: {other:?}"),
    }
}

#[test]
fn only_lone_surrogates_are_replaced() {
    for (sent, read) in [
        (r#""\ud83d""#, "\u{fffd}"),
        (r#""\uDE00\uD83D x""#, "\u{fffd}\u{fffd} x"),
        (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀"),
        (r#""\\ud83d""#, r"\ud83d"),
        (r#""\"\\\ud83d""#, "\"\\\u{fffd}"),
    ] {
        assert_eq!(params(sent).parse::<String>().unwrap(), read, "{sent}");
    }
}

#[test]
fn brackets_in_strings_are_not_nesting() {
    let text = format!(r#"["\"{}"]"#, "[".repeat(500));
    assert_eq!(params(&text).as_str(), text);
}

#[test]
fn values_are_counted_at_every_level_and_not_in_strings() {
    assert_eq!(Shape::of(br#"{"a":[1,2,{"b":"[,,]"}],"c":3}"#).values, 6);
}

#[test]
fn the_id_is_found_in_the_start_of_a_message() {
    assert_eq!(find_id(br#"{"method":"m","x":{"id":1},"id":"a","params":"cut"#).as_str(), r#""a""#);
    assert!(find_id(br#"{"params":{"id":1,"text":"cut"#).is_null());
}

#[test]
fn a_lone_surrogate_is_mended_in_an_id_that_is_found() {
    assert_eq!(find_id(br#"{"id":"\ud83d","params":"cut"#).as_str(), r#""\ufffd""#);
}

/// Pieces that come close to a message, so that their jumbles reach every branch.
fn jumble() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&[u8]] = &[
        b"{",
        b"}",
        b"[",
        b"]",
        b",",
        b":",
        b"\"",
        b"\\",
        b"\\u",
        b"\\ud83d",
        b"\\ude00",
        b"\r",
        b"\"id\":",
        b"\"method\":",
        b"\"params\":",
        b"\"result\":",
        b"\"error\":",
        b"\"jsonrpc\":",
        b"\"m\"",
        b"null",
        b"-1e999",
        b"7",
        b"\xff",
        b"\xe2\x80\xa8",
        b"\xef\xbb\xbf",
        b"\0",
        b"{}",
    ];
    let valid =
        br#"[{"jsonrpc":"2.0","id":"a","method":"m","params":{"k":["v"]}},{"id":1,"result":2}]"#;
    let edit = (any::<prop::sample::Index>(), 0..3usize, prop::sample::select(PIECES));
    (any::<bool>(), prop::collection::vec(edit, 0..5)).prop_map(|(batch, edits)| {
        let mut text = if batch { valid.to_vec() } else { valid[1..61].to_vec() };
        for (at, removed, piece) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + removed), piece.iter().copied());
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_input_gets_a_reply_that_is_one_line_of_json(text in jumble()) {
        let is_json = serde_json::from_slice::<serde_json::Value>(trim(&text)).is_ok();
        let messages = match parse(&text, "deep") {
            Input::Blank => Vec::new(),
            Input::Single(message) => vec![message],
            Input::Batch(messages) => messages,
        };
        for message in messages {
            let answer = match message {
                Message::Call { id, params, .. } => reply(&id.unwrap_or_default(), Ok::<_, ()>(params)),
                Message::Answer { id, outcome } => reply(&id, outcome),
                Message::Invalid { id, error } => {
                    prop_assert!(!(is_json && error.kind == RefusalKind::ParseError));
                    failure(&id, &error.message)
                }
            };
            let line = Line::new(answer);
            let line = str::from_utf8(line.bytes())?.strip_suffix('\n').unwrap();
            prop_assert!(!line.contains(['\n', '\r', '\u{2028}']), "{}", line);
            prop_assert!(matches!(Message::parse(line), Message::Answer { .. }), "{}", line);
        }
    }

    #[test]
    fn escaped_text_is_read_as_a_lossy_decoder_reads_it(
        units in prop::collection::vec(prop_oneof![0xD7FEu16..0xE002, 0u16..0x80], 0..8),
    ) {
        let escaped: String = units.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
        let read: String = params(&format!(r#""{escaped}""#)).parse()?;
        prop_assert_eq!(read, String::from_utf16_lossy(&units));
    }
}
