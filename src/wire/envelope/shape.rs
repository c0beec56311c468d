//! Measures a message before it is parsed, so that one past a limit costs no memory to refuse.

/// How a message is nested.
#[derive(Debug, Default)]
pub(super) struct Shape {
    pub depth: usize,
    /// The elements and members at every level. An empty array or object counts as having one.
    pub values: usize,
    /// The commas between the members of the outermost value.
    pub outer_commas: usize,
}

impl Shape {
    /// Malformed text gets some shape too, and is left for the parser to explain.
    pub fn of(json: &[u8]) -> Self {
        let mut shape = Self::default();
        let (mut at, mut depth) = (0, 0usize);
        while let Some(&byte) = json.get(at) {
            at += 1;
            match byte {
                b'"' => at = end_of_string(json, at),
                b'[' | b'{' => {
                    depth += 1;
                    shape.values += 1;
                    shape.depth = shape.depth.max(depth);
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => {
                    shape.values += 1;
                    shape.outer_commas += usize::from(depth == 1);
                }
                _ => {}
            }
        }
        shape
    }
}

/// The offset after the string whose content starts at `at`.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += offset;
        if json[at] == b'"' {
            return at + 1;
        }
        at += 2;
    }
    json.len()
}
