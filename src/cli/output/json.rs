//! JSON on standard output.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;

/// Prints `value`: indented on a terminal, and otherwise on one line.
pub(in crate::cli) fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let text = lay_out(&serde_json::to_string(value)?, out.is_terminal());
    writeln!(out, "{text}")?;
    out.flush()
}

/// Spaces `json` anew, and escapes what a terminal would act on. It works on the text because
/// parsing would round large numbers, and serde's printer leaves raw values as they are.
pub(super) fn lay_out(json: &str, indented: bool) -> String {
    let mut out = String::with_capacity(json.len());
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    for c in json.chars() {
        if in_string {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            if super::acts_on_terminal(c) {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
            } else {
                out.push(c);
            }
        } else if !c.is_whitespace() {
            let (was_opened, closes) = (out.ends_with(['{', '[']), matches!(c, '}' | ']'));
            depth = depth + usize::from(was_opened) - usize::from(closes);
            if indented && (was_opened != closes || out.ends_with(',')) {
                out.push('\n');
                out.push_str(&"  ".repeat(depth));
            } else if indented && out.ends_with(':') {
                out.push(' ');
            }
            out.push(c);
            in_string = c == '"';
        }
    }
    out
}
