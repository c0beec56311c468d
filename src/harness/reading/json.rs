//! JSON as other tools write it.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{harness::ReadError, model::mend_surrogates};

pub(in crate::harness) const BYTE_ORDER_MARK: char = '\u{feff}';

pub(in crate::harness) fn parse_document<T: DeserializeOwned>(
    bytes: &[u8],
) -> Result<T, ReadError> {
    let text = decode(bytes);
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let malformed = |error: serde_json::Error| ReadError::Malformed {
        line: error.line() as u64,
        cause: cause_of(&error),
    };
    serde_json::from_str::<IgnoredAny>(text).map_err(malformed)?;
    // Parts of it are kept as text, which must not depend on how the file was laid out.
    parse(&without_spacing(text)).or_else(|_| parse(text)).map_err(malformed)
}

fn without_spacing(json: &str) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let is_kept = |c: &char| {
        (in_string, escaped) =
            (in_string != (*c == '"' && !escaped), in_string && !escaped && *c == '\\');
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
}

/// Reads JSON in which half a surrogate pair may stand alone, as JavaScript writes it.
pub(in crate::harness) fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(&mend_surrogates(text))
}

/// The error's message without its line, which counts from the start of the text that was parsed.
pub(in crate::harness) fn cause_of(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column", error.line()), " at column")
}

pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times faster than the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
