//! Removing text from a message while it stays a valid message.

use super::{Json, JsonObject};

pub(crate) const MARK: &str = "[redacted]";

/// Members that say what a message is, and not what it says.
const STRUCTURE: &[&str] = &[
    "type",
    "role",
    "id",
    "call_id",
    "tool_use_id",
    "tool_call_id",
    "status",
    "phase",
    "source",
    "detail",
    "format",
    "strategy",
    "firstKeptItemId",
    "fromItemId",
    "item",
    "turn",
    "kind",
    "threadId",
    "hookRunId",
    "delivery",
];
/// Members that name a tool. They go only if they hold the very text.
const NAMES: &[&str] = &["name", "tool", "server", "namespace", "model", "cwd"];
/// Members whose content is the client's own, in any shape.
const FREE_FORM: &[&str] = &["arguments", "input", "data", "structuredContent"];
/// Members that vouch for, or encrypt, the text beside them, and are void once it changes.
const SEALS: &[&str] = &["opaque", "encrypted_content"];
/// Each sort of part that holds an image or a file, and the sort that holds text in its place.
const MEDIA: &[(&str, &str)] = &[
    ("image", "text"),
    ("audio", "text"),
    ("localImage", "text"),
    ("localAudio", "text"),
    ("document", "text"),
    ("image_url", "text"),
    ("file", "text"),
    ("input_image", "input_text"),
    ("input_file", "input_text"),
    ("inputImage", "inputText"),
    ("inputAudio", "inputText"),
];

/// What to remove.
pub(crate) enum Scrub {
    /// Every occurrence of these texts, longest first.
    Texts(Vec<String>),
    /// Every string that is a part of one of these.
    PartsOf(Vec<String>),
    Everything,
}

impl Scrub {
    /// The value without it, if it has any.
    pub fn json(&self, json: &Json) -> Option<Json> {
        self.value(json, false)
    }

    /// The text without it, if it has any.
    pub fn text(&self, text: &str) -> Option<String> {
        if text.is_empty() || text == MARK {
            return None;
        }
        match self {
            Self::Everything => Some(MARK.to_owned()),
            Self::PartsOf(wholes) => {
                wholes.iter().any(|whole| whole.contains(text)).then(|| MARK.to_owned())
            }
            Self::Texts(needles) => {
                let mut found =
                    needles.iter().filter(|needle| text.contains(needle.as_str())).peekable();
                found.peek()?;
                Some(found.fold(text.to_owned(), |text, needle| text.replace(needle, MARK)))
            }
        }
    }

    fn value(&self, json: &Json, free_form: bool) -> Option<Json> {
        match json.as_str().as_bytes().first()? {
            b'{' => self.object(json.parse().ok()?, free_form),
            b'[' => {
                let mut elements: Vec<Json> = json.parse().ok()?;
                let changed = elements
                    .iter_mut()
                    .map(|element| self.replace(element, free_form))
                    .fold(false, |a, b| a | b);
                changed.then(|| Json::of(&elements))
            }
            b'"' => {
                let text: String = json.parse().ok()?;
                // A call's arguments are JSON inside a string, where a text may be escaped.
                let nested = text
                    .parse::<Json>()
                    .ok()
                    .filter(|nested| free_form && nested.as_str().starts_with('{'));
                match nested {
                    Some(nested) => {
                        self.value(&nested, true).map(|nested| Json::of(nested.as_str()))
                    }
                    None => self.text(&text).map(|text| Json::of(&text)),
                }
            }
            b'-' | b'0'..=b'9' if free_form => self.text(json.as_str()).map(|text| Json::of(&text)),
            _ => None,
        }
    }

    fn replace(&self, json: &mut Json, free_form: bool) -> bool {
        self.value(json, free_form).map(|scrubbed| *json = scrubbed).is_some()
    }

    fn object(&self, members: JsonObject, free_form: bool) -> Option<Json> {
        let by_text = matches!(self, Self::Texts(_));
        if free_form && matches!(self, Self::Everything) {
            return (!members.is_empty()).then(|| Json::of(&JsonObject::new()));
        }
        let r#type = members
            .get("type")
            .and_then(|r#type| r#type.parse::<String>().ok())
            .filter(|_| !free_form);
        let stand_in =
            MEDIA.iter().find(|(media, _)| Some(*media) == r#type.as_deref()).map(|(_, text)| text);
        let (mut scrubbed, mut changed) = (JsonObject::new(), false);
        for (mut name, mut value) in members {
            let is_kept = !free_form
                && value.as_str().starts_with('"')
                && (STRUCTURE.contains(&&*name) || (!by_text && NAMES.contains(&&*name)));
            if !is_kept {
                changed |= self.replace(&mut value, free_form || FREE_FORM.contains(&&*name));
            }
            if let Some(other) = self.text(&name).filter(|_| free_form && by_text) {
                (name, changed) = (other, true);
            }
            scrubbed.insert(name, value);
        }
        if !changed {
            return None;
        }
        if let Some(text) = stand_in {
            return Some(Json::of(&serde_json::json!({"type": text, "text": MARK})));
        }
        if !free_form {
            scrubbed.retain(|name, _| !SEALS.contains(&name.as_str()));
            scrubbed
                .entry("signature".to_owned())
                .and_modify(|signature| *signature = Json::of(""));
        }
        Some(Json::of(&scrubbed))
    }
}

/// Every string in a value that says something, and every number of the client's own.
pub(crate) fn strings(json: &Json, free_form: bool, found: &mut Vec<String>) {
    match json.as_str().as_bytes().first() {
        Some(b'{') => {
            for (name, value) in json.parse::<JsonObject>().unwrap_or_default() {
                if free_form || !(STRUCTURE.contains(&&*name) || NAMES.contains(&&*name)) {
                    strings(&value, free_form || FREE_FORM.contains(&&*name), found);
                }
            }
        }
        Some(b'[') => {
            for element in json.parse::<Vec<Json>>().unwrap_or_default() {
                strings(&element, free_form, found);
            }
        }
        Some(b'"') => found.extend(json.parse::<String>().ok().filter(|text| text != MARK)),
        Some(b'-' | b'0'..=b'9') if free_form => found.push(json.to_string()),
        _ => {}
    }
}

/// Shorter pieces than this are common words, and no giveaway.
const TELLING: usize = 8;
/// Bounds the work where the text is a whole file or an image.
const MOST_PIECES: usize = 20_000;

/// The pieces of `texts` that a summary or a title may quote: lines, sentences, words that look
/// like keys, and beginnings that were cut off with an ellipsis.
pub(crate) fn quotations(texts: &[String]) -> Vec<String> {
    let looks_like_key = |word: &&str| {
        word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic)
    };
    let mut pieces: Vec<String> = texts
        .iter()
        .flat_map(|text| {
            let sentences = text.lines().flat_map(|line| line.split_inclusive(". "));
            let keys = text
                .split(|c: char| c.is_whitespace() || "\"'`=,;()".contains(c))
                .map(|word| word.trim_end_matches('.'))
                .filter(looks_like_key);
            [text.as_str()].into_iter().chain(text.lines()).chain(sentences).chain(keys)
        })
        .map(str::trim)
        .filter(|piece| piece.len() >= TELLING)
        .take(MOST_PIECES)
        .map(str::to_owned)
        .collect();
    let beginnings = |text: &String| {
        let ends = text.char_indices().map(|(end, _)| end).filter(|end| *end >= TELLING).take(256);
        ends.map(|end| format!("{}…", &text[..end])).collect::<Vec<_>>()
    };
    pieces.extend(texts.iter().take(64).flat_map(beginnings));
    pieces.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    pieces.dedup();
    pieces
}
