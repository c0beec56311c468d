//! Fields that the wire has gained since a struct was released.
//!
//! A released struct never gains a field, since a program may name all that it has. The field goes
//! into a `#[non_exhaustive]` struct beside it, named for it with `Ext`, and the pair is listed here.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser::SerializeMap};
use serde_json::value::RawValue;

use super::{
    catalog::{Describe, describe},
    *,
};
use crate::model::{Json, Thread};

/// A struct whose JSON has more members than it has fields.
pub trait Extensible: private::Sealed {
    /// The other members. Each is optional.
    type Ext: std::fmt::Debug + Clone + Default + PartialEq + Serialize + de::DeserializeOwned;

    /// This value, with the other members that `set` gives it.
    ///
    /// ```
    /// use threadle::protocol::{Extensible, ThreadForkParams};
    ///
    /// let fork = ThreadForkParams::default().extended(|ext| ext.keep_pins = Some(true));
    /// assert_eq!(serde_json::to_value(fork).unwrap()["keepPins"], true);
    /// ```
    fn extended(self, set: impl FnOnce(&mut Self::Ext)) -> Extended<Self> {
        let mut extended = Extended::from(self);
        set(&mut extended.ext);
        extended
    }
}

mod private {
    pub trait Sealed: Sized {}
}

/// A struct together with the members that later releases gave it. On the wire they are one object.
///
/// Extended params are a [`Request`] too, whose result comes back extended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Extended<T: Extensible> {
    /// The fields that it was released with.
    pub base: T,
    /// The later ones.
    pub ext: T::Ext,
}

impl<T: Extensible> From<T> for Extended<T> {
    fn from(base: T) -> Self {
        Self { base, ext: T::Ext::default() }
    }
}

impl<T: Extensible + Default> Default for Extended<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<P: Request<Response: Extensible> + Extensible> Request for Extended<P> {
    const METHOD: &'static str = P::METHOD;
    type Response = Extended<P::Response>;
}

impl<N: Notification + Extensible> Notification for Extended<N> {
    const METHOD: &'static str = N::METHOD;
}

impl<T: Extensible + Serialize> Serialize for Extended<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.ext == T::Ext::default() {
            return self.base.serialize(serializer);
        }
        Merged(Json::of(&self.base).raw(), Some(Json::of(&self.ext).raw())).serialize(serializer)
    }
}

// `#[serde(flatten)]` would lose the text of each `Json`, and the name of a field that is wrong.
impl<'de, T: Extensible + de::DeserializeOwned> Deserialize<'de> for Extended<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Json::deserialize(deserializer)?;
        let base = json.parse().map_err(de::Error::custom)?;
        Ok(Self { base, ext: json.parse().map_err(de::Error::custom)? })
    }
}

/// The JSON of a struct with that of its extension. Where both have a member, the second holds the
/// extension of the struct, or of each struct, in the first.
struct Merged<'a>(&'a RawValue, Option<&'a RawValue>);

impl Serialize for Merged<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn split<'a, T: Deserialize<'a>>(Merged(base, ext): &Merged<'a>) -> Option<(T, T)> {
            let ext = ext.map(RawValue::get).filter(|ext| *ext != "{}")?;
            let more = serde_json::from_str(ext).ok()?;
            Some((serde_json::from_str(base.get()).ok()?, more))
        }

        if let Some((members, mut more)) = split::<IndexMap<&str, &RawValue>>(self) {
            let mut map = serializer.serialize_map(None)?;
            for (name, own) in members {
                map.serialize_entry(name, &Merged(own, more.shift_remove(name)))?;
            }
            more.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
            return map.end();
        }
        if let Some((elements, more)) = split::<Vec<&RawValue>>(self) {
            let mut more = more.into_iter();
            return serializer.collect_seq(elements.iter().map(|own| Merged(own, more.next())));
        }
        self.0.serialize(serializer)
    }
}

macro_rules! extensions {
    ($($base:ident + $ext:ident,)*) => {
        $(
            impl private::Sealed for $base {}
            impl Extensible for $base {
                type Ext = $ext;
            }
        )*

        /// The name of each struct that has an extension, and the extension.
        pub(crate) const EXTENSIONS: &[(&str, Describe)] = &[$((stringify!($base), describe::<$ext>)),*];
    };
}

// A method's params and its result are listed together, so that the type of the result stays.
extensions! {
    Handover + HandoverExt,
    InitializeCapabilities + InitializeCapabilitiesExt,
    InitializeParams + InitializeParamsExt,
    InitializeResponse + InitializeResponseExt,
    ItemSearchHit + ItemSearchHitExt,
    ItemSearchParams + ItemSearchParamsExt,
    ItemSearchResponse + ItemSearchResponseExt,
    Thread + ThreadExt,
    ThreadAuditParams + ThreadAuditParamsExt,
    ThreadAuditResponse + ThreadAuditResponseExt,
    ThreadCheckoutParams + ThreadCheckoutParamsExt,
    ThreadCheckoutResponse + ThreadCheckoutResponseExt,
    ThreadCompactPreviewParams + ThreadCompactPreviewParamsExt,
    ThreadCompactPreviewResponse + ThreadCompactPreviewResponseExt,
    ThreadForkParams + ThreadForkParamsExt,
    ThreadForkResponse + ThreadForkResponseExt,
    ThreadHandoverParams + ThreadHandoverParamsExt,
    ThreadHandoverResponse + ThreadHandoverResponseExt,
    ThreadImportParams + ThreadImportParamsExt,
    ThreadImportResponse + ThreadImportResponseExt,
    ThreadListParams + ThreadListParamsExt,
    ThreadListResponse + ThreadListResponseExt,
    ThreadMetadataUpdateParams + ThreadMetadataUpdateParamsExt,
    ThreadMetadataUpdateResponse + ThreadMetadataUpdateResponseExt,
    ThreadMetadataUpdatedNotification + ThreadMetadataUpdatedNotificationExt,
    ThreadReadParams + ThreadReadParamsExt,
    ThreadReadResponse + ThreadReadResponseExt,
    ThreadRestoreParams + ThreadRestoreParamsExt,
    ThreadResumeParams + ThreadResumeParamsExt,
    ThreadResumeResponse + ThreadResumeResponseExt,
    ThreadRevertParams + ThreadRevertParamsExt,
    ThreadRevertResponse + ThreadRevertResponseExt,
    ThreadSearchParams + ThreadSearchParamsExt,
    ThreadSearchResponse + ThreadSearchResponseExt,
    ThreadSearchResult + ThreadSearchResultExt,
    ThreadStartParams + ThreadStartParamsExt,
    ThreadStartResponse + ThreadStartResponseExt,
    ThreadStartedNotification + ThreadStartedNotificationExt,
    ThreadTreeParams + ThreadTreeParamsExt,
    ThreadTreeResponse + ThreadTreeResponseExt,
    ThreadUnarchiveParams + ThreadUnarchiveParamsExt,
    ThreadUnarchiveResponse + ThreadUnarchiveResponseExt,
    ThreadUpdatedNotification + ThreadUpdatedNotificationExt,
    TreeThread + TreeThreadExt,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_reaches_into_nested_structs_and_changes_no_released_member() {
        let base: Json = r#"{"data":[{"id":1e400},{"id":2}],"seq":1}"#.parse().unwrap();
        let ext: Json = r#"{"data":[{},{"owner":"a"}],"seq":null,"more":true}"#.parse().unwrap();
        let merged = r#"{"data":[{"id":1e400},{"id":2,"owner":"a"}],"seq":1,"more":true}"#;
        assert_eq!(Json::of(&Merged(base.raw(), Some(ext.raw()))).as_str(), merged);
    }

    #[test]
    fn both_halves_round_trip_and_an_error_names_its_field() {
        let fork = ThreadForkParams::default().extended(|ext| ext.keep_pins = Some(true));
        assert_eq!(Json::of(&fork).parse(), Ok(fork.clone()));
        assert_eq!(Json::of(&fork).parse(), Ok(fork.base.clone()));

        let wrong: Json = Json::of(&fork).as_str().replace("true", "1").parse().unwrap();
        let error = wrong.parse::<Extended<ThreadForkParams>>().unwrap_err();
        assert!(error.to_string().starts_with("keepPins: invalid type"), "{error}");
    }
}
