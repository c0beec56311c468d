//! Reading and editing one level of a provider's JSON, while the levels below stay text.

use std::{borrow::Cow, fmt::Display};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::model::{InvalidJson, Json, mend_surrogates};

/// A JSON object that borrows its members, and knows where it is so that errors can say.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Object<'a> {
    #[serde(borrow)]
    members: IndexMap<String, Member<'a>, FxBuildHasher>,
    #[serde(skip)]
    path: String,
    #[serde(skip)]
    edited: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(from = "&'a RawValue")]
#[serde(bound(deserialize = "'de: 'a"))]
enum Member<'a> {
    Read(&'a RawValue),
    Set(Json),
    List(Vec<Json>),
}

/// A message's content, which every API takes as a string or as a list of parts.
pub(super) enum Content<'a> {
    Text(String),
    Parts(Vec<Object<'a>>),
}

impl<'a> Object<'a> {
    /// An object whose only member so far is its `type`.
    pub fn of_type(r#type: &str) -> Self {
        Self::default().with("type", r#type)
    }

    pub fn parse(text: &'a str) -> Result<Self, InvalidJson> {
        serde_json::from_str(text).map_err(|_| InvalidJson::new("expected a JSON object"))
    }

    /// The member's JSON text as it was read, unless it is absent or null.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        match self.members.get(name)? {
            Member::Read(raw) => Some(raw.get()).filter(|text| *text != "null"),
            Member::Set(_) | Member::List(_) => None,
        }
    }

    pub fn optional<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>, InvalidJson> {
        let read = |text| {
            serde_json::from_str(text).map_err(|cause| InvalidJson::at(&self.place(name), &cause))
        };
        self.raw(name).map(read).transpose()
    }

    pub fn required<T: Deserialize<'a>>(&self, name: &str) -> Result<T, InvalidJson> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    /// The member if it is a `T`, for where anything else is tolerated.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?).ok()
    }

    /// The member if it is a string, and otherwise the empty string.
    pub fn text(&self, name: &str) -> Cow<'a, str> {
        self.get(name).map_or_else(|| Cow::Owned(self.get(name).unwrap_or_default()), Cow::Borrowed)
    }

    /// Whether the member holds nothing but white space.
    pub fn is_blank(&self, name: &str) -> bool {
        match self.raw(name).map(str::as_bytes) {
            // The usual case needs no decoding of what may be a long text.
            Some([b'"', first, ..]) if first.is_ascii_graphic() && !b"\"\\".contains(first) => {
                false
            }
            _ => self.text(name).trim().is_empty(),
        }
    }

    pub fn object(&self, name: &str) -> Result<Self, InvalidJson> {
        Ok(Self { path: self.place(name), ..self.required(name)? })
    }

    /// A list of objects. One that is absent is empty.
    pub fn list(&self, name: &str) -> Result<Vec<Self>, InvalidJson> {
        let mut list: Vec<Self> = self.optional(name)?.unwrap_or_default();
        for (index, element) in list.iter_mut().enumerate() {
            element.path = format!("{}[{index}]", self.place(name));
        }
        Ok(list)
    }

    /// The objects of a member that is a list of them, and otherwise none.
    pub fn parts(&self, name: &str) -> Vec<Self> {
        let list = self.raw(name).filter(|text| text.starts_with('['));
        list.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub fn content(&self, name: &str) -> Result<Option<Content<'a>>, InvalidJson> {
        match self.raw(name).and_then(|text| text.bytes().next()) {
            None => Ok(None),
            Some(b'"') => Ok(self.optional(name)?.map(Content::Text)),
            Some(b'[') => Ok(Some(Content::Parts(self.list(name)?))),
            Some(_) => Err(self.invalid(name, "expected a string or a list")),
        }
    }

    pub fn required_content(&self, name: &str) -> Result<Content<'a>, InvalidJson> {
        self.content(name)?.ok_or_else(|| self.missing(name))
    }

    pub fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        self.members.insert(name.to_owned(), Member::Set(Json::of(value)));
        self.edited = true;
    }

    /// The object with one more member, for building one up.
    pub fn with(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.set(name, value);
        self
    }

    /// The same for a list that may be long, which is not copied until the object is written.
    pub fn with_list(mut self, name: &str, list: Vec<Json>) -> Self {
        self.members.insert(name.to_owned(), Member::List(list));
        Self { edited: true, ..self }
    }

    pub fn with_some(self, name: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.with(name, &value),
            None => self,
        }
    }

    pub fn non_empty(self) -> Option<Self> {
        (!self.members.is_empty()).then_some(self)
    }

    pub fn remove(&mut self, name: &str) {
        self.edited |= self.members.shift_remove(name).is_some();
    }

    /// Removes every member but these.
    pub fn keep_only(&mut self, names: &[&str]) {
        let count = self.members.len();
        self.members.retain(|name, _| names.contains(&name.as_str()));
        self.edited |= self.members.len() != count;
    }

    /// Sets a string, unless the member was read as that already.
    pub fn correct(&mut self, name: &str, text: &str) {
        if self.text(name) != text {
            self.set(name, text);
        }
    }

    pub fn is_edited(&self) -> bool {
        self.edited
    }

    /// The object as JSON, which is `source`, the JSON that it was read from, until it is edited.
    pub fn or_unedited(&self, source: &Json) -> Json {
        if self.edited { Json::of(self) } else { source.clone() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let size = |member: &Member| match member {
            Member::Read(raw) => raw.get().len(),
            Member::Set(json) => json.as_str().len(),
            Member::List(list) => list.iter().map(|json| json.as_str().len() + 1).sum(),
        };
        let sizes = self.members.iter().map(|(name, member)| name.len() + size(member) + 8);
        let mut bytes = Vec::with_capacity(sizes.sum());
        serde_json::to_writer(&mut bytes, self).expect("names are strings, and members are JSON");
        bytes
    }

    pub fn invalid(&self, name: &str, cause: impl Display) -> InvalidJson {
        InvalidJson::new(format!("{}: {cause}", self.place(name)))
    }

    fn missing(&self, name: &str) -> InvalidJson {
        InvalidJson::new(format!("missing field `{}`", self.place(name)))
    }

    fn place(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) }
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.members.serialize(serializer)
    }
}

impl Serialize for Member<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Read(raw) => raw.serialize(serializer),
            Self::Set(json) => json.serialize(serializer),
            Self::List(list) => list.serialize(serializer),
        }
    }
}

impl<'a> From<&'a RawValue> for Member<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self::Read(raw)
    }
}

/// JSON that a model wrote, made fit to store and send on: it takes one line, and each lone
/// surrogate escape becomes U+FFFD.
pub(super) fn tidy_json(text: &str) -> Result<Json, InvalidJson> {
    let json: Json = mend_surrogates(text).parse()?;
    // In valid JSON, a line break can only be white space.
    match memchr::memchr2(b'\n', b'\r', json.as_str().as_bytes()) {
        Some(_) => json.as_str().replace(['\n', '\r'], "").try_into(),
        None => Ok(json),
    }
}
