//! Small readings of text: its fingerprint, and the XML-like tags that harnesses wrap it in.

/// Stands for a text where there are too many to keep, or where none may be kept.
pub(in crate::harness) fn fingerprint(text: &str) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(text.as_bytes()).as_bytes();
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

/// The text between the first `<tag>`, which may have attributes, and the last `</tag>`.
pub(in crate::harness) fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let start = text.match_indices('<').find(|(at, _)| opens(&text[*at..], tag))?.0;
    let (_, rest) = text[start..].split_once('>')?;
    Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(body, _)| body))
}

/// Whether the text begins with `<tag>` or `<tag …`.
pub(in crate::harness) fn opens(text: &str, tag: &str) -> bool {
    let rest = text.trim_start().strip_prefix('<').and_then(|rest| rest.strip_prefix(tag));
    rest.is_some_and(|rest| rest.starts_with(['>', ' ']))
}

/// Parts what a person typed from the sections in `tags` that a harness put before and after it.
pub(in crate::harness) fn peel<'a>(text: &'a str, tags: &[&str]) -> (&'a str, Vec<&'a str>) {
    let (mut typed, mut sections) = (text, Vec::new());
    while let Some(tag) = tags.iter().find(|tag| opens(typed, tag)) {
        let close = format!("</{tag}>");
        let end = typed.find(&close).map_or(typed.len(), |at| at + close.len());
        sections.push(typed[..end].trim_start());
        typed = typed[end..].trim_start();
    }
    let leading = sections.len();
    while let Some(start) = tags.iter().find_map(|tag| trailing_section(typed, tag)) {
        sections.insert(leading, typed[start..].trim());
        typed = typed[..start].trim_end();
    }
    (typed, sections)
}

/// Where the section that ends the text begins, if it has a line to itself.
fn trailing_section(text: &str, tag: &str) -> Option<usize> {
    let body = text.trim_end().strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")?;
    body.rfind(&format!("\n<{tag}>"))
}
