//! JSON that is carried without being interpreted.

use std::{borrow::Cow, fmt, str::FromStr, sync::Arc};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

/// Any JSON value, kept as the text that it arrived in, so that key order, large integers and
/// unknown fields survive. Cloning is cheap. Two values are equal when their texts are.
#[derive(Clone)]
pub struct Json(
    // Taking the box as it is spares a copy.
    Arc<Box<RawValue>>,
);

/// A JSON object whose members are kept as they arrived, in order.
pub type JsonObject = IndexMap<String, Json>;

impl Json {
    /// The JSON form of `value`.
    ///
    /// # Panics
    /// If `value` has no JSON form, such as a map whose keys are not strings.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        serde_json::value::to_raw_value(value).expect("the value has a JSON form").into()
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn raw(&self) -> &RawValue {
        &self.0
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }

    /// Reads the value as a `T`. The error names the field at fault.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, InvalidJson> {
        parse(self.as_str())
    }

    /// The value as a `T`, if it is one. Unlike [`parse`](Self::parse), it spends neither time nor
    /// code on saying why not.
    pub(crate) fn read<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.as_str()).ok()
    }

    /// Whether both are the same value, whatever their spacing, escapes and key order.
    pub fn same_value(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        // Members are compared as text, so that integers past 64 bits stay distinct.
        match self.as_str().as_bytes().first() {
            Some(b'{') => both(self, other, |a: JsonObject, b| {
                a.len() == b.len()
                    && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| a.same_value(b)))
            }),
            Some(b'[') => both(self, other, |a: Vec<Json>, b| {
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.same_value(b))
            }),
            Some(b'"') => both(self, other, |a: String, b| a == b),
            _ => false,
        }
    }
}

/// Reads JSON text as a `T`. The error names the field at fault.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, InvalidJson> {
    // Tracking the path is slow, so it is done only to explain a failure.
    serde_json::from_str(text).map_err(|plain| {
        let mut again = serde_json::Deserializer::from_str(text);
        match serde_path_to_error::deserialize::<_, T>(&mut again) {
            Err(error) => InvalidJson::at(&error.path().to_string(), error.inner()),
            Ok(_) => InvalidJson::at(".", &plain),
        }
    })
}

fn both<'a, T: Deserialize<'a>>(a: &'a Json, b: &'a Json, test: impl FnOnce(T, T) -> bool) -> bool {
    a.read().zip(b.read()).is_some_and(|(a, b)| test(a, b))
}

/// JSON text with U+FFFD in the place of each escape that is half a surrogate pair.
pub(crate) fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// JSON that is malformed, or that has the wrong shape.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidJson(String);

impl InvalidJson {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn at(path: &str, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        // The position counts from the start of a fragment, and would mislead.
        let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
        Self(if path == "." { cause.to_owned() } else { format!("{path}: {cause}") })
    }
}

impl From<Box<RawValue>> for Json {
    fn from(raw: Box<RawValue>) -> Self {
        Self(Arc::new(raw))
    }
}

impl TryFrom<String> for Json {
    type Error = InvalidJson;

    fn try_from(text: String) -> Result<Self, InvalidJson> {
        RawValue::from_string(text).map(Self::from).map_err(|error| InvalidJson(error.to_string()))
    }
}

impl FromStr for Json {
    type Err = InvalidJson;

    fn from_str(text: &str) -> Result<Self, InvalidJson> {
        text.to_owned().try_into()
    }
}

impl Default for Json {
    fn default() -> Self {
        RawValue::NULL.to_owned().into()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}
