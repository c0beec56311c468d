//! A mutator for text that holds JSON. Random bytes nearly always break the syntax, and then test
//! only the JSON parser.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

/// Values at the edges of their types.
const EDGES: &[&str] = &[
    "null",
    "true",
    "[]",
    "{}",
    "0",
    "-1",
    "1e99",
    "4294967295",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    r#""""#,
    r#""\n""#,
    r#""<é""#,
    r#""\ud83d""#,
    r#""\u0000""#,
];

/// Changes the first `size` bytes of `buffer`, and gives their new size.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rolls = 0;
    let mut roll = |sides: usize| {
        rolls += 1;
        BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, rolls)) as usize % sides
    };
    let text = &buffer[..size];
    let kind = roll(8);
    let spans = match kind {
        0..2 => lines(text),
        2..6 => values(text),
        _ => Vec::new(),
    };
    if !spans.is_empty() {
        let [mut target, source] = [(); 2].map(|()| spans[roll(spans.len())].clone());
        let new = match kind {
            0 => &[],
            1 => {
                target.end = target.start;
                &text[source]
            }
            2 => EDGES[roll(EDGES.len())].as_bytes(),
            _ => &text[source],
        };
        let mutant = [&text[..target.start], new, &text[target.end..]].concat();
        if mutant.len() <= max_size {
            buffer[..mutant.len()].copy_from_slice(&mutant);
            return mutant.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(buffer, size, max_size)
}

fn lines(text: &[u8]) -> Vec<Range<usize>> {
    let mut end = 0;
    let span = |line: &[u8]| {
        end += line.len();
        end - line.len()..end
    };
    text.split_inclusive(|byte| *byte == b'\n').map(span).collect()
}

/// Where the strings, numbers, arrays and objects are. Keys are left out.
fn values(text: &[u8]) -> Vec<Range<usize>> {
    let (mut values, mut open, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(byte) = text.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'[' | b'{' => open.push(start),
            b']' | b'}' => values.extend(open.pop().map(|start| start..at)),
            b'-' | b'0'..=b'9' => {
                at += text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                values.push(start..at);
            }
            b'"' => {
                while let Some(byte) = text.get(at).filter(|byte| !b"\"\n".contains(byte)) {
                    at += if *byte == b'\\' { 2 } else { 1 };
                }
                at = text.len().min(at + 1);
                if text.get(at) != Some(&b':') {
                    values.push(start..at);
                }
            }
            _ => {}
        }
    }
    values
}
