//! Files that were saved oddly, cut short or mangled.

use std::{fs, path::PathBuf};

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use super::{fixtures, outline, write};
use crate::harness::{ReadError, expand};

fn files() -> Vec<PathBuf> {
    expand(&fixtures()).into_iter().filter(|path| path.is_file()).collect()
}

fn outline_of(content: impl AsRef<[u8]>) -> Result<String, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("session"), content);
    outline(&folder.path().join("session"))
}

fn pi() -> String {
    fs::read_to_string(fixtures().join("pi/version-1.jsonl")).unwrap()
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("session.txt");
    // Warnings name lines, which blank lines shift.
    let read = |content: &str| {
        write(&copy, content);
        outline(&copy)
            .unwrap()
            .lines()
            .filter(|line| !line.starts_with("warning"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    for path in files() {
        let text = fs::read_to_string(&path).unwrap();
        let is_json = text.starts_with(['{', '[']);
        let mut variants = vec![
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.trim_end_matches('\n').to_owned(),
        ];
        variants.extend(is_json.then(|| format!("\n{}", text.replace('\n', "\n \n"))));
        for variant in variants {
            assert_eq!(read(&variant), read(&text), "{}", path.display());
        }
    }
}

#[test]
fn a_document_reads_the_same_however_it_is_laid_out() {
    for name in ["gemini-cli/document.json", "opencode/export.json", "cline/cli-1.messages.json"] {
        let text = fs::read_to_string(fixtures().join(name)).unwrap();
        for variant in [text.replace('\n', ""), text.replacen('\n', "", 1)] {
            assert_eq!(outline_of(variant).unwrap(), outline_of(&text).unwrap(), "{name}");
        }
    }
}

#[test]
fn a_torn_last_line_is_dropped_and_named() {
    let torn = outline_of(pi() + r#"{"type":"message","message":{"ro"#).unwrap();
    assert_eq!(
        torn,
        format!(
            "warning: line 10: the last line is cut short, and was left out\n{}",
            outline_of(pi()).unwrap()
        )
    );
}

#[test]
fn a_bad_line_is_named_and_the_rest_is_read() {
    let read = outline_of(pi().replace(r#""content":"Two""#, r#""content":Two"#)).unwrap();
    assert!(read.starts_with("warning: line 4: a record was left out: expected value"), "{read}");
    assert!(read.contains(r#"["Three"]"#), "{read}");
}

#[test]
fn a_rollback_that_cannot_be_read_is_named() {
    let rollout = fs::read_to_string(fixtures().join("codex/envelope.jsonl")).unwrap();
    let read = outline_of(rollout.replace(r#""num_turns":1"#, r#""num_turns":"1""#)).unwrap();
    assert!(read.contains("a record was left out: num_turns"), "{read}");
}

#[test]
fn odd_text_is_mended_and_long_text_is_kept() {
    let with = |text: &[u8]| {
        let whole = pi();
        let (before, after) = whole.split_once("Three").unwrap();
        outline_of([before.as_bytes(), text, after.as_bytes()].concat()).unwrap()
    };
    assert!(with(br"a\ud83d b").contains("a\u{fffd} b"));
    assert!(with(b"a\xff b").contains("a\u{fffd} b"));
    assert!(with("a\u{2028}b".as_bytes()).contains(r"a\u{2028}b"));
    let long = "x".repeat(10 << 20);
    assert!(with(long.as_bytes()).contains(&long));
}

#[test]
fn what_is_no_session_is_refused_with_its_cause() {
    let refusal = |content: &str| outline_of(content).unwrap_err().to_string();
    assert_eq!(refusal("\n"), "the file is empty");
    assert!(refusal("Dear diary").starts_with("not a session"));
    assert!(refusal(r#"{"name": "a package"}"#).starts_with("not a session"));
    assert!(refusal("{\n \"sessionId\": \"a\",\n \"messa").starts_with("line 3: EOF"));
    assert!(refusal(r#"{"format":"threadle","version":2}"#).contains("upgrade"));
}

/// What a piece of a file may turn into.
const SPLINTERS: &[&str] = &[
    "", "null", "\"\"", "[]", "{}", "-1", "1e99", "true", "\"u1\"", "\"e6\"", "\"<é\"", "\n", "\\",
];

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    /// Whatever comes of it, the importer ends, and gives events that can be sent.
    #[test]
    fn mangled_files_never_crash_an_importer(
        path in select(files()),
        moves in prop::collection::vec((any::<Index>(), any::<Index>()), 0..4),
        cuts in prop::collection::vec((any::<Index>(), select(SPLINTERS)), 0..6),
    ) {
        let text = fs::read_to_string(path).unwrap();
        let mut lines: Vec<&str> = text.lines().collect();
        for (from, to) in moves {
            let line = *from.get(&lines);
            *to.get_mut(&mut lines) = line;
        }
        let mut text = lines.join("\n");
        let string = regex::Regex::new(r#""([^"\\]|\\.)*""#).unwrap();
        for (place, splinter) in cuts {
            let values: Vec<_> = string.find_iter(&text).map(|found| found.range()).collect();
            if !values.is_empty() {
                text.replace_range(place.get(&values).clone(), splinter);
            }
        }
        if let Ok(read) = outline_of(text) {
            let count = |start| read.lines().filter(|line| line.starts_with(start)).count();
            prop_assert!(count("turn ") <= count("end "), "a turn was left open:\n{read}");
        }
    }
}
