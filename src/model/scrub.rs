//! Removing text from a message while it stays a valid message.

use serde::{Serialize, de::DeserializeOwned};

use super::{Fingerprint, InvalidJson, Json, JsonObject};

pub(crate) const MARK: &str = "[redacted]";

/// Members whose content is the client's own, in any shape.
const FREE_FORM: &[&str] =
    &["arguments", "input", "data", "structuredContent", "config", "metadata"];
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
    /// Every occurrence of the texts that these were taken from.
    Remembered(Vec<Fingerprint>),
    Everything,
}

impl Scrub {
    /// The value without it, if it has any.
    pub fn json(&self, json: &Json) -> Option<Json> {
        self.value(json, false)
    }

    /// Removes it from the JSON form of `value`.
    pub fn apply<T: Serialize + DeserializeOwned>(&self, value: &mut T) -> Result<(), InvalidJson> {
        if let Some(scrubbed) = self.json(&Json::of(value)) {
            *value = scrubbed.parse()?;
        }
        Ok(())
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
            Self::Remembered(prints) => {
                let found = prints.iter().filter_map(|print| print.find(text));
                Self::Texts(found.map(str::to_owned).collect()).text(text)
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
            b'{' => self.object(json.read()?, free_form),
            b'[' => {
                let mut elements: Vec<Json> = json.read()?;
                let changed = elements
                    .iter_mut()
                    .map(|element| self.replace(element, free_form))
                    .fold(false, |a, b| a | b);
                changed.then(|| Json::of(&elements))
            }
            b'"' => {
                let text: String = json.read()?;
                // A call's arguments are JSON inside a string, where a text may be escaped.
                let nested = text
                    .parse::<Json>()
                    .ok()
                    .filter(|nested| free_form && nested.as_str().starts_with('{'));
                match nested.map(|nested| self.value(&nested, true)) {
                    Some(Some(nested)) => Some(Json::of(nested.as_str())),
                    Some(None) if !self.is_by_text() => None,
                    _ => self.text(&text).map(|text| Json::of(&text)),
                }
            }
            b'-' | b'0'..=b'9' if free_form => self.text(json.as_str()).map(|text| Json::of(&text)),
            _ => None,
        }
    }

    fn is_by_text(&self) -> bool {
        matches!(self, Self::Texts(_) | Self::Remembered(_))
    }

    fn replace(&self, json: &mut Json, free_form: bool) -> bool {
        self.value(json, free_form).map(|scrubbed| *json = scrubbed).is_some()
    }

    fn object(&self, members: JsonObject, free_form: bool) -> Option<Json> {
        let (by_text, is_part) = (self.is_by_text(), is_part(&members));
        if free_form && matches!(self, Self::Everything) {
            return (!members.is_empty()).then(|| Json::of(&JsonObject::new()));
        }
        let r#type =
            members.get("type").and_then(|r#type| r#type.read::<String>()).filter(|_| !free_form);
        let stand_in =
            MEDIA.iter().find(|(media, _)| Some(*media) == r#type.as_deref()).map(|(_, text)| text);
        let (mut scrubbed, mut changed) = (JsonObject::new(), false);
        for (mut name, mut value) in members {
            if free_form || !is_structure(&name, &value, is_part, by_text) {
                changed |= self.replace(&mut value, free_form || FREE_FORM.contains(&&*name));
            }
            if let Some(other) =
                self.text(&name).filter(|_| by_text && (free_form || !is_word(&name)))
            {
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

/// Whether an object is a message, a part of one or a call, and not some data inside those.
fn is_part(members: &JsonObject) -> bool {
    ["type", "role", "function", "arguments"].iter().any(|name| members.contains_key(*name))
}

/// Whether a member says what a message is, and not what it says. The name alone does not tell:
/// an image's `detail` is one of a few words, and any other `detail` may be prose.
fn is_structure(name: &str, value: &Json, in_part: bool, by_text: bool) -> bool {
    let Some(value) = value.as_str().strip_prefix('"').and_then(|value| value.strip_suffix('"'))
    else {
        return false;
    };
    match name {
        "threadId" | "turnId" | "itemId" | "firstKeptItemId" | "fromItemId" => true,
        "id" | "call_id" | "tool_use_id" | "tool_call_id" => in_part,
        "type" | "role" => is_word(value) || !by_text,
        "status" | "phase" | "format" | "strategy" | "delivery" => is_word(value),
        "approvalPolicy" | "approvalsReviewer" => is_word(value),
        "source" => {
            matches!(value, "agent" | "userShell" | "unifiedExecStartup" | "unifiedExecInteraction")
        }
        "detail" => matches!(value, "auto" | "low" | "high" | "original"),
        // These name a tool, and go only if they hold the very text.
        "name" | "tool" | "server" | "namespace" | "model" | "cwd" | "kind" => in_part && !by_text,
        _ => false,
    }
}

/// Whether it may be a member's name, or one of its few values.
fn is_word(text: &str) -> bool {
    text.len() <= 32 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}

/// Every string in a value that says something, and every number of the client's own.
pub(crate) fn strings(json: &Json, free_form: bool, found: &mut Vec<String>) {
    match json.as_str().as_bytes().first() {
        Some(b'{') => {
            let members: JsonObject = json.read().unwrap_or_default();
            let is_part = is_part(&members);
            for (name, value) in members {
                if free_form || !is_structure(&name, &value, is_part, false) {
                    strings(&value, free_form || FREE_FORM.contains(&&*name), found);
                }
            }
        }
        Some(b'[') => {
            for element in json.read::<Vec<Json>>().unwrap_or_default() {
                strings(&element, free_form, found);
            }
        }
        Some(b'"') => found.extend(json.read::<String>().filter(|text| text != MARK)),
        Some(b'-' | b'0'..=b'9') if free_form => found.push(json.to_string()),
        _ => {}
    }
}

/// Shorter pieces than this are common words, and no giveaway.
pub(crate) const TELLING: usize = 8;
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
