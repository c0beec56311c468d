//! One pass over a message before it is parsed.

/// How a message is nested.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Shape {
    pub depth: usize,
    /// The commas between the members of the outermost value.
    pub outer_commas: usize,
}

/// Measures `json`, and turns each escaped lone surrogate in it into U+FFFD. Malformed text passes
/// through, for the parser to explain.
pub(super) fn scan(json: &mut [u8]) -> Shape {
    let mut shape = Shape::default();
    let (mut at, mut depth) = (0, 0usize);
    while let Some(&byte) = json.get(at) {
        at += 1;
        match byte {
            b'"' => at = mend_string(json, at),
            b'[' | b'{' => {
                depth += 1;
                shape.depth = shape.depth.max(depth);
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 1 => shape.outer_commas += 1,
            _ => {}
        }
    }
    shape
}

/// Mends the string whose content starts at `at`, and gives the offset after it.
fn mend_string(json: &mut [u8], mut at: usize) -> usize {
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += offset;
        if json[at] == b'"' {
            return at + 1;
        }
        at += match code_unit(json, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(json, at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                json[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            _ => 2,
        };
    }
    json.len()
}

/// The value of the `\uXXXX` escape at `at`.
fn code_unit(json: &[u8], at: usize) -> Option<u32> {
    let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}
