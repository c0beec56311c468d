//! Fields that never cost a record its place, whatever they hold.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

/// A field that only adds detail: a value of another shape reads as none, and spares its record.
#[derive(Debug, Clone)]
pub(in crate::harness) struct Loose<T>(pub Option<T>);

impl<T> Default for Loose<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(serde_json::from_str(raw.get()).ok()))
    }
}

/// A time in Unix milliseconds, read from such a number or from ISO 8601.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::harness) struct Time(pub Option<i64>);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(match text.parse::<f64>() {
            Ok(ms) => Self::from_ms(Some(ms as i64)),
            Err(_) => Self(text.trim_matches('"').parse().ok().map(Timestamp::as_millisecond)),
        })
    }
}

impl Time {
    /// The time, if a calendar can hold it.
    pub fn from_ms(ms: Option<i64>) -> Self {
        Self(ms.filter(|ms| Timestamp::from_millisecond(*ms).is_ok()))
    }
}
